/* A C extension that works on assocmem's objects through its table. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <assocmem/c_api.h>
#include <string.h>

static const AssocmemApi* api;

static PyObject* raise_error(int status) {
    PyObject* type = status == ASSOCMEM_OUT_OF_MEMORY ? PyExc_MemoryError : PyExc_ValueError;
    PyErr_SetString(type, api->last_error());
    return NULL;
}

/* transform(vector): the Walsh-Hadamard transform of float64 numbers, in place, without the GIL. */
static PyObject* transform(PyObject* module, PyObject* vector) {
    Py_buffer view;
    if (PyObject_GetBuffer(vector, &view, PyBUF_CONTIG | PyBUF_FORMAT) != 0) return NULL;
    if (view.ndim != 1 || strcmp(view.format, "d") != 0) {
        PyBuffer_Release(&view);
        return PyErr_Format(PyExc_TypeError, "vector must be one-dimensional and of float64");
    }
    PyThreadState* state = PyEval_SaveThread();
    const int status = api->fwht_f64(view.buf, view.buf, 1, (size_t)view.shape[0], 1, 1.0);
    PyEval_RestoreThread(state);
    PyBuffer_Release(&view);
    if (status != ASSOCMEM_OK) return raise_error(status);
    Py_RETURN_NONE;
}

/* count(memory, word): adds 1 to the value that a memory has for a word, and returns the sum. */
static PyObject* count(PyObject* module, PyObject* arguments) {
    PyObject* object;
    const char* word;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "Os#", &object, &word, &size)) return NULL;
    AssocmemMemory* memory = api->memory_of(object);
    if (memory == NULL) return NULL;
    if (api->memory_width(memory) != 1) {
        return PyErr_Format(PyExc_ValueError, "memory must hold scalar values");
    }
    const uint64_t key = api->digest_text(word, (size_t)size);
    float value = 0;
    int status = api->memory_recall_f32(memory, ASSOCMEM_KEYS_DIGESTS, &key, 1, 1, &value);
    if (status != ASSOCMEM_OK) return raise_error(status);
    value += 1;
    status = api->memory_store_f32(memory, ASSOCMEM_KEYS_DIGESTS, &key, 1, 1, &value, 1.0);
    return status == ASSOCMEM_OK ? PyFloat_FromDouble(value) : raise_error(status);
}

/* link(graph, u, v, weight): runs one phase for the edge between two words. */
static PyObject* link_words(PyObject* module, PyObject* arguments) {
    PyObject* object;
    const char *u, *v;
    Py_ssize_t u_size, v_size;
    double weight;
    if (!PyArg_ParseTuple(arguments, "Os#s#d", &object, &u, &u_size, &v, &v_size, &weight)) {
        return NULL;
    }
    AssocmemGraph* graph = api->graph_of(object);
    if (graph == NULL) return NULL;
    const AssocmemNode first = {u, u_size}, second = {v, v_size};
    const int status = api->graph_add_edge(graph, &first, &second, weight, NULL, NULL);
    if (status != ASSOCMEM_OK) return raise_error(status);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"transform", transform, METH_O, NULL},
    {"count", count, METH_VARARGS, NULL},
    {"link", link_words, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "consumer", NULL, -1, methods};

PyMODINIT_FUNC PyInit_consumer(void) {
    api = assocmem_import();
    return api != NULL ? PyModule_Create(&definition) : NULL;
}
