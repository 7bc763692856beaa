// Kernels on blocks of random projections. A block's length is a power of two, at least 64.
#pragma once

#include <cstddef>
#include <cstdint>

namespace assocmem {

struct ProjectionKernels {
    // The sum of squares of a block, to rounding.
    float (*energy)(const float* block, std::size_t length);

    // Packs x >= 0 for the first 64 * words entries of each block, in codes `stride` words apart.
    void (*signs)(const float* blocks, std::size_t count, std::size_t length, std::size_t words,
                  std::uint64_t* codes, std::size_t stride);

    // Lists the places below `count` in a block where |x| >= least, and returns how many there
    // are. `places` needs room for one more than the block's length.
    std::size_t (*find_large)(const float* block, std::size_t count, float least,
                              std::uint32_t* places);

    static const ProjectionKernels baseline, avx2, avx512;
};

}  // namespace assocmem
