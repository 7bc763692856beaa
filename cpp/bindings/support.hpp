// What every binding needs: views of arrays, and leaving the interpreter.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>

#include "runtime/interrupt.hpp"

namespace assocmem::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
std::span<const T> view(const Array<T>& array) {
    return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<T> mutable_view(Array<T>& array) {
    return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

// Owns a new reference from Python's C API, or throws the error that it stands for.
inline py::object checked(PyObject* result) {
    if (result == nullptr) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(result);
}

// Drops the GIL for a call into the core, and lets Ctrl-C end that call.
//
// The check for signals takes the GIL back while the core may hold an object's lock. So never
// wait for such a lock with the GIL held.
class WithoutGil {
    static void check_signals() {
        const py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    }

    py::gil_scoped_release release_;
    InterruptScope interrupts_{check_signals};
};

template <class Call>
auto without_gil(const Call& call) {
    const WithoutGil released;
    return call();
}

// A new array, which fill(data) writes without the GIL.
template <class T, class Fill>
Array<T> filled(py::array::ShapeContainer shape, const Fill& fill) {
    Array<T> array(std::move(shape));
    T* data = array.mutable_data();
    without_gil([&] { fill(data); });
    return array;
}

// A read-only view of the core's own data, which keeps `owner` alive.
template <class T>
Array<T> borrowed(std::span<const T> data, const py::object& owner) {
    Array<T> array(std::ssize(data), data.data(), owner);
    array.attr("setflags")(false);
    return array;
}

}  // namespace assocmem::bindings
