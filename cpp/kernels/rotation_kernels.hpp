// The steps of the rotation. Each works on the first `length` elements of every row.
#pragma once

#include <cstddef>

#include "kernels/rows.hpp"

namespace assocmem {

template <class T>
struct StepKernels {
    struct Direction {
        // H D, for a power of two of at most max_row_bytes.
        void (*transform)(const Rows<T>& rows, std::size_t length, const T* diagonal,
                          Lookahead& ahead);

        // With a from the first length / 2 elements and b from the last, replaces (a, b) by
        // (|d| a + d b, |d| a - d b). All d have the same magnitude.
        void (*cross)(const Rows<T>& rows, std::size_t length, const T* diagonal);
    };

    // The backward steps are the transposes of the forward ones.
    struct Layout {
        Direction forward, backward;
    };

    // D, the product with a diagonal.
    void (*multiply)(const Rows<T>& rows, std::size_t length, const T* diagonal);
    // In an interleaved row each element is an aligned vector, whose lanes are different rows.
    // Those rows must be too long for SmallRotations.
    Layout plain, interleaved;
};

struct RotationKernels : StepKernels<float>, StepKernels<double> {
    static const RotationKernels baseline, avx2, avx512;
};

}  // namespace assocmem
