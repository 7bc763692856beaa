#include "bindings/transform_arrays.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

#include "bindings/batches.hpp"
#include "bindings/pybind11_private.hpp"

namespace assocmem::bindings {
namespace {

// NumPy writes the native byte order in more than one way, but the other in just this one.
constexpr char swapped = std::endian::native == std::endian::little ? '>' : '<';

std::span<const py::ssize_t> extents(const py::array& array) {
    return {array.shape(), static_cast<std::size_t>(array.ndim())};
}

py::tuple as_tuple(std::span<const py::ssize_t> shape) {
    return py::cast(Shape(shape.begin(), shape.end()));
}

Scalar real_type(const py::array& array) {
    const py::dtype dtype = array.dtype();
    const auto scalar =
        scalar_of(dtype.kind() == 'c' ? array.attr("real").attr("dtype").cast<py::dtype>() : dtype);
    if (!scalar) throw py::type_error("expected at most double precision, in native byte order");
    return *scalar;
}

}  // namespace

void check_out(const py::array& out, std::span<const py::ssize_t> shape, const py::dtype& dtype) {
    if (!std::ranges::equal(extents(out), shape)) {
        throw py::value_error(py::str("out must have the result's shape {}, got {}")
                                  .format(as_tuple(shape), as_tuple(extents(out))));
    }
    if (out.dtype().normalized_num() != dtype.normalized_num()) {
        const py::object given =
            out.dtype().has_fields() ? py::str("bfloat16") : py::str(out.dtype());
        throw py::type_error(
            py::str("out must have the result's dtype {}, got {}").format(dtype, given));
    }
    if (!out.writeable()) throw py::value_error("out is read-only");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (out.strides()[axis] == 0 && shape[axis] > 1 && out.size() > 0) {
            throw py::value_error("out is a broadcast view, whose elements share memory");
        }
    }
}

std::optional<py::array> as_dense(py::handle object) {
    if (!is_plain_array(object)) return {};
    auto array = py::reinterpret_borrow<py::array>(object);
    const py::dtype dtype = array.dtype();
    const char type = dtype.char_();
    if ((type != 'f' && type != 'd' && type != 'F' && type != 'D') ||
        (array.flags() & py::array::c_style) == 0 || !is_aligned(array) ||
        dtype.byteorder() == swapped) {
        return {};
    }
    return array;
}

std::optional<py::array> as_dense_destination(py::handle out, const py::array& x) {
    if (out.is_none()) return empty_like(x);
    auto array = out.is(x) ? x : as_dense(out);
    if (!array) return {};
    check_out(*array, extents(x), x.dtype());
    const std::intptr_t distance =
        reinterpret_cast<std::intptr_t>(array->data()) - reinterpret_cast<std::intptr_t>(x.data());
    return distance == 0 || std::abs(distance) >= x.nbytes() ? array : std::nullopt;
}

Lines lines_along(const py::array& source, py::array& destination, py::ssize_t axis) {
    const Scalar from = real_type(source), to = real_type(destination);
    const bool is_complex = source.dtype().kind() == 'c';
    const bool stays_half = to == from && (to == Scalar::float16 || to == Scalar::bfloat16);
    const bool is_exact = to == Scalar::int64 && from >= Scalar::int8;
    if (!std::ranges::equal(extents(source), extents(destination)) || axis < 0 ||
        axis >= source.ndim() || is_complex != (destination.dtype().kind() == 'c') ||
        (to != Scalar::float32 && to != Scalar::float64 && !stays_half && !is_exact)) {
        throw py::value_error("the source, the destination and the axis do not match");
    }
    const auto along = [&](py::ssize_t i) {
        return Axis{static_cast<std::size_t>(source.shape(i)), source.strides(i),
                    destination.strides(i)};
    };
    Lines lines{static_cast<const std::byte*>(source.data()),
                static_cast<std::byte*>(destination.mutable_data()),
                from,
                to,
                along(axis),
                {}};
    for (py::ssize_t i = 0; i < source.ndim(); ++i) {
        if (i != axis) lines.batch.push_back(along(i));
    }
    if (is_complex) lines.batch.push_back({2, source.itemsize() / 2, destination.itemsize() / 2});
    return lines;
}

}  // namespace assocmem::bindings
