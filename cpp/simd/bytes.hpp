// Vectors of bytes: table lookups, packed bits and integer dot products. Only for kernels/.
#pragma once

#include "simd/masks.hpp"

namespace assocmem {
namespace {

using Bytes = Vector<std::uint8_t>;
using SignedBytes = Vector<std::int8_t>;
using Ints = Vector<std::int32_t>;

// One bit for each byte of a vector.
using ByteBits =
    std::conditional_t<vector_bytes == 64, std::uint64_t,
                       std::conditional_t<vector_bytes == 32, std::uint32_t, std::uint16_t>>;

#if defined(__AVX512BW__)
using Register = __m512i;
#elif defined(__AVX2__)
using Register = __m256i;
#elif defined(__SSE2__)
using Register = __m128i;
#elif defined(__aarch64__)
using Register = uint8x16_t;
#else
using Register = Bytes;
#endif

template <class V>
ASSOCMEM_INLINE Register raw(V x) {
    return reinterpret_cast<Register>(x);
}

// Each byte takes the entry of a table of 16 that its `index`, which is below 16, names.
ASSOCMEM_INLINE Bytes look_up(const std::uint8_t* table, Bytes index) {
#if defined(__AVX512BW__)
    const __m512i entries = _mm512_maskz_broadcast_i32x4(0xffff, load_word<__m128i>(table));
    return reinterpret_cast<Bytes>(_mm512_shuffle_epi8(entries, raw(index)));
#elif defined(__AVX2__)
    const __m256i entries = _mm256_broadcastsi128_si256(load_word<__m128i>(table));
    return reinterpret_cast<Bytes>(_mm256_shuffle_epi8(entries, raw(index)));
#elif defined(__aarch64__)
    return reinterpret_cast<Bytes>(vqtbl1q_u8(vld1q_u8(table), raw(index)));
#else
    return from_lanes<std::uint8_t>([&](std::size_t lane) { return table[index[lane]]; });
#endif
}

// Adds y[i] to x[i] where bit i is set.
ASSOCMEM_INLINE Bytes add_where(Bytes x, ByteBits bits, Bytes y) {
#if defined(__AVX512BW__)
    return reinterpret_cast<Bytes>(_mm512_mask_add_epi8(raw(x), bits, raw(x), raw(y)));
#else
    const Bytes bit = from_lanes<std::uint8_t>([](std::size_t lane) { return 1 << lane % 8; });
#if defined(__AVX2__)
    const Bytes places = from_lanes<std::uint8_t>([](std::size_t lane) { return lane / 8; });
    const auto spread =
        reinterpret_cast<Bytes>(_mm256_shuffle_epi8(raw(broadcast(bits)), raw(places)));
#else
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    const auto spread = reinterpret_cast<Bytes>(
        Vector<std::uint64_t>{(bits & 0xffU) * each_byte, (bits >> 8U) * each_byte});
#endif
    return x + (reinterpret_cast<Bytes>((spread & bit) == bit) & y);
#endif
}

// Bit i of the result is bit `place` of x[i].
ASSOCMEM_INLINE ByteBits bit_plane(Bytes x, std::size_t place) {
#if defined(__x86_64__)
    const Register on_top = raw(reinterpret_cast<Vector<std::uint16_t>>(x) << (7 - place));
#endif
#if defined(__AVX512BW__)
    return _mm512_movepi8_mask(on_top);
#elif defined(__AVX2__)
    return static_cast<ByteBits>(_mm256_movemask_epi8(on_top));
#elif defined(__x86_64__)
    return static_cast<ByteBits>(_mm_movemask_epi8(on_top));
#else
    // The product gathers the lowest bits of eight bytes in its top byte.
    const auto lowest = (reinterpret_cast<Vector<std::uint64_t>>(x) >> place) & 0x0101010101010101;
    constexpr std::uint64_t gather = 0x0102040810204080;
    return static_cast<ByteBits>((lowest[0] * gather >> 56) | (lowest[1] * gather >> 56) << 8);
#endif
}

ASSOCMEM_INLINE bool all_signs_set(Ints x) {
#if defined(__AVX512BW__)
    return _mm512_movepi32_mask(raw(x)) == 0xffff;
#elif defined(__AVX2__)
    return _mm256_movemask_ps(_mm256_castsi256_ps(raw(x))) == 0xff;
#elif defined(__SSE2__)
    return _mm_movemask_ps(_mm_castsi128_ps(raw(x))) == 0xf;
#elif defined(__aarch64__)
    return vmaxvq_s32(vreinterpretq_s32_u8(raw(x))) < 0;
#else
    return (x[0] & x[1] & x[2] & x[3]) < 0;
#endif
}

// Adds the products x[i] * y[i] to the lanes of `sums`, in an order that depends on the target.
ASSOCMEM_INLINE Ints add_products(Ints sums, SignedBytes x, const std::int16_t* y) {
    [[maybe_unused]] const Register first = raw(load(y)),
                                    second = raw(load(y + lanes<std::int16_t>));
#if defined(__AVX512BW__)
    const __m512i low = _mm512_cvtepi8_epi16(_mm512_maskz_extracti64x4_epi64(0xff, raw(x), 0)),
                  high = _mm512_cvtepi8_epi16(_mm512_maskz_extracti64x4_epi64(0xff, raw(x), 1));
    return sums + (reinterpret_cast<Ints>(_mm512_madd_epi16(low, first)) +
                   reinterpret_cast<Ints>(_mm512_madd_epi16(high, second)));
#elif defined(__AVX2__)
    const __m256i low = _mm256_cvtepi8_epi16(_mm256_castsi256_si128(raw(x))),
                  high = _mm256_cvtepi8_epi16(_mm256_extracti128_si256(raw(x), 1));
    return sums + (reinterpret_cast<Ints>(_mm256_madd_epi16(low, first)) +
                   reinterpret_cast<Ints>(_mm256_madd_epi16(high, second)));
#elif defined(__SSE2__)
    const __m128i low = _mm_unpacklo_epi8(raw(x), raw(x < 0)),
                  high = _mm_unpackhi_epi8(raw(x), raw(x < 0));
    return sums + (reinterpret_cast<Ints>(_mm_madd_epi16(low, first)) +
                   reinterpret_cast<Ints>(_mm_madd_epi16(high, second)));
#elif defined(__aarch64__)
    const auto bytes = reinterpret_cast<int8x16_t>(x);
    const int16x8_t low = vmovl_s8(vget_low_s8(bytes)), high = vmovl_high_s8(bytes),
                    a = vreinterpretq_s16_u8(first), b = vreinterpretq_s16_u8(second);
    const int32x4_t left = vmlal_high_s16(vmull_s16(vget_low_s16(low), vget_low_s16(a)), low, a),
                    right = vmlal_high_s16(vmull_s16(vget_low_s16(high), vget_low_s16(b)), high, b);
    return sums + reinterpret_cast<Ints>(vaddq_s32(left, right));
#else
    for (std::size_t lane = 0; lane < vector_bytes; ++lane) sums[lane / 4] += x[lane] * y[lane];
    return sums;
#endif
}

// Within each 16 bytes, alternates the items of type T from the lower or upper halves of a and b.
template <class T, std::size_t half, class V>
ASSOCMEM_INLINE V interleave(V a, V b) {
    constexpr std::size_t run = 16 / sizeof(T);
    return [&]<std::size_t... lane>(std::index_sequence<lane...>) ASSOCMEM_INLINE_LAMBDA {
        return reinterpret_cast<V>(__builtin_shufflevector(
            reinterpret_cast<Vector<T>>(a), reinterpret_cast<Vector<T>>(b),
            (lane / run * run + half * run / 2 + lane % run / 2 + lane % 2 * lanes<T>)...));
    }(std::make_index_sequence<lanes<T>>{});
}

}  // namespace
}  // namespace assocmem
