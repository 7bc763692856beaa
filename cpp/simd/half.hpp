// Between vectors of float and the 16-bit floating-point types. Only for kernels/.
//
// Widening is exact, and narrowing rounds to the nearest number, with ties to even.
#pragma once

#include "simd/half_types.hpp"
#include "simd/vector.hpp"

namespace assocmem {
namespace {

using FloatBits = Vector<std::uint32_t>;
using HalfBits = Vector<std::uint16_t, lanes<float>>;

ASSOCMEM_INLINE HalfBits load_half_bits(const void* source) {
    return load<std::uint16_t, lanes<float>>(static_cast<const std::uint16_t*>(source));
}

ASSOCMEM_INLINE Vector<float> load_widened(const BFloat16* source) {
    const HalfBits half = load_half_bits(source);
#if defined(__AVX512F__)
    const auto words = _mm512_maskz_cvtepu16_epi32(0xffff, reinterpret_cast<__m256i>(half));
    return reinterpret_cast<Vector<float>>(reinterpret_cast<FloatBits>(words) << 16);
#elif defined(__AVX2__)
    // The load fills both halves of the register, which leaves one shuffle within each.
    const FloatBits places =
        from_lanes<std::uint32_t>([](std::size_t lane) { return 0x01008080 + 0x02020000 * lane; });
    const __m256i both = _mm256_broadcastsi128_si256(reinterpret_cast<__m128i>(half));
    return _mm256_castsi256_ps(_mm256_shuffle_epi8(both, reinterpret_cast<__m256i>(places)));
#elif defined(__aarch64__)
    return vreinterpretq_f32_u32(vshll_n_u16(half, 16));
#else
    return reinterpret_cast<Vector<float>>(__builtin_convertvector(half, FloatBits) << 16);
#endif
}

// Leaves the nearest bfloat16 in the upper half of each lane. A NaN must have nothing in its lower
// half, as holds for all that is computed from bfloat16.
ASSOCMEM_INLINE FloatBits rounded_to_upper(Vector<float> x) {
    const auto bits = reinterpret_cast<FloatBits>(x);
    return bits + 0x7fff + (bits >> 16 & 1);
}

ASSOCMEM_INLINE void store_narrowed(BFloat16* destination, Vector<float> x) {
    const FloatBits rounded = rounded_to_upper(x);
#if defined(__AVX512F__)
    const auto upper = from_lanes<std::uint16_t>([](std::size_t lane) { return 2 * lane + 1; });
    const __m512i packed = _mm512_permutexvar_epi16(reinterpret_cast<__m512i>(upper),
                                                    reinterpret_cast<__m512i>(rounded));
    __builtin_memcpy(destination, &packed, sizeof(HalfBits));
#elif defined(__AVX2__)
    const __m256i upper = _mm256_set1_epi64x(0x0f0e0b0a07060302);
    const __m256i packed = _mm256_shuffle_epi8(reinterpret_cast<__m256i>(rounded), upper);
    store(destination, _mm256_castsi256_si128(_mm256_permute4x64_epi64(packed, 0x08)));
#else
    store(destination, __builtin_convertvector(rounded >> 16, HalfBits));
#endif
}

// Twice as many at once, with the even elements in one vector and the odd ones in another. That
// needs no shuffles across the vector, and lets one rounding serve both.
ASSOCMEM_INLINE void load_even_odd(const BFloat16* source, Vector<float>& even,
                                   Vector<float>& odd) {
    const FloatBits pairs = load(reinterpret_cast<const std::uint32_t*>(source));
    even = reinterpret_cast<Vector<float>>(pairs << 16);
    odd = reinterpret_cast<Vector<float>>(pairs & 0xffff0000);
}

ASSOCMEM_INLINE void store_even_odd(BFloat16* destination, Vector<float> even, Vector<float> odd) {
#if defined(__AVX512F__)
    const __m512i a = _mm512_castps_si512(even), b = _mm512_castps_si512(odd);
    const auto swap = reinterpret_cast<__m512i>(from_lanes<std::uint32_t>(
        [](std::size_t lane) { return 0x01000302 + 0x04040404 * (lane % 4); }));
    const __m512i kept = _mm512_mask_shuffle_epi8(b, 0x3333333333333333, a, swap);
    const __m512i lost = _mm512_mask_shuffle_epi8(a, 0xcccccccccccccccc, b, swap);
    // An odd `kept` turns a tie into more than half.
    const __m512i one = _mm512_set1_epi16(1), half = _mm512_set1_epi16(-0x8000);
    const __m512i broken = _mm512_ternarylogic_epi32(lost, kept, one, 0xf8);
    store(destination,
          _mm512_mask_add_epi16(kept, _mm512_cmpgt_epu16_mask(broken, half), kept, one));
#else
    store(destination, rounded_to_upper(even) >> 16 | (rounded_to_upper(odd) & 0xffff0000));
#endif
}

ASSOCMEM_INLINE Vector<float> load_widened(const Float16* source) {
    const HalfBits half = load_half_bits(source);
#if defined(__AVX512F__)
    return _mm512_maskz_cvtph_ps(0xffff, reinterpret_cast<__m256i>(half));
#elif defined(__AVX2__)
    return _mm256_cvtph_ps(reinterpret_cast<__m128i>(half));
#elif defined(__aarch64__)
    return vcvt_f32_f16(vreinterpret_f16_u16(half));
#else
    const FloatBits bits = __builtin_convertvector(half, FloatBits);
    const auto magnitude = reinterpret_cast<Vector<std::int32_t>>(bits & 0x7fff);
    constexpr std::int32_t rebias = (127 - 15) << 23;
    const auto normal = (magnitude << 13) + rebias + ((magnitude >= 0x7c00) & rebias);
    const auto subnormal = __builtin_convertvector(magnitude, Vector<float>) * 0x1p-24F;
    const auto wide = magnitude < 0x400 ? reinterpret_cast<decltype(+normal)>(subnormal) : normal;
    return reinterpret_cast<Vector<float>>(reinterpret_cast<FloatBits>(wide) | (bits >> 15) << 31);
#endif
}

ASSOCMEM_INLINE void store_narrowed(Float16* destination, Vector<float> x) {
#if defined(__AVX512F__)
    store(destination, _mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__AVX2__)
    store(destination, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__aarch64__)
    store(destination, vcvt_f16_f32(x));
#else
    using Ints = Vector<std::int32_t>;
    const Ints bits = reinterpret_cast<Ints>(x), magnitude = bits & 0x7fffffff;
    const Ints normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    // The last place of 0.5 is that of the subnormals, so the addition rounds them.
    const Ints subnormal =
        reinterpret_cast<Ints>(reinterpret_cast<Vector<float>>(magnitude) + 0.5F) - 0x3f000000;
    const Ints special = 0x7c00 | ((magnitude > 0x7f800000) & 0x200);
    const Ints finite = magnitude < 0x38800000 ? subnormal : normal;
    const Ints half = (magnitude < 0x47800000 ? finite : special) | (bits >> 16 & 0x8000);
    store(destination, __builtin_convertvector(half, HalfBits));
#endif
}

}  // namespace
}  // namespace assocmem
