// Random projections of vectors, and Fourier features of them, in float or double.
#pragma once

#include <cstddef>
#include <span>

#include "runtime/input_matrix.hpp"

namespace assocmem {

// A row is padded to a block. Each round multiplies it by a block of `flips` and transforms it.
// The last rounds each yield a block of projections, and those before them only mix.
template <class T>
struct FeatureMap {
    std::span<const T> flips;
    std::size_t block;  // a power of two, at least 64
    std::size_t components;
    T amplitude;

    // Without these the components are amplitude * projection. With them, one for each projection
    // of the rounds that are read, they are the cosines and then the sines of the angles
    // 2 pi (projection * frequency + phase), times the amplitude.
    std::span<const T> frequencies, phases;

    // Writes `components` numbers for each row. Returns false if a projection is not finite.
    bool apply(const InputMatrix& rows, T* out) const;
};

}  // namespace assocmem
