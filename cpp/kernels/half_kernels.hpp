// The transform of float16 and bfloat16, which is computed in float and rounded once.
#pragma once

#include <cstddef>

#include "kernels/rows.hpp"
#include "simd/half_types.hpp"

namespace assocmem {

// The shortest and the longest row that HalfSteps::transform takes.
inline constexpr std::size_t min_half_row = 16, max_half_row = max_row_bytes / sizeof(float);

template <class Half>
struct HalfSteps {
    void (*widen)(const Half* source, std::size_t count, float* destination);
    // The destination may start where the source does.
    void (*narrow)(const float* source, std::size_t count, Half* destination);

    // Widens, transforms, scales and narrows each row, in registers if it fits there.
    void (*transform)(const Rows<Half>& rows, float scale, Lookahead& ahead);
};

struct HalfKernels : HalfSteps<Float16>, HalfSteps<BFloat16> {
    static const HalfKernels baseline, avx2, avx512;
};

}  // namespace assocmem
