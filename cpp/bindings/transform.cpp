// These functions take the user's own arguments, so that a short call spends no time in Python.
// They return None for all but dense arrays, and Python then converts them or says what is wrong.
#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "bindings/support.hpp"
#include "transform/fwht.hpp"
#include "transform/ordering.hpp"
#include "transform/rotation.hpp"

namespace assocmem::bindings {
namespace {

using NumPy = py::detail::npy_api;

// NumPy writes the native byte order in more than one way, but the other in just this one.
constexpr char swapped = std::endian::native == std::endian::little ? '>' : '<';

// Shorter calls keep the GIL: they end sooner than it changes hands.
constexpr py::ssize_t brief_bytes = 16 << 10;

// `object`, if it is a plain ndarray that is C-ordered, aligned and in native byte order.
std::optional<py::array> as_dense(py::handle object) {
    if (Py_TYPE(object.ptr()) != NumPy::get().PyArray_Type_) return {};
    auto array = py::reinterpret_borrow<py::array>(object);
    constexpr int wanted = NumPy::NPY_ARRAY_C_CONTIGUOUS_ | NumPy::NPY_ARRAY_ALIGNED_;
    if ((array.flags() & wanted) != wanted || array.dtype().byteorder() == swapped) return {};
    return array;
}

// py::array's constructors allocate vectors, which a short call would notice.
py::array empty_like(const py::array& x) {
    const NumPy& numpy = NumPy::get();
    PyObject* array = numpy.PyArray_NewFromDescr_(numpy.PyArray_Type_, x.dtype().release().ptr(),
                                                  static_cast<int>(x.ndim()), x.shape(), nullptr,
                                                  nullptr, 0, nullptr);
    return py::reinterpret_steal<py::array>(checked(array).release());
}

// `out` if the core can write there what it reads from `x`, and a new array for None.
std::optional<py::array> as_destination(py::handle out, const py::array& x) {
    if (out.is_none()) return empty_like(x);
    if (out.is(x)) return x.writeable() ? std::optional(x) : std::nullopt;
    auto array = as_dense(out);
    if (!array || !array->writeable() ||
        array->dtype().normalized_num() != x.dtype().normalized_num() ||
        !std::equal(x.shape(), x.shape() + x.ndim(), array->shape(),
                    array->shape() + array->ndim())) {
        return {};
    }
    const std::intptr_t distance =
        reinterpret_cast<std::intptr_t>(array->data()) - reinterpret_cast<std::intptr_t>(x.data());
    return distance == 0 || std::abs(distance) >= x.nbytes() ? array : std::nullopt;
}

// The shape in real numbers, if `axis` is an axis of `x` whose length is a power of two.
std::optional<AxisShape> shape_along(const py::array& x, py::handle axis) {
    if (!PyLong_CheckExact(axis.ptr())) return {};
    int overflow = 0;
    py::ssize_t index = PyLong_AsLongAndOverflow(axis.ptr(), &overflow);
    if (index < 0) index += x.ndim();
    if (overflow != 0 || index < 0 || index >= x.ndim()) return {};
    AxisShape shape{1, static_cast<std::size_t>(x.shape()[index]),
                    x.dtype().kind() == 'c' ? 2U : 1U};
    for (py::ssize_t i = 0; i < index; ++i) shape.outer *= x.shape()[i];
    for (py::ssize_t i = index + 1; i < x.ndim(); ++i) shape.inner *= x.shape()[i];
    return std::has_single_bit(shape.length) ? std::optional(shape) : std::nullopt;
}

template <class T, class Call>
py::object fill_as(const py::array& x, py::handle out, const Call& call) {
    auto result = as_destination(out, x);
    if (!result) return py::none();
    const auto* source = static_cast<const T*>(x.data());
    auto* destination = static_cast<T*>(result->mutable_data());
    if (x.nbytes() <= brief_bytes) {
        call(source, destination);
    } else {
        const WithoutGil released;
        call(source, destination);
    }
    return *std::move(result);
}

// Runs call(source, destination) on the real numbers of a float or complex `x`.
template <class Call>
py::object fill(const py::array& x, py::handle out, const Call& call) {
    const int type = x.dtype().num();
    const bool is_single = type == NumPy::NPY_FLOAT_ || type == NumPy::NPY_CFLOAT_;
    const bool is_double = type == NumPy::NPY_DOUBLE_ || type == NumPy::NPY_CDOUBLE_;
    if (is_single) return fill_as<float>(x, out, call);
    if (is_double) return fill_as<double>(x, out, call);
    return py::none();
}

// Divides the transform by sqrt(length) to the given power: 0, 1 or 2.
py::object transform_floats(py::handle x, py::handle out, py::handle axis, int power) {
    const auto array = as_dense(x);
    const auto shape = array ? shape_along(*array, axis) : std::nullopt;
    if (!shape) return py::none();
    const double inverse = power == 0 ? 1 : 1 / static_cast<double>(shape->length);
    const double scale = power == 1 ? std::sqrt(inverse) : inverse;
    return fill(*array, out, [&]<class T>(const T* source, T* destination) {
        fwht(source, destination, *shape, static_cast<T>(scale));
    });
}

py::object transform_integers(py::handle x, py::handle out, py::handle axis) {
    const auto array = as_dense(x);
    const auto shape = array ? shape_along(*array, axis) : std::nullopt;
    if (!shape || array->dtype().normalized_num() != NumPy::NPY_INT64_) return py::none();
    return fill_as<std::uint64_t>(*array, out, [&](const auto* source, auto* destination) {
        fwht(source, destination, *shape);
    });
}

// Takes a dense result of the transform, and an `out` that is None or another array.
py::object reorder_transform(const py::array& natural, py::handle out, py::handle axis,
                             bool by_sequency) {
    const auto shape = as_dense(natural) ? shape_along(natural, axis) : std::nullopt;
    if (!shape) return py::none();
    const auto call = [&](const auto* source, auto* destination) {
        reorder(source, destination, *shape, by_sequency ? Ordering::sequency : Ordering::dyadic);
    };
    return natural.dtype().normalized_num() == NumPy::NPY_INT64_
               ? fill_as<std::uint64_t>(natural, out, call)
               : fill(natural, out, call);
}

template <bool forward>
py::object rotate(const Rotation& rotation, py::handle x, py::handle out) {
    const auto array = as_dense(x);
    const auto dim = static_cast<py::ssize_t>(rotation.dim());
    if (!array || array->ndim() == 0 || array->shape(array->ndim() - 1) != dim ||
        array->dtype().kind() != 'f') {
        return py::none();
    }
    const std::size_t count = array->size() / dim;
    return fill(*array, out, [&](const auto* source, auto* destination) {
        forward ? rotation.apply(source, destination, count)
                : rotation.invert(source, destination, count);
    });
}

}  // namespace

void register_transform(py::module_& module) {
    module.def("transform_floats", &transform_floats);
    module.def("transform_integers", &transform_integers);
    module.def("reorder_transform", &reorder_transform);
    py::class_<Rotation>(module, "Rotation")
        .def(py::init<std::size_t, std::uint64_t>())
        .def_readonly_static("max_dim", &Rotation::max_dim)
        .def_property_readonly("dim", &Rotation::dim)
        .def_property_readonly("seed", &Rotation::seed)
        .def("apply", &rotate<true>)
        .def("invert", &rotate<false>);
}

}  // namespace assocmem::bindings
