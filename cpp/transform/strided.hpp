// The transform and the rotation of arrays of any type and layout. The bits of a result do not
// depend on the layout.
#pragma once

#include "transform/factor.hpp"
#include "transform/lines.hpp"
#include "transform/ordering.hpp"
#include "transform/rotation.hpp"

namespace assocmem {

struct TransformOptions {
    const Factor* factor = nullptr;
    Ordering ordering = Ordering::natural;  // any other needs a power of two
    double scale = 1;                       // an int64 destination ignores it
};

// The length of the lines is a power of two, times the order of any factor.
void transform_lines(const Lines& lines, const TransformOptions& options);

// The length of the lines is the rotation's `dim`, and the destination holds floats.
void rotate_lines(const Lines& lines, const Rotation& rotation, bool forward);

}  // namespace assocmem
