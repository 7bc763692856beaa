// What every binding needs: views of arrays, and leaving the interpreter.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>

#include "bindings/gil.hpp"
#include "bindings/pybind11_private.hpp"
#include "runtime/storage.hpp"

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

// A new array, which fill(data) writes without the GIL.
template <class T, class Fill>
Array<T> filled(py::array::ShapeContainer shape, const Fill& fill) {
    Array<T> array(std::move(shape));
    T* data = array.mutable_data();
    without_gil([&] { fill(data); });
    return array;
}

// Gives the core the memory of an array from `assocmem._storage.adoptable`.
template <class T>
Storage<T> adopt(Array<T> array) {
    const std::span<T> items = mutable_view(array);
    if (!items.empty() && reinterpret_cast<std::uintptr_t>(items.data()) % cache_line != 0) {
        throw py::value_error("the array must start on a cache line");
    }
    const auto release = [](PyObject* owner) {
        const WithGil gil;
        Py_DECREF(owner);
    };
    return {items, std::shared_ptr<PyObject>(array.release().ptr(), release)};
}

// A read-only view of the core's own data, which keeps `owner` alive.
template <class T>
Array<T> borrowed(std::span<const T> data, const py::object& owner) {
    Array<T> array(std::ssize(data), data.data(), owner);
    array.attr("setflags")(false);
    return array;
}

}  // namespace assocmem::bindings
