// The whole rotation of vectors that fit the registers, one vector to each lane.
#pragma once

#include <cstddef>

#include "kernels/rows.hpp"

namespace assocmem {

inline constexpr std::size_t rotation_rounds = 3;
// Each step's signs start at a multiple of this in the table.
inline constexpr std::size_t signs_per_draw = 64;

template <class T>
struct SmallRotations {
    std::size_t max_dim;

    // Takes `count` interleaved rows of `dim` >= 2 vectors through all steps, in place.
    void (*rotate)(T* rows, std::size_t count, std::size_t dim, const T* signs, bool forward,
                   Lookahead& ahead);
};

struct SmallRotationKernels : SmallRotations<float>, SmallRotations<double> {
    static const SmallRotationKernels baseline, avx2, avx512;
};

}  // namespace assocmem
