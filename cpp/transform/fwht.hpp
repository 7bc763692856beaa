// The Walsh-Hadamard transform along one axis of a dense array.
#pragma once

#include <cstddef>

namespace assocmem {

// A C-ordered array seen from one axis, whose `length` is a power of two. A batch of contiguous
// rows is {count, length}. Complex numbers are pairs of reals, which doubles `inner`.
struct AxisShape {
    std::size_t outer, length, inner = 1;
};

// Writes the transform in natural order, times `scale`. The destination is the source or does not
// overlap it. T is float, double or std::uint64_t; integers wrap around, and ignore `scale`.
template <class T>
void fwht(const T* source, T* destination, const AxisShape& shape, T scale = 1);

// The same for `count` rows of Float16 or BFloat16, with a length from min_half_row to
// max_half_row.
template <class Half>
void fwht_half(const Half* source, Half* destination, std::size_t count, std::size_t length,
               float scale);

}  // namespace assocmem
