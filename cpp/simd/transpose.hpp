// Transposes squares of lanes, and of bits. Only for kernels/.
#pragma once

#include "simd/vector.hpp"

namespace assocmem {
namespace {

// Swaps the two blocks off the diagonal in each square of 2 * block lanes, and so on down to 1.
template <class T, std::size_t block, std::size_t... lane>
ASSOCMEM_INLINE void swap_blocks(Vector<T> (&x)[lanes<T>], std::index_sequence<lane...> all) {
    ASSOCMEM_UNROLL
    for (std::size_t pair = 0; pair < lanes<T> / 2; ++pair) {
        const std::size_t i = pair / block * 2 * block + pair % block;
        const Vector<T> a = x[i], b = x[i + block];
        x[i] = __builtin_shufflevector(a, b, (lane & block ? lanes<T> + lane - block : lane)...);
        x[i + block] =
            __builtin_shufflevector(a, b, (lane & block ? lanes<T> + lane : lane + block)...);
    }
    if constexpr (block > 1) swap_blocks<T, block / 2>(x, all);
}

template <class T>
ASSOCMEM_INLINE void transpose_square(Vector<T> (&x)[lanes<T>]) {
    swap_blocks<T, lanes<T> / 2>(x, std::make_index_sequence<lanes<T>>{});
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
