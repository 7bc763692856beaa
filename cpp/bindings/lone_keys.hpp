// Calls on one exact key, at the cost of a built-in function. In a Python loop, pybind11's
// dispatch and the making of a batch would take ten times as long as the work.
#pragma once

#include "bindings/exact_keys.hpp"

namespace assocmem::bindings {

// Returns a Python function of one key, which gives `call(owner, digest)` if the key is plain and
// the owner's hash exact, and None otherwise. `call` runs with the GIL held.
template <class Owner, bool (*call)(Owner&, std::uint64_t)>
py::object lone_key_function(const py::object& self) {
    // `bound` is the owner, to keep it alive, and its address.
    const PyCFunction function = [](PyObject* bound, PyObject* key) -> PyObject* {
        auto& owner =
            *static_cast<Owner*>(PyCapsule_GetPointer(PyTuple_GET_ITEM(bound, 1), nullptr));
        const auto digest = owner.hash().dim() == 0 ? plain_digest(key) : std::nullopt;
        if (!digest) Py_RETURN_NONE;
        try {
            return Py_NewRef(call(owner, *digest) ? Py_True : Py_False);
        } catch (const std::bad_alloc&) {
            return PyErr_NoMemory();
        }
    };
    static PyMethodDef definition{"lone_key_function", function, METH_O, nullptr};
    const py::tuple bound = py::make_tuple(self, py::capsule(&self.cast<Owner&>()));
    return checked(PyCFunction_New(&definition, bound.ptr()));
}

}  // namespace assocmem::bindings
