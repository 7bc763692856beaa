#include "api/table.hpp"

#include <bit>
#include <type_traits>

#include "api/arguments.hpp"
#include "api/errors.hpp"
#include "api/static_map.hpp"
#include "api/vector_memory.hpp"
#include "graph/mass_graph.hpp"
#include "memory/memory.hpp"
#include "transform/fwht.hpp"
#include "transform/rotation.hpp"

namespace assocmem::api {
namespace {

using std::size_t;

template <class Class, auto method, class Handle>
size_t size_of(const Handle* handle) {
    return handle != nullptr ? (object_of<Class>(handle)->*method)() : 0;
}

template <class T>
int transform(const T* source, T* destination, size_t outer, size_t length, size_t inner, T scale) {
    return guarded_floats([&] {
        if (!std::has_single_bit(length)) refuse("length", "must be a power of two");
        require_same_or_apart(source, destination, {outer, length, inner});
        fwht(source, destination, {outer, length, inner}, scale);
    });
}

template <class T, bool forward>
int rotate(const AssocmemRotation* handle, const T* source, T* destination, size_t count) {
    return guarded_floats([&] {
        const Rotation& rotation = require_pointer(object_of<Rotation>(handle), "rotation");
        require_same_or_apart(source, destination, {count, rotation.dim()});
        forward ? rotation.apply(source, destination, count)
                : rotation.invert(source, destination, count);
    });
}

template <KeyKind kind, class Byte>
std::uint64_t digest_of(const Byte* content, size_t size) {
    return digest({reinterpret_cast<const std::byte*>(content), size}, kind);
}

template <class Kind>
const Kind& hash_as(const AssocmemHash* handle, const char* expected) {
    const auto* hash = dynamic_cast<const Kind*>(&require_pointer(object_of<Hash>(handle), "hash"));
    if (hash == nullptr) refuse("hash", expected);
    return *hash;
}

int hash_bits(const AssocmemHash* handle, int key_type, const void* keys, size_t count,
              size_t length, std::uint8_t* bits) {
    return guarded_floats([&] {
        const auto& hash = hash_as<DenseHash>(handle, "must be dense: use hash_entries");
        require_array(bits, {count, ceil_div(hash.size(), 8)}, "bits");
        hash.pack(read_keys(hash, key_type, keys, count, length), bits);
    });
}

int hash_entries(const AssocmemHash* handle, int key_type, const void* keys, size_t count,
                 size_t length, std::int64_t* rows, std::int8_t* signs) {
    return guarded_floats([&] {
        const auto& hash = hash_as<SparseHash>(handle, "must be sparse: use hash_bits");
        require_array(rows, {count, hash.active()}, "rows");
        require_array(signs, {count, hash.active()}, "signs");
        hash.list(read_keys(hash, key_type, keys, count, length), rows, signs);
    });
}

// The handle of a memory of doubles is one byte past its address, which is even.
bool holds_doubles(const AssocmemMemory* handle) {
    return reinterpret_cast<std::uintptr_t>(handle) % 2 == 1;
}

template <class Handle, class Visit>
auto visit_memory(Handle* handle, const Visit& visit) {
    if (holds_doubles(handle))
        return visit(*object_of<Memory<double>>(object_of<char>(handle) - 1));
    return visit(require_pointer(object_of<Memory<float>>(handle), "memory"));
}

const AssocmemHash* memory_hash(const AssocmemMemory* handle) {
    if (handle == nullptr) return nullptr;
    return visit_memory(handle, [](const auto& memory) { return handle_of(memory.hash()); });
}

size_t memory_width(const AssocmemMemory* handle) {
    if (handle == nullptr) return 0;
    return visit_memory(handle, [](const auto& memory) { return memory.width(); });
}

size_t memory_item_size(const AssocmemMemory* handle) {
    if (handle == nullptr) return 0;
    return holds_doubles(handle) ? sizeof(double) : sizeof(float);
}

template <class T>
int store(AssocmemMemory* handle, int key_type, const void* keys, size_t count, size_t length,
          const T* values, double rate) {
    constexpr Scalar scalar = std::is_same_v<T, float> ? Scalar::float32 : Scalar::float64;
    return guarded_floats([&] {
        visit_memory(handle, [&](auto& memory) {
            require_array(values, {count, memory.width()}, "values");
            memory.store(read_keys(memory.hash(), key_type, keys, count, length),
                         InputMatrix::contiguous(values, scalar, count, memory.width()), rate);
        });
    });
}

template <class T>
int recall(const AssocmemMemory* handle, int key_type, const void* keys, size_t count,
           size_t length, T* values) {
    return guarded_floats([&] {
        visit_memory(handle, [&]<class Weight>(const Memory<Weight>& memory) {
            if constexpr (std::is_same_v<Weight, T>) {
                require_array(values, {count, memory.width()}, "values");
                memory.recall(read_keys(memory.hash(), key_type, keys, count, length), values);
            } else {
                refuse("memory", sizeof(Weight) == 4 ? "holds float32: use memory_recall_f32"
                                                     : "holds float64: use memory_recall_f64");
            }
        });
    });
}

template <class Handle>
auto& graph_at(Handle* handle) {
    return require_pointer(object_of<graph::MassGraph>(handle), "graph");
}

AssocmemNode to_node(Label label) {
    return {label.is_text() ? label.text().data() : nullptr, label.number()};
}

template <class Change>
int report_forgotten(AssocmemForget forget, void* context, const Change& change) {
    return guarded([&] {
        if (forget == nullptr) return change(nullptr);
        graph::EdgeLabels edges;
        change(&edges);
        for (size_t index = 0; index < edges.us.size(); ++index) {
            const AssocmemNode u = to_node(edges.us[index]), v = to_node(edges.vs[index]);
            forget(context, &u, &v);
        }
    });
}

int add_edge(AssocmemGraph* handle, const AssocmemNode* u, const AssocmemNode* v, double weight,
             AssocmemForget forget, void* context) {
    return report_forgotten(forget, context, [&](graph::EdgeLabels* forgotten) {
        graph_at(handle).add_edge(read_node(u, "u"), read_node(v, "v"), weight, forgotten);
    });
}

int add_edges(AssocmemGraph* handle, const std::int64_t* us, const std::int64_t* vs,
              const double* weights, size_t count, AssocmemForget forget, void* context) {
    return report_forgotten(forget, context, [&](graph::EdgeLabels* forgotten) {
        require_array(us, {count}, "us");
        require_array(vs, {count}, "vs");
        require_array(weights, {count}, "weights");
        graph_at(handle).add_edges({us, count}, {vs, count}, {weights, count}, forgotten);
    });
}

int fade(AssocmemGraph* handle, double amount, AssocmemForget forget, void* context) {
    return report_forgotten(forget, context, [&](graph::EdgeLabels* forgotten) {
        graph_at(handle).fade(amount, forgotten);
    });
}

int graph_mass(const AssocmemGraph* handle, const AssocmemNode* node, double* mass) {
    return guarded(
        [&] { require_pointer(mass, "mass") = graph_at(handle).mass(read_node(node, "node")); });
}

int graph_weight(const AssocmemGraph* handle, const AssocmemNode* u, const AssocmemNode* v,
                 double* weight) {
    return guarded([&] {
        require_pointer(weight, "weight") =
            graph_at(handle).weight(read_node(u, "u"), read_node(v, "v"));
    });
}

}  // namespace

const AssocmemRotation* handle_of(const Rotation& rotation) {
    return object_of<AssocmemRotation>(&rotation);
}

const AssocmemHash* handle_of(const Hash& hash) { return object_of<AssocmemHash>(&hash); }

AssocmemMemory* handle_of(Memory<float>& memory) { return object_of<AssocmemMemory>(&memory); }

AssocmemMemory* handle_of(Memory<double>& memory) {
    return object_of<AssocmemMemory>(object_of<char>(&memory) + 1);
}

AssocmemGraph* handle_of(graph::MassGraph& graph) { return object_of<AssocmemGraph>(&graph); }

constinit const AssocmemApi table{
    .version = ASSOCMEM_API_VERSION,
    .last_error = last_error,
    .rotation_of = nullptr,
    .hash_of = nullptr,
    .memory_of = nullptr,
    .graph_of = nullptr,
    .fwht_f32 = transform<float>,
    .fwht_f64 = transform<double>,
    .rotation_dim = size_of<Rotation, &Rotation::dim>,
    .rotation_apply_f32 = rotate<float, true>,
    .rotation_apply_f64 = rotate<double, true>,
    .rotation_invert_f32 = rotate<float, false>,
    .rotation_invert_f64 = rotate<double, false>,
    .digest_text = digest_of<KeyKind::text>,
    .digest_bytes = digest_of<KeyKind::bytes>,
    .hash_dim = size_of<Hash, &Hash::dim>,
    .hash_size = size_of<Hash, &Hash::size>,
    .hash_active = size_of<Hash, &Hash::active>,
    .hash_bits = hash_bits,
    .hash_entries = hash_entries,
    .memory_hash = memory_hash,
    .memory_width = memory_width,
    .memory_item_size = memory_item_size,
    .memory_store_f32 = store<float>,
    .memory_store_f64 = store<double>,
    .memory_recall_f32 = recall<float>,
    .memory_recall_f64 = recall<double>,
    .graph_add_edge = add_edge,
    .graph_add_edges = add_edges,
    .graph_fade = fade,
    .graph_mass = graph_mass,
    .graph_weight = graph_weight,
    .static_map_of = nullptr,
    .vector_memory_of = nullptr,
    .static_map_size = static_map_size,
    .static_map_width = static_map_width,
    .static_map_value_type = static_map_value_type,
    .static_map_get = static_map_get,
    .static_map_label = static_map_label,
    .vector_memory_dim = vector_memory_dim,
    .vector_memory_store_f32 = vector_memory_store,
    .vector_memory_recall_f32 = vector_memory_recall,
};

}  // namespace assocmem::api
