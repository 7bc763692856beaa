// Transposes squares of lanes, and of bits. Only for kernels/.
#pragma once

#include "simd/vector.hpp"

namespace assocmem {
namespace {

// A square is transposed by perfect shuffles: of the lanes within each 16-byte cell, and then of
// the cells. Every target has one instruction for each of these.
template <class T>
constexpr std::size_t cell_lanes = 16 / sizeof(T);

// Alternates the lanes of a and b from the lower or upper half of each cell.
template <class T, bool upper, std::size_t... lane>
ASSOCMEM_INLINE Vector<T> zip_lanes(Vector<T> a, Vector<T> b,
                                    std::index_sequence<lane...> /*all*/) {
    constexpr std::size_t n = cell_lanes<T>;
    return __builtin_shufflevector(
        a, b, (lane % 2 * lanes<T> + lane / n * n + (upper * n + lane % n) / 2)...);
}

// The even or odd cells of a, and then those of b.
template <class T, bool odd, std::size_t... lane>
ASSOCMEM_INLINE Vector<T> unzip_cells(Vector<T> a, Vector<T> b,
                                      std::index_sequence<lane...> /*all*/) {
    constexpr std::size_t n = cell_lanes<T>;
    return __builtin_shufflevector(a, b, ((lane / n * 2 + odd) * n + lane % n)...);
}

template <class T>
ASSOCMEM_INLINE void transpose_square(Vector<T> (&x)[lanes<T>]) {
    constexpr std::size_t n = cell_lanes<T>, half = lanes<T> / 2;
    constexpr std::make_index_sequence<lanes<T>> all;
    unrolled<__builtin_ctz(lanes<T>)>([&](auto level) ASSOCMEM_INLINE_LAMBDA {
        Vector<T> y[lanes<T>];
        ASSOCMEM_UNROLL
        for (std::size_t pair = 0; pair < half; ++pair) {
            if constexpr (std::size_t{1} << level < n) {
                const std::size_t i = pair / (n / 2) * n + pair % (n / 2);
                y[2 * pair] = zip_lanes<T, false>(x[i], x[i + n / 2], all);
                y[2 * pair + 1] = zip_lanes<T, true>(x[i], x[i + n / 2], all);
            } else {
                const std::size_t i = pair / n * 2 * n + pair % n;
                y[pair] = unzip_cells<T, false>(x[i], x[i + n], all);
                y[half + pair] = unzip_cells<T, true>(x[i], x[i + n], all);
            }
        }
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < lanes<T>; ++i) x[i] = y[i];
    });
}

// Transposes each square of `side` x `side` bits: in every run of `side` bits of a lane, bit j of
// x[i] becomes bit i of x[j].
template <class Word, std::size_t side, class Words>
ASSOCMEM_INLINE void transpose_bit_squares(Words (&x)[side]) {
    unrolled<__builtin_ctz(side)>([&](auto level) ASSOCMEM_INLINE_LAMBDA {
        constexpr std::size_t half = side / 2 >> level;
        constexpr Word low = ~Word{0} / ((Word{1} << half) + 1);
        for (std::size_t pair = 0; pair < side / 2; ++pair) {
            const std::size_t i = pair / half * 2 * half + pair % half;
            const Words swapped = (x[i] >> half ^ x[i + half]) & low;
            x[i] ^= swapped << half;
            x[i + half] ^= swapped;
        }
    });
}

}  // namespace
}  // namespace assocmem
