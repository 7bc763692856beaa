// Random projections of vectors, and Fourier features of them, in float or double.
#pragma once

#include <cstddef>
#include <span>

#include "runtime/input_matrix.hpp"

namespace assocmem {

// The structured projection of rows, scaled or turned into Fourier features.
template <class T>
struct FeatureMap {
    std::span<const T> flips;  // a block for each round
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
