// Calls on one exact key, at the cost of a built-in type's. In a Python loop, a method written in
// Python and pybind11's dispatch would take ten times as long as the work.
//
// A public class inherits from a plain C type that holds its `_native`. That type's slots serve
// the usual keys themselves, and pass any other to a method of the public class.
#pragma once

#include <array>
#include <vector>

#include "bindings/key_objects.hpp"

namespace assocmem::bindings {

template <class Native>
struct LoneKeyBase {
    PyObject head;
    PyObject* owner;
    Native* native;

    // Null until `_native` is set.
    static Native* native_of(PyObject* self) { return of(self).native; }

    // Adds the type to the module. `name` and `methods` must last as long as the process.
    static void define(py::module_& module, const char* name, std::vector<PyType_Slot> slots,
                       PyMethodDef* methods) {
        static std::array<PyGetSetDef, 2> attributes{{{"_native", get, set, nullptr, nullptr}}};
        slots.insert(slots.end(), {{Py_tp_new, reinterpret_cast<void*>(PyType_GenericNew)},
                                   {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                   {Py_tp_getset, attributes.data()},
                                   {Py_tp_methods, methods},
                                   {0, nullptr}});
        PyType_Spec spec{name, sizeof(LoneKeyBase), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                         slots.data()};
        const py::object type = checked(PyType_FromSpec(&spec));
        module.attr(type.attr("__name__")) = type;
    }

  private:
    static LoneKeyBase& of(PyObject* self) { return *reinterpret_cast<LoneKeyBase*>(self); }

    static PyObject* get(PyObject* self, void* /*closure*/) {
        if (of(self).owner != nullptr) return Py_NewRef(of(self).owner);
        return PyErr_Format(PyExc_AttributeError, "this %s was not initialised",
                            Py_TYPE(self)->tp_name);
    }

    static int set(PyObject* self, PyObject* value, void* /*closure*/) {
        if (value == nullptr || of(self).owner != nullptr || !py::isinstance<Native>(value)) {
            PyErr_Format(PyExc_TypeError, "a %s is initialised once", Py_TYPE(self)->tp_name);
            return -1;
        }
        of(self).native = py::handle(value).cast<Native*>();
        of(self).owner = Py_NewRef(value);
        return 0;
    }

    static void destroy(PyObject* self) {
        PyTypeObject* type = Py_TYPE(self);
        Py_XDECREF(of(self).owner);
        type->tp_free(self);
        Py_DECREF(type);
    }
};

// Tuples, and the strings and integers of other types, such as NumPy's.
template <bool takes_tuples, class Visit>
[[gnu::noinline]] bool visit_other(PyObject* key, Visit& visit) {
    const bool is_scalar = PyUnicode_Check(key) || PyLong_Check(key) || is_numpy_integer(key);
    if (!is_scalar && !(takes_tuples && PyTuple_CheckExact(key))) return false;
    KeyReader reader;
    reader.read(key, 0).accept(visit);
    return true;
}

// Visits a lone key of the usual kinds. Returns false for anything else, and for a key that cannot
// be read, whose error the general path then raises.
template <bool takes_tuples, class Visit>
[[gnu::always_inline]] inline bool visit_lone(PyObject* key, Visit&& visit) noexcept {
    try {
        return visit_plain(key, visit) || visit_other<takes_tuples>(key, visit);
    } catch (const std::exception&) {
        return false;
    }
}

// The truth of self.name(key), or -1 for an error.
inline int ask_method(PyObject* self, const char* name, PyObject* key) {
    PyObject* answer = PyObject_CallMethod(self, name, "(O)", key);
    const int truth = answer != nullptr ? PyObject_IsTrue(answer) : -1;
    Py_XDECREF(answer);
    return truth;
}

}  // namespace assocmem::bindings
