// Completes the C table with the entries that know Python, and puts it in a capsule.
#include "api/table.hpp"
#include "bindings/pybind11_private.hpp"
#include "bindings/support.hpp"
#include "graph/mass_graph.hpp"
#include "memory/memory.hpp"
#include "tables/static_map.hpp"
#include "transform/rotation.hpp"
#include "vectors/vector_memory.hpp"

namespace assocmem::bindings {
namespace {

template <class Handle, class Native>
Handle* handle_if(const py::object& native) {
    return py::isinstance<Native>(native) ? api::handle_of(native.cast<Native&>()) : nullptr;
}

// The handle of the core's object that an instance of the public class `name` holds.
template <class Handle, class... Natives>
Handle* borrow(PyObject* object, const char* name, const char* attribute = "_native") {
    try {
        if (object != nullptr) {
            const py::object native = py::getattr(object, attribute, py::none());
            for (Handle* handle : {handle_if<Handle, Natives>(native)...}) {
                if (handle != nullptr) return handle;
            }
        }
        PyErr_Format(PyExc_TypeError, "expected an assocmem.%s, got %s", name,
                     object != nullptr ? Py_TYPE(object)->tp_name : "NULL");
    } catch (py::error_already_set& error) {
        error.restore();
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_TypeError, error.what());
    }
    return nullptr;
}

// A Python call that has an object's lock may be waiting for the GIL: see WithoutGil. So whoever
// holds the GIL must drop it before taking that lock, unless there is no other Python thread.
bool must_drop_gil() {
    // Not PyGILState_Check, which always says yes once a process has had a second interpreter.
    PyThreadState* running = running_thread();
    if (running == nullptr || running != PyGILState_GetThisThreadState()) return false;
    return PyInterpreterState_ThreadHead(PyThreadState_GetInterpreter(running)) != running ||
           PyThreadState_Next(running) != nullptr;
}

template <auto entry, class... Arguments>
int dropping_gil(Arguments... arguments) {
    if (!must_drop_gil()) return (api::table.*entry)(arguments...);
    const ReleasedGil released;
    return (api::table.*entry)(arguments...);
}

template <auto... entries>
void drop_gil_in(AssocmemApi& table) {
    ((table.*entries = dropping_gil<entries>), ...);
}

AssocmemApi complete_table() {
    using Api = AssocmemApi;
    Api table = api::table;
    table.rotation_of = [](PyObject* object) {
        return borrow<const AssocmemRotation, Rotation>(object, "Rotation");
    };
    table.hash_of = [](PyObject* object) {
        return borrow<const AssocmemHash, Hash>(object, "Hash", "native");
    };
    table.memory_of = [](PyObject* object) {
        return borrow<AssocmemMemory, Memory<float>, Memory<double>>(object, "Memory");
    };
    table.graph_of = [](PyObject* object) {
        return borrow<AssocmemGraph, graph::MassGraph>(object, "MassGraph");
    };
    table.static_map_of = [](PyObject* object) {
        return borrow<const AssocmemStaticMap, tables::StaticMap>(object, "StaticMap");
    };
    table.vector_memory_of = [](PyObject* object) {
        return borrow<AssocmemVectorMemory, vectors::VectorMemory>(object, "VectorMemory");
    };
    drop_gil_in<&Api::memory_store_f32, &Api::memory_store_f64, &Api::memory_recall_f32,
                &Api::memory_recall_f64, &Api::graph_add_edge, &Api::graph_add_edges,
                &Api::graph_fade, &Api::graph_mass, &Api::graph_weight,
                &Api::vector_memory_store_f32, &Api::vector_memory_recall_f32>(table);
    return table;
}

}  // namespace

void register_c_api(py::module_& module) {
    static const AssocmemApi table = complete_table();
    module.attr("c_api") = py::capsule(&table, ASSOCMEM_CAPSULE_NAME);
}

}  // namespace assocmem::bindings
