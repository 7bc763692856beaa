// Between vectors and packed bits. Only for kernels/.
#pragma once

#include "simd/vector.hpp"

namespace assocmem {
namespace {

template <class Word>
ASSOCMEM_INLINE Word load_word(const void* source) {
    Word word;
    __builtin_memcpy(&word, source, sizeof word);
    return word;
}

// Bit i tells whether a[i] >= b[i].
ASSOCMEM_INLINE std::uint64_t at_least_bits(Vector<float> a, Vector<float> b) {
#if defined(__AVX512F__)
    return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ);
#elif defined(__AVX__) && ASSOCMEM_VECTOR_BYTES == 32
    return static_cast<unsigned>(_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GE_OQ)));
#elif defined(__SSE2__) && ASSOCMEM_VECTOR_BYTES == 16
    return static_cast<unsigned>(_mm_movemask_ps(_mm_cmpge_ps(a, b)));
#else
    const auto flags =
        (a >= b) & from_lanes<std::int32_t>([](std::size_t lane) { return 1 << lane; });
    std::int32_t bits = 0;
    unrolled<lanes<float>>([&](auto lane) ASSOCMEM_INLINE_LAMBDA { bits += flags[lane()]; });
    return static_cast<unsigned>(bits);
#endif
}

// Negates lane i if bit (first + i) / repeat of `bits` is set. Reads whole 32-bit words.
template <class T, std::size_t first, std::size_t repeat>
ASSOCMEM_INLINE Vector<T> negate_by_bits(const std::uint8_t* bits, Vector<T> x) {
    using Words = Vector<std::uint32_t>;
    const Words word = broadcast(load_word<std::uint32_t>(bits + first / repeat / 32 * 4));
    const Words places = from_lanes<std::uint32_t>(
        [](std::size_t lane) { return (first + lane * 4 / sizeof(T)) / repeat % 32; });
#if defined(__SSE2__) && !defined(__AVX2__)
    const auto on_top = reinterpret_cast<Words>((~word & 1U << places) == 0);  // no shift by lane
#else
    const Words on_top = word << (31 - places);
#endif
    const auto sign_bits = reinterpret_cast<Words>(-Vector<T>{});
    return reinterpret_cast<Vector<T>>((on_top & sign_bits) ^ reinterpret_cast<Words>(x));
}

// Adds three bits in each position: the low bit stays in `sum` and the carry is returned.
ASSOCMEM_INLINE Vector<std::uint32_t> carry_save(Vector<std::uint32_t>& sum,
                                                 Vector<std::uint32_t> a, Vector<std::uint32_t> b) {
#if defined(__AVX512F__)
    const auto x = reinterpret_cast<__m512i>(a), y = reinterpret_cast<__m512i>(b);
    const __m512i low = _mm512_ternarylogic_epi32(reinterpret_cast<__m512i>(sum), x, y, 0x96);
    sum = reinterpret_cast<Vector<std::uint32_t>>(low);
    return reinterpret_cast<Vector<std::uint32_t>>(_mm512_ternarylogic_epi32(x, y, low, 0xd4));
#else
    const auto differ = a ^ b, carry = (a & b) | (differ & sum);
    sum ^= differ;
    return carry;
#endif
}

}  // namespace
}  // namespace assocmem
