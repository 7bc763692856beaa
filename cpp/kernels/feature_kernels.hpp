// Kernels of the random features. A block's length is a power of two, at least 64.
#pragma once

#include <cstddef>

namespace assocmem {

template <class T>
struct FeatureSteps {
    // Multiplies each of `count` blocks by `flips`, and transforms it in place. The hashes share
    // this, so its results must never change.
    void (*rotate)(T* blocks, std::size_t count, std::size_t length, const T* flips);

    // Writes amplitude * cos and sin of 2 pi (x * frequency + phase) for the first `count` entries
    // x of a block. The inputs are read in whole vectors. `sines` may be null.
    void (*sincos)(const T* block, const T* frequencies, const T* phases, std::size_t count,
                   T amplitude, T* cosines, T* sines);
};

struct FeatureKernels : FeatureSteps<float>, FeatureSteps<double> {
    static const FeatureKernels baseline, avx2, avx512;
};

}  // namespace assocmem
