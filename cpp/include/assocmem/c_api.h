/* The C interface of assocmem: one table of functions, found at run time. Nothing is linked.
 *
 * Include Python.h first, and call assocmem_import() once, in your module's initialisation.
 *
 * - The table only grows. Entries never move or change, and each addition raises the version.
 * - Only the entries that take a PyObject need the GIL. Any thread may call the others, with
 *   or without it. Entries that lock a memory or a graph drop the GIL meanwhile, if it is held.
 * - An entry that returns int returns an AssocmemStatus. Refused input changes no memory or graph.
 * - Arrays are C-ordered and aligned for their type. They may be NULL if they are empty.
 */
#ifndef ASSOCMEM_C_API_H
#define ASSOCMEM_C_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASSOCMEM_API_VERSION 2
#define ASSOCMEM_CAPSULE_NAME "assocmem._core.c_api"

enum AssocmemStatus {
    ASSOCMEM_OK = 0,
    ASSOCMEM_INVALID_ARGUMENT = 1,
    ASSOCMEM_NOT_FOUND = 2, /* a node, an edge or an id */
    ASSOCMEM_OUT_OF_MEMORY = 3,
    ASSOCMEM_FAILURE = 4 /* anything else */
};

/* A batch of keys is `count` rows of `length` numbers of one `key_type`. Integers and digests have
 * a length of 1, and only an exact hash takes them; digests are those of an ExactHash. Only a
 * static map takes text and bytes, of length 1. To it, longer rows of integers are tuples. */
enum AssocmemKeyType {
    ASSOCMEM_KEYS_F32 = 0,
    ASSOCMEM_KEYS_F64 = 1,
    ASSOCMEM_KEYS_I64 = 2,
    ASSOCMEM_KEYS_U64 = 3,
    ASSOCMEM_KEYS_DIGESTS = 4, /* uint64_t, from digest_text or digest_bytes */
    ASSOCMEM_KEYS_TEXT = 5,    /* AssocmemString in UTF-8, for a Python str */
    ASSOCMEM_KEYS_BYTES = 6    /* AssocmemString */
};

/* The numbers of a static map's values. Booleans take a byte. Labels come as a uint32_t, which
 * static_map_label turns into their UTF-8 or their bytes. */
enum AssocmemValueType {
    ASSOCMEM_VALUES_BOOL = 0,
    ASSOCMEM_VALUES_I8 = 1,
    ASSOCMEM_VALUES_I16 = 2,
    ASSOCMEM_VALUES_I32 = 3,
    ASSOCMEM_VALUES_I64 = 4,
    ASSOCMEM_VALUES_U8 = 5,
    ASSOCMEM_VALUES_U16 = 6,
    ASSOCMEM_VALUES_U32 = 7,
    ASSOCMEM_VALUES_U64 = 8,
    ASSOCMEM_VALUES_F16 = 9,
    ASSOCMEM_VALUES_F32 = 10,
    ASSOCMEM_VALUES_F64 = 11,
    ASSOCMEM_VALUES_TEXT = 12,
    ASSOCMEM_VALUES_BYTES = 13
};

/* `size` bytes, with no terminator. */
typedef struct AssocmemString {
    const char* data;
    size_t size;
} AssocmemString;

/* Handles are borrowed: each is valid for as long as you keep its Python object alive. */
typedef struct AssocmemRotation AssocmemRotation;
typedef struct AssocmemHash AssocmemHash;
typedef struct AssocmemMemory AssocmemMemory;
typedef struct AssocmemGraph AssocmemGraph;
typedef struct AssocmemStaticMap AssocmemStaticMap;
typedef struct AssocmemVectorMemory AssocmemVectorMemory;

/* The name of a node: `number` if `text` is NULL, and else the `number` bytes of UTF-8 at `text`.
 */
typedef struct AssocmemNode {
    const char* text;
    int64_t number;
} AssocmemNode;

/* Hears of one forgotten edge, on the caller's thread and without the GIL, after the graph is
 * unlocked. The nodes are valid until it returns. */
typedef void (*AssocmemForget)(void* context, const AssocmemNode* u, const AssocmemNode* v);

struct _object; /* PyObject */

typedef struct AssocmemApi {
    uint32_t version;

    /* Why this thread's latest failed call failed, in UTF-8. Valid until its next failure. */
    const char* (*last_error)(void);

    /* These need the GIL. For another kind of object they set TypeError and return NULL. */
    const AssocmemRotation* (*rotation_of)(struct _object* rotation);
    const AssocmemHash* (*hash_of)(struct _object* hash);
    AssocmemMemory* (*memory_of)(struct _object* memory);
    AssocmemGraph* (*graph_of)(struct _object* graph);

    /* Transforms the middle axis of an (outer, length, inner) array in natural order, and
     * multiplies by `scale`. The length is a power of two; complex numbers double `inner`.
     * Here and in rotations, the destination is the source or does not overlap it. */
    int (*fwht_f32)(const float* source, float* destination, size_t outer, size_t length,
                    size_t inner, float scale);
    int (*fwht_f64)(const double* source, double* destination, size_t outer, size_t length,
                    size_t inner, double scale);

    /* Rotations map `count` rows of rotation_dim numbers. Sizes of a NULL handle are 0. */
    size_t (*rotation_dim)(const AssocmemRotation* rotation);
    int (*rotation_apply_f32)(const AssocmemRotation* rotation, const float* source,
                              float* destination, size_t count);
    int (*rotation_apply_f64)(const AssocmemRotation* rotation, const double* source,
                              double* destination, size_t count);
    int (*rotation_invert_f32)(const AssocmemRotation* rotation, const float* source,
                               float* destination, size_t count);
    int (*rotation_invert_f64)(const AssocmemRotation* rotation, const double* source,
                               double* destination, size_t count);

    /* The digest that stands for a Python str, given as UTF-8, or for a bytes object. */
    uint64_t (*digest_text)(const char* text, size_t size);
    uint64_t (*digest_bytes)(const void* bytes, size_t size);

    size_t (*hash_dim)(const AssocmemHash* hash); /* 0 for an ExactHash */
    size_t (*hash_size)(const AssocmemHash* hash);
    size_t (*hash_active)(const AssocmemHash* hash);
    /* Dense codes, such as sign codes: (hash_size + 7) / 8 bytes for each key, lowest bit first. */
    int (*hash_bits)(const AssocmemHash* hash, int key_type, const void* keys, size_t count,
                     size_t length, uint8_t* bits);
    /* Sparse codes: hash_active ascending rows and their signs for each key. */
    int (*hash_entries)(const AssocmemHash* hash, int key_type, const void* keys, size_t count,
                        size_t length, int64_t* rows, int8_t* signs);

    /* A memory has memory_width values for each key. It stores either type of value, and recalls
     * in the type of its weights, which memory_item_size gives as 4 or 8. */
    const AssocmemHash* (*memory_hash)(const AssocmemMemory* memory);
    size_t (*memory_width)(const AssocmemMemory* memory);
    size_t (*memory_item_size)(const AssocmemMemory* memory);
    int (*memory_store_f32)(AssocmemMemory* memory, int key_type, const void* keys, size_t count,
                            size_t length, const float* values, double rate);
    int (*memory_store_f64)(AssocmemMemory* memory, int key_type, const void* keys, size_t count,
                            size_t length, const double* values, double rate);
    int (*memory_recall_f32)(const AssocmemMemory* memory, int key_type, const void* keys,
                             size_t count, size_t length, float* values);
    int (*memory_recall_f64)(const AssocmemMemory* memory, int key_type, const void* keys,
                             size_t count, size_t length, double* values);

    /* One phase for each edge, in order. `forget` may be NULL. */
    int (*graph_add_edge)(AssocmemGraph* graph, const AssocmemNode* u, const AssocmemNode* v,
                          double weight, AssocmemForget forget, void* context);
    int (*graph_add_edges)(AssocmemGraph* graph, const int64_t* us, const int64_t* vs,
                           const double* weights, size_t count, AssocmemForget forget,
                           void* context);
    int (*graph_fade)(AssocmemGraph* graph, double amount, AssocmemForget forget, void* context);
    int (*graph_mass)(const AssocmemGraph* graph, const AssocmemNode* node, double* mass);
    int (*graph_weight)(const AssocmemGraph* graph, const AssocmemNode* u, const AssocmemNode* v,
                        double* weight);

    /* Version 2. The first two need the GIL, as the other entries that take a PyObject do. */
    const AssocmemStaticMap* (*static_map_of)(struct _object* table);
    AssocmemVectorMemory* (*vector_memory_of)(struct _object* memory);

    /* A static map has static_map_size keys, and for each static_map_width numbers of the
     * AssocmemValueType that static_map_value_type writes. */
    size_t (*static_map_size)(const AssocmemStaticMap* table);
    size_t (*static_map_width)(const AssocmemStaticMap* table);
    int (*static_map_value_type)(const AssocmemStaticMap* table, int* value_type);
    /* Writes 1 or 0 to `found` for each key. Unless `values` is NULL, also writes its value there,
     * or zeros for an unknown key. */
    int (*static_map_get)(const AssocmemStaticMap* table, int key_type, const void* keys,
                          size_t count, size_t length, void* values, uint8_t* found);
    /* The label is valid for as long as the handle. */
    int (*static_map_label)(const AssocmemStaticMap* table, uint32_t value, AssocmemString* label);

    /* Vectors and queries are `count` rows of vector_memory_dim numbers. A known id is replaced. */
    size_t (*vector_memory_dim)(const AssocmemVectorMemory* memory);
    int (*vector_memory_store_f32)(AssocmemVectorMemory* memory, const int64_t* ids,
                                   const float* vectors, size_t count);
    /* `ids` and `scores` have `k` places for each query. The first `*matches` of them are written,
     * best first: fewer than `k` if there are fewer candidates. Those are the `among_count` ids at
     * `among`, or all if that is NULL. A memory that has a str as an id is refused. */
    int (*vector_memory_recall_f32)(const AssocmemVectorMemory* memory, const float* queries,
                                    size_t count, size_t k, const int64_t* among,
                                    size_t among_count, int64_t* ids, float* scores,
                                    size_t* matches);
} AssocmemApi;

#ifdef Py_PYTHON_H
/* Imports assocmem and returns its table, which lasts as long as the process. Sets ImportError and
 * returns NULL if the package is missing, or older than this header. */
static inline const AssocmemApi* assocmem_import(void) {
    const AssocmemApi* api = (const AssocmemApi*)PyCapsule_Import(ASSOCMEM_CAPSULE_NAME, 0);
    if (api != NULL && api->version < ASSOCMEM_API_VERSION) {
        PyErr_Format(PyExc_ImportError,
                     "this module was built for version %d of assocmem's C table, but the "
                     "installed assocmem has version %d: upgrade assocmem",
                     ASSOCMEM_API_VERSION, (int)api->version);
        return NULL;
    }
    return api;
}
#endif

#ifdef __cplusplus
}
#endif

#endif
