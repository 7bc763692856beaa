// Completes the C table with the entries that know Python, and puts it in a capsule.
#include "api/table.hpp"
#include "bindings/support.hpp"
#include "graph/mass_graph.hpp"
#include "memory/memory.hpp"
#include "transform/rotation.hpp"

namespace assocmem::bindings {
namespace {

template <class Handle, class Native>
Handle* handle_if(const py::object& native) {
    return py::isinstance<Native>(native) ? api::handle_of(native.cast<Native&>()) : nullptr;
}

// The handle of the core's object inside an instance of the public class `name`.
template <class Handle, class... Natives>
Handle* borrow(PyObject* object, const char* name) {
    try {
        const py::object type = py::module_::import("assocmem").attr(name);
        if (object != nullptr && py::isinstance(object, type)) {
            const py::object native = py::getattr(object, "_native", py::none());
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
    PyThreadState* running = py::detail::get_thread_state_unchecked();
    if (running == nullptr || running != PyGILState_GetThisThreadState()) return false;
    return PyInterpreterState_ThreadHead(PyThreadState_GetInterpreter(running)) != running ||
           PyThreadState_Next(running) != nullptr;
}

template <auto entry, class... Arguments>
int dropping_gil(Arguments... arguments) {
    if (!must_drop_gil()) return (api::table.*entry)(arguments...);
    const py::gil_scoped_release released;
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
        return borrow<const AssocmemHash, Hash>(object, "Hash");
    };
    table.memory_of = [](PyObject* object) {
        return borrow<AssocmemMemory, Memory<float>, Memory<double>>(object, "Memory");
    };
    table.graph_of = [](PyObject* object) {
        return borrow<AssocmemGraph, graph::MassGraph>(object, "MassGraph");
    };
    drop_gil_in<&Api::memory_store_f32, &Api::memory_store_f64, &Api::memory_recall_f32,
                &Api::memory_recall_f64, &Api::graph_add_edge, &Api::graph_add_edges,
                &Api::graph_fade, &Api::graph_mass, &Api::graph_weight>(table);
    return table;
}

}  // namespace

void register_c_api(py::module_& module) {
    static const AssocmemApi table = complete_table();
    module.attr("c_api") = py::capsule(&table, ASSOCMEM_CAPSULE_NAME);
}

}  // namespace assocmem::bindings
