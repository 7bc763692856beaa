// Views of a source and a destination, for the transform and the rotation.
#pragma once

#include <optional>

#include "bindings/support.hpp"
#include "transform/lines.hpp"

namespace assocmem::bindings {

// Throws unless `out` can take a result of this shape and type, in either byte order.
void check_out(const py::array& out, std::span<const py::ssize_t> shape, const py::dtype& dtype);

// `object`, if it is a plain array of float32, float64 or their complex types that is C-ordered,
// aligned and in native byte order.
std::optional<py::array> as_dense(py::handle object);

// A new array like the dense `x` for None. Otherwise `out`, if it is dense too, and is `x` or does
// not overlap it.
std::optional<py::array> as_dense_destination(py::handle out, const py::array& x);

// Complex numbers count as pairs of reals. Throws unless the arrays are as Lines wants them, but
// does not look for overlap.
Lines lines_along(const py::array& source, py::array& destination, py::ssize_t axis);

}  // namespace assocmem::bindings
