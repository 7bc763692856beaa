// Turns rows into columns.
#pragma once

#include <cstddef>

namespace assocmem {

template <class T>
struct Transposer {
    // The side of the squares that it moves at once, which is the length of a vector.
    std::size_t side;

    // Writes the columns of `source` as the rows of `destination`. Strides are in elements.
    void (*transpose)(const T* source, std::size_t source_stride, std::size_t rows,
                      std::size_t columns, T* destination, std::size_t destination_stride);
};

struct TransposeKernels : Transposer<float>, Transposer<double> {
    static const TransposeKernels baseline, avx2, avx512;
};

}  // namespace assocmem
