// The stages of the transform. Integers wrap around, and ignore `scale`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/rows.hpp"

namespace assocmem {

template <class T>
struct StageKernels {
    // Transforms rows of at most max_row_bytes, whose items are `inner` elements each, and scales.
    // A row of one item must have an `inner` of 1.
    void (*all_stages)(const Rows<T>& rows, std::size_t inner, T scale, Lookahead& ahead);

    // Cuts each row into 2, 4 or 8 equal parts, transforms across the parts, and scales. Covers
    // the first `width` elements of the parts.
    void (*outer_stages)(const Rows<T>& rows, std::size_t parts, std::size_t width, T scale,
                         Lookahead& ahead);
};

struct TransformKernels : StageKernels<float>, StageKernels<double>, StageKernels<std::uint64_t> {
    static const TransformKernels baseline, avx2, avx512;
};

}  // namespace assocmem
