#include "bindings/batches.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <string>

#include "bindings/digest_runs.hpp"
#include "bindings/exact_keys.hpp"

namespace assocmem::bindings {
namespace {

// A float, or an int that a float holds exactly.
std::optional<double> plain_number(PyObject* object) {
    if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
    if (!PyLong_Check(object)) return std::nullopt;
    constexpr std::int64_t limit = std::int64_t{1} << 53;
    std::int64_t number = 0;
    if (!read_int64(object, number) || number < -limit || number > limit) return std::nullopt;
    return static_cast<double>(number);
}

bool is_plain_sequence(py::handle object) {
    return PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr());
}

std::span<PyObject* const> items_of(py::handle sequence) {
    return {PySequence_Fast_ITEMS(sequence.ptr()),
            static_cast<std::size_t>(Py_SIZE(sequence.ptr()))};
}

Shape shape_of(py::handle numbers) {
    if (is_plain_sequence(numbers)) return {Py_SIZE(numbers.ptr())};
    if (!is_plain_array(numbers)) return {};
    const auto array = py::reinterpret_borrow<py::array>(numbers);
    return {array.shape(), array.shape() + array.ndim()};
}

// Whether these are one vector of `width` numbers, or one number if `width` is 0.
bool is_lone(py::handle numbers, std::size_t width) {
    if (is_plain_sequence(numbers)) return width > 0 && items_of(numbers).size() == width;
    if (!is_plain_array(numbers)) return width == 0;
    const auto array = py::reinterpret_borrow<py::array>(numbers);
    return width == 0 ? array.ndim() == 0
                      : array.ndim() == 1 && std::cmp_equal(array.size(), width);
}

// As `read_matrix`, but also for Python's own numbers: in a loop over single keys, making an array
// of each would take longer than the whole call.
MatrixBatch read_numbers(const py::object& numbers, bool holds_vectors) {
    if (is_plain_array(numbers)) {
        return read_matrix(py::reinterpret_borrow<py::array>(numbers), holds_vectors);
    }
    PyObject* const lone = numbers.ptr();
    const auto items = is_plain_sequence(numbers) ? items_of(numbers) : std::span(&lone, 1);
    Buffer<std::uint64_t> words(items.size());
    std::ranges::transform(items, words.begin(), [](PyObject* item) {
        const auto number = plain_number(item);
        if (!number) throw py::type_error("expected an array of real numbers");
        return std::bit_cast<std::uint64_t>(*number);
    });
    return own_words(std::move(words), Scalar::float64, holds_vectors ? items.size() : 1);
}

}  // namespace

std::string describe(const Shape& shape) { return py::str(py::tuple(py::cast(shape))); }

std::optional<Scalar> scalar_of(const py::dtype& dtype) {
    const auto size = static_cast<unsigned>(dtype.itemsize());
    if (dtype.byteorder() == '>' || size > 8) return std::nullopt;
    const auto counting_from = [&](Scalar first, unsigned first_size) {
        return static_cast<Scalar>(static_cast<int>(first) + std::countr_zero(size / first_size));
    };
    switch (dtype.kind()) {
        case 'f':
            if (size == 1) throw py::type_error("8-bit floats must be converted to float32 first");
            return counting_from(Scalar::float16, 2);
        case 'i':
            return counting_from(Scalar::int8, 1);
        case 'u':
            return counting_from(Scalar::uint8, 1);
        case 'b':
            return Scalar::boolean;
        default:
            if (size == 2 && dtype.has_fields()) return Scalar::bfloat16;
            throw py::type_error("expected an array of real numbers");
    }
}

bool holds_reals(py::handle object) {
    if (!is_plain_array(object)) return false;
    const char kind = py::reinterpret_borrow<py::array>(object).dtype().kind();
    return kind == 'f' || kind == 'i' || kind == 'u' || kind == 'b';
}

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

MatrixBatch own_words(Buffer<std::uint64_t> words, Scalar scalar, std::size_t columns) {
    const auto matrix =
        InputMatrix::contiguous(words.data(), scalar, words.size() / columns, columns);
    return {matrix, {}, std::move(words)};
}

bool is_plain_numbers(py::handle numbers) {
    if (!is_plain_sequence(numbers)) return holds_reals(numbers) || plain_number(numbers.ptr());
    return std::ranges::all_of(items_of(numbers),
                               [](PyObject* item) { return plain_number(item).has_value(); });
}

bool is_plain_keys(const Hash& hash, py::handle keys) {
    if (hash.dim() > 0) return is_plain_numbers(keys);
    PyObject* first = keys.ptr();
    if (is_plain_sequence(keys) && Py_SIZE(first) > 0) first = items_of(keys).front();
    return PyLong_Check(first) || PyUnicode_Check(first) || PyBytes_Check(first) ||
           holds_reals(keys) || is_numpy_integer(first);
}

KeyBatch read_keys(const Hash& hash, const py::object& keys, Doubt doubt) {
    if (hash.dim() == 0) {
        if (const QuickDigest* quick = hash.quick_digest()) {
            return for_quick_hash(ExactKeys(keys, doubt), *quick);
        }
        if (const auto lone = plain_digest(keys.ptr())) {
            return {own_words(Buffer<std::uint64_t>(1, *lone), Scalar::uint64, 1),
                    Keys::Form::digests,
                    {}};
        }
        return ExactKeys(keys, doubt).for_hash();
    }
    if (is_lone(keys, hash.dim())) return {read_numbers(keys, true), Keys::Form::vectors, {}};
    Shape shape = shape_of(keys);
    const bool empty = shape.size() == 1 && shape[0] == 0;
    if (!empty && (shape.empty() || std::cmp_not_equal(shape.back(), hash.dim()))) {
        throw py::value_error("keys must have a last axis of length " + std::to_string(hash.dim()) +
                              ", got shape " + describe(shape));
    }
    if (doubt == Doubt::only_one) {
        throw py::type_error("expected one key, got a batch of shape " + describe(shape));
    }
    if (!empty) shape.pop_back();
    return {read_numbers(keys, !empty), Keys::Form::vectors, std::move(shape)};
}

MatrixBatch read_values(const KeyBatch& batch, const py::object& values, std::size_t width,
                        const char* name) {
    const std::size_t count = batch.keys.size();
    if (is_lone(values, width)) {
        MatrixBatch lone = read_numbers(values, width > 0);
        lone.matrix.rows = count;
        if (count != 1) lone.matrix.row_stride = 0;
        return lone;
    }
    const Shape shape = shape_of(values);
    if (count == 0 && std::ranges::count(shape, 0) > 0) {
        return {{nullptr, Scalar::float64, 0, std::max<std::size_t>(width, 1)}};
    }
    const Shape wanted = width > 0 ? batch.shape_with(width) : batch.shape;
    if (shape != wanted) {
        const bool one_row = batch.shape.empty() && batch.keys.form == Keys::Form::vectors;
        const std::string keys =
            one_row
                ? "one key, a vector of " + std::to_string(batch.keys.matrix.columns) + " numbers"
                : "the keys";
        throw py::value_error(std::string(name) + " must have shape " + describe(wanted) +
                              " to match " + keys + ", got shape " + describe(shape));
    }
    return read_numbers(values, width > 0);
}

PairBatch read_pairs(const Hash& hash, const py::object& keys, const py::object& values,
                     std::size_t width) {
    const py::ssize_t rank = is_plain_array(values)
                                 ? py::reinterpret_borrow<py::array>(values).ndim()
                             : is_plain_sequence(values) ? 1
                                                         : 0;
    KeyBatch batch = read_keys(hash, keys, rank > (width > 0 ? 1 : 0) ? Doubt::many : Doubt::one);
    MatrixBatch targets = read_values(batch, values, width, "values");
    return {std::move(batch), std::move(targets)};
}

}  // namespace assocmem::bindings
