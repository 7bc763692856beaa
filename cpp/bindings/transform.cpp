// Each map has two bindings. The `dense` one takes the user's own arguments, so that a short call
// spends no time in Python, and returns None for all but dense floats. The other takes any layout,
// once Python has checked the arguments.
#include <bit>
#include <cmath>

#include "bindings/transform_arrays.hpp"
#include "kernels/paley.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/huge_pages.hpp"
#include "transform/strided.hpp"

namespace assocmem::bindings {
namespace {

// Shorter calls keep the GIL: they end sooner than it changes hands.
constexpr py::ssize_t brief_bytes = 16 << 10;

template <class Call>
void run_for(const py::array& result, const Call& call) {
    if (result.nbytes() > brief_bytes) return without_gil(call);
    const DefaultFloatMode float_mode;
    call();
}

// Runs call(source, destination) on the real numbers of a dense `x`.
template <class Call>
py::object fill_dense(const py::array& x, py::handle out, const Call& call) {
    auto result = as_dense_destination(out, x);
    if (!result) return py::none();
    const char type = x.dtype().char_();
    const void* source = x.data();
    void* destination = result->mutable_data();
    run_for(x, [&] {
        if (type == 'f' || type == 'F') {
            call(static_cast<const float*>(source), static_cast<float*>(destination));
        } else {
            call(static_cast<const double*>(source), static_cast<double*>(destination));
        }
    });
    return *std::move(result);
}

std::optional<py::ssize_t> as_small_int(py::handle object) {
    if (!PyLong_CheckExact(object.ptr())) return {};
    int overflow = 0;
    const long value = PyLong_AsLongAndOverflow(object.ptr(), &overflow);
    return overflow == 0 ? std::optional<py::ssize_t>(value) : std::nullopt;
}

// The shape in real numbers, if `axis` is an axis of `x` that splits into runs of a power of two.
std::optional<AxisShape> shape_along(const py::array& x, py::handle axis, py::handle block) {
    py::ssize_t index = as_small_int(axis).value_or(x.ndim());
    if (index < 0) index += x.ndim();
    if (index < 0 || index >= x.ndim()) return {};
    const auto whole = static_cast<std::size_t>(x.shape()[index]);
    const std::size_t length = block.is_none() ? whole : as_small_int(block).value_or(0);
    if (!std::has_single_bit(length) || length > whole || (whole & (length - 1)) != 0) return {};
    AxisShape shape{whole >> std::countr_zero(length), length, x.dtype().kind() == 'c' ? 2U : 1U};
    for (py::ssize_t i = 0; i < index; ++i) shape.outer *= x.shape()[i];
    for (py::ssize_t i = index + 1; i < x.ndim(); ++i) shape.inner *= x.shape()[i];
    return shape;
}

// 1 / sqrt(length) to the given power: 0, 1 or 2.
double scale_for(std::size_t length, int power) {
    const double inverse = power == 0 ? 1 : 1 / static_cast<double>(length);
    return power == 1 ? std::sqrt(inverse) : inverse;
}

py::object transform_dense(py::handle x, py::handle out, py::handle axis, py::handle block,
                           int power) {
    const auto array = as_dense(x);
    const auto shape = array ? shape_along(*array, axis, block) : std::nullopt;
    if (!shape) return py::none();
    return fill_dense(*array, out, [&]<class T>(const T* source, T* destination) {
        fwht(source, destination, *shape, static_cast<T>(scale_for(shape->length, power)));
    });
}

void transform_strided(const py::array& source, py::array destination, py::ssize_t axis,
                       std::size_t block, const Factor* factor, int power, int ordering) {
    const Lines lines = lines_along(source, destination, axis);
    const std::size_t order = factor != nullptr ? factor->order() : 1;
    if (block % order != 0 || !std::has_single_bit(block / order) ||
        lines.axis.length % block != 0 || ordering < 0 || ordering > (factor != nullptr ? 0 : 2)) {
        throw py::value_error("the length, the block, the factor and the ordering do not match");
    }
    run_for(destination, [&] {
        transform_lines(lines.runs(block),
                        {factor, static_cast<Ordering>(ordering), scale_for(block, power)});
    });
}

py::object rotate_dense(const Rotation& rotation, py::handle x, py::handle out, bool forward) {
    const auto array = as_dense(x);
    const auto dim = static_cast<py::ssize_t>(rotation.dim());
    if (!array || array->ndim() == 0 || array->shape(array->ndim() - 1) != dim ||
        array->dtype().kind() != 'f') {
        return py::none();
    }
    const std::size_t count = array->size() / rotation.block();
    return fill_dense(*array, out, [&](const auto* source, auto* destination) {
        rotation.map_blocks(source, destination, count, forward);
    });
}

void rotate_strided(const Rotation& rotation, const py::array& source, py::array destination,
                    py::ssize_t axis, bool forward) {
    const Lines lines = lines_along(source, destination, axis);
    if (lines.axis.length != rotation.dim() || lines.destination_type == Scalar::int64) {
        throw py::value_error("expected floats, with the rotation's dim along the axis");
    }
    run_for(destination, [&] { rotate_lines(lines, rotation, forward); });
}

}  // namespace

void register_transform(py::module_& module) {
    py::class_<Factor>(module, "HadamardFactor")
        .def(py::init(
            [](const Array<std::int8_t>& signs) { return Factor(view(signs), signs.shape(0)); }))
        .def_property_readonly("order", &Factor::order);
    module.def("is_paley_order",
               [](std::size_t order) { return PaleyMatrix::field_for(order) != 0; });
    module.def("paley_signs", [](std::size_t order) {
        const std::vector<std::int8_t> signs = paley_signs(order);
        return Array<std::int8_t>(std::ssize(signs), signs.data());
    });
    module.def("advise_huge_pages",
               [](py::array dense) { advise_huge_pages(dense.mutable_data(), dense.nbytes()); });
    module.def("check_out", [](const py::array& out, const std::vector<py::ssize_t>& shape,
                               const py::dtype& dtype) { check_out(out, shape, dtype); });
    module.def("transform_dense", &transform_dense);
    module.def("transform_strided", &transform_strided);
    py::class_<Rotation>(module, "Rotation")
        .def(py::init<std::size_t, std::uint64_t, std::size_t>())
        .def_readonly_static("max_dim", &Rotation::max_dim)
        .def_property_readonly("dim", &Rotation::dim)
        .def_property_readonly("seed", &Rotation::seed)
        .def("rotate_dense", &rotate_dense)
        .def("rotate_strided", &rotate_strided);
}

}  // namespace assocmem::bindings
