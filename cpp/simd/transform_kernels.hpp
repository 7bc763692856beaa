// The kernels of the transform and the rotation. In all of them the destination may be the source.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace assocmem {

// The longest row that a kernel transforms whole. It fits the first-level cache with a copy.
inline constexpr std::size_t block_bytes = std::size_t{16} << 10;

// `count` rows that start `stride` elements apart, in both arrays.
template <class T>
struct Rows {
    const T* source;
    T* destination;
    std::size_t count, stride;
};

template <class T>
struct StageKernels {
    // In each row, runs the stages of strides `first`, 2 * `first`, ... below the row's stride,
    // and scales. Rows take at most block_bytes, and `first` is a power of two.
    void (*blocks)(const Rows<T>& rows, std::size_t first, T scale);

    // Cuts each row into `radix` <= 16 equal parts, transforms across the parts, and scales.
    // Covers the first `width` elements of the parts.
    void (*across)(const Rows<T>& rows, std::size_t radix, std::size_t width, T scale);
};

template <class T>
struct DiagonalKernels {
    // Each works on the first `length` elements of every row.
    using Step = void (*)(const Rows<T>& rows, std::size_t length, const T* diagonal);

    Step multiply;
    // H D and D H, for a power of two of at most block_bytes.
    Step multiply_then_transform, transform_then_multiply;
    // With a from the first length / 2 elements and b from the last, replaces (a, b) by
    // (|d| a + d b, |d| a - d b), or applies the transpose of that map.
    Step cross, uncross;
};

struct TransformKernels {
    StageKernels<float> float_stages;
    StageKernels<double> double_stages;
    StageKernels<std::uint64_t> integer_stages;
    DiagonalKernels<float> float_diagonals;
    DiagonalKernels<double> double_diagonals;

    template <class T>
    const StageKernels<T>& stages() const {
        if constexpr (std::is_same_v<T, float>) return float_stages;
        if constexpr (std::is_same_v<T, double>) return double_stages;
        if constexpr (std::is_same_v<T, std::uint64_t>) return integer_stages;
    }

    template <class T>
    const DiagonalKernels<T>& diagonals() const {
        if constexpr (std::is_same_v<T, float>) return float_diagonals;
        if constexpr (std::is_same_v<T, double>) return double_diagonals;
    }

    static const TransformKernels baseline, avx2, avx512;
};

}  // namespace assocmem
