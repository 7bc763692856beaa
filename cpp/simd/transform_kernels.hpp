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

// A position ahead of the work, from which kernels prefetch as they compute. It moves at an even
// pace through all passes, so that memory is busy also while they run in the cache.
struct Lookahead {
    static constexpr std::uint64_t unit = std::uint64_t{1} << 20;

    std::uintptr_t origin = 0;
    std::uintptr_t to_destination = 0;  // The distance from the source; 0 in place.
    // In bytes / unit: how far to move for each byte of a pass (0 is off), and how far it has come.
    std::uint64_t pace = 0, moved = 0;

    // For work that goes `passes` >= 2 times over its data. A whole transform counts as two.
    static Lookahead paced(const void* source, const void* destination, std::size_t lead,
                           std::size_t passes) {
        const auto from = reinterpret_cast<std::uintptr_t>(source);
        return {from + lead, reinterpret_cast<std::uintptr_t>(destination) - from, unit / passes};
    }
};

template <class T>
struct StageKernels {
    // Transforms rows of at most block_bytes whose items are `inner` elements each, and scales.
    void (*blocks)(const Rows<T>& rows, std::size_t inner, T scale, Lookahead& ahead);

    // Cuts each row into 2, 4 or 8 equal parts, transforms across the parts, and scales. Covers
    // the first `width` elements of the parts.
    void (*across)(const Rows<T>& rows, std::size_t parts, std::size_t width, T scale,
                   Lookahead& ahead);
};

template <class T>
struct DiagonalKernels {
    // Each works on the first `length` elements of every row.
    using Step = void (*)(const Rows<T>& rows, std::size_t length, const T* diagonal,
                          Lookahead& ahead);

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
