#pragma once

#include <cstddef>

namespace assocmem {

// The columns [begin, end) of row-major matrices that are `width` wide. `{width}` is all of them.
struct ColumnRange {
    std::size_t width, begin = 0, end = width;
};

}  // namespace assocmem
