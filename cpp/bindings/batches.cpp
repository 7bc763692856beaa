#include "bindings/batches.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <string>

#include "bindings/exact_keys.hpp"

namespace assocmem::bindings {
namespace {

std::optional<Scalar> scalar_of(const py::dtype& dtype) {
    const auto size = static_cast<unsigned>(dtype.itemsize());
    if (dtype.byteorder() == '>' || size > 8) return std::nullopt;
    const auto counting_from = [&](Scalar first, unsigned first_size) {
        return static_cast<Scalar>(static_cast<int>(first) + std::countr_zero(size / first_size));
    };
    switch (dtype.kind()) {
        case 'f':
            return counting_from(Scalar::float16, 2);
        case 'i':
            return counting_from(Scalar::int8, 1);
        case 'u':
            return counting_from(Scalar::uint8, 1);
        case 'b':
            return Scalar::boolean;
        default:
            throw py::type_error("expected an array of real numbers");
    }
}

std::string describe(const Shape& shape) { return py::str(py::tuple(py::cast(shape))); }

Shape shape_of(const py::array& array) { return {array.shape(), array.shape() + array.ndim()}; }

// Reads a lone vector of `width` Python floats, or a lone float if `width` is 0. In a loop over
// single keys, making an array of each would take longer than the whole call.
std::optional<MatrixBatch> read_floats(py::handle object, std::size_t width) {
    PyObject* lone = object.ptr();
    std::span items(&lone, 1);
    if (width > 0) {
        if (!PyList_CheckExact(lone) && !PyTuple_CheckExact(lone)) return std::nullopt;
        items = {PySequence_Fast_ITEMS(lone), static_cast<std::size_t>(Py_SIZE(lone))};
        if (items.size() != width) return std::nullopt;
    }
    if (!std::ranges::all_of(items, [](PyObject* item) { return PyFloat_Check(item); })) {
        return std::nullopt;
    }
    std::vector<double> floats(items.size());
    std::ranges::transform(items, floats.begin(), PyFloat_AsDouble);
    return MatrixBatch{InputMatrix::contiguous(floats.data(), Scalar::float64, 1, floats.size()),
                       {},
                       std::move(floats)};
}

// Anything but a plain array of real numbers goes through the package's own coercion.
py::array read_array(const py::object& object, const char* name) {
    if (Py_TYPE(object.ptr()) == py::detail::npy_api::get().PyArray_Type_) {
        auto array = py::reinterpret_borrow<py::array>(object);
        if (std::string_view("biuf").find(array.dtype().kind()) != std::string_view::npos)
            return array;
    }
    return py::module_::import("assocmem._inputs.arrays").attr("as_numbers")(object, name);
}

}  // namespace

MatrixBatch read_matrix(py::array array, bool holds_vectors) {
    std::optional<Scalar> scalar = scalar_of(array.dtype());
    if (!scalar) {
        const bool extended = array.itemsize() > 8;
        array = array.attr("astype")(extended ? py::dtype::of<double>()
                                              : array.dtype().attr("newbyteorder")("="));
        scalar = scalar_of(array.dtype());
    }
    const py::ssize_t columns = holds_vectors ? array.shape(array.ndim() - 1) : 1;
    const py::ssize_t batch_rank = array.ndim() - (holds_vectors ? 1 : 0);
    py::ssize_t rows = 1;
    for (py::ssize_t axis = 0; axis < batch_rank; ++axis) rows *= array.shape(axis);
    if (batch_rank > 1) array = array.reshape({rows, columns});
    const InputMatrix matrix{array.data(),
                             scalar.value_or(Scalar::float64),
                             static_cast<std::size_t>(rows),
                             static_cast<std::size_t>(columns),
                             batch_rank > 0 ? array.strides(0) : 0,
                             holds_vectors ? array.strides(array.ndim() - 1) : 0};
    return {matrix, std::move(array)};
}

KeyBatch read_keys(const Hash& hash, const py::object& keys) {
    const bool exact = hash.dim() == 0;
    if (exact) {
        if (auto digests = read_digests(keys)) return std::move(*digests);
    } else if (auto point = read_floats(keys, hash.dim())) {
        return {std::move(*point), Keys::Form::vectors, {}};
    }
    const py::array array = read_array(keys, "keys");
    Shape shape = shape_of(array);
    const char kind = array.dtype().kind();
    const bool empty = shape.size() == 1 && shape[0] == 0;
    const bool integers = exact && shape.size() <= 1 && (kind == 'i' || kind == 'u');
    const bool holds_vectors = !empty && !integers;
    if (holds_vectors) {
        if (shape.empty() ||
            (exact ? shape.back() == 0 : std::cmp_not_equal(shape.back(), hash.dim()))) {
            throw py::value_error("keys must have a last axis of length " +
                                  (exact ? "1 or more" : std::to_string(hash.dim())) +
                                  ", got shape " + describe(shape));
        }
        shape.pop_back();
    }
    const auto form = integers ? Keys::Form::integers : Keys::Form::vectors;
    return {read_matrix(array, holds_vectors), form, std::move(shape)};
}

MatrixBatch read_values(const KeyBatch& batch, const py::object& values, std::size_t width,
                        const char* name) {
    if (auto value = batch.shape.empty() ? read_floats(values, width) : std::nullopt) {
        return std::move(*value);
    }
    const py::array array = read_array(values, name);
    const Shape wanted = width > 0 ? batch.shape_with(width) : batch.shape;
    if (batch.keys.size() == 0 && array.size() == 0) {
        return {{nullptr, Scalar::float64, 0, std::max<std::size_t>(width, 1)}};
    }
    if (!std::ranges::equal(wanted, std::span(array.shape(), array.ndim()))) {
        const bool one_row = batch.shape.empty() && batch.keys.form == Keys::Form::vectors;
        const std::string keys =
            one_row
                ? "one key, a vector of " + std::to_string(batch.keys.matrix.columns) + " numbers"
                : "the keys";
        throw py::value_error(std::string(name) + " must have shape " + describe(wanted) +
                              " to match " + keys + ", got shape " + describe(shape_of(array)));
    }
    return read_matrix(array, width > 0);
}

}  // namespace assocmem::bindings
