// Dot products between rows of +-1 that are packed as bits.
#pragma once

#include "kernels/bit_rows.hpp"

namespace assocmem {

struct OverlapKernels {
    // out[i * stride + j] = size - 2 * (the number of bits in which a[i] and b[j] differ).
    // Both have the same number of words, and equal bits past the first `size` < 2^31.
    void (*overlaps)(const BitRows& a, const BitRows& b, std::size_t size, std::int32_t* out,
                     std::size_t stride);

    // Writes each of the 64 * words columns as a row of bits, `stride` words after the one before,
    // and clears the bits that fill its last word.
    void (*transpose)(const BitRows& rows, std::uint64_t* out, std::size_t stride);

    static const OverlapKernels baseline, avx2, avx512;
};

}  // namespace assocmem
