// Every use of pybind11's private names. pyproject.toml caps its version for their sake.
#pragma once

#include <pybind11/numpy.h>

namespace assocmem::bindings {

// Whether `object` is an ndarray, and not of a subclass such as a masked array.
inline bool is_plain_array(pybind11::handle object) {
    return Py_TYPE(object.ptr()) == pybind11::detail::npy_api::get().PyArray_Type_;
}

inline bool is_aligned(const pybind11::array& array) {
    return (array.flags() & pybind11::detail::npy_api::NPY_ARRAY_ALIGNED_) != 0;
}

// A new C-ordered array. The public constructors allocate vectors, which a short call notices.
inline pybind11::array empty_like(const pybind11::array& x) {
    const auto& numpy = pybind11::detail::npy_api::get();
    PyObject* array = numpy.PyArray_NewFromDescr_(numpy.PyArray_Type_, x.dtype().release().ptr(),
                                                  static_cast<int>(x.ndim()), x.shape(), nullptr,
                                                  nullptr, 0, nullptr);
    if (array == nullptr) throw pybind11::error_already_set();
    return pybind11::reinterpret_steal<pybind11::array>(array);
}

inline pybind11::object numpy_scalar(const void* value, const pybind11::dtype& dtype) {
    return pybind11::reinterpret_steal<pybind11::object>(
        pybind11::detail::npy_api::get().PyArray_Scalar_(const_cast<void*>(value), dtype.ptr(),
                                                         nullptr));
}

// The state of the thread that holds the GIL, or null. It may be called without the GIL.
inline PyThreadState* running_thread() { return pybind11::detail::get_thread_state_unchecked(); }

}  // namespace assocmem::bindings
