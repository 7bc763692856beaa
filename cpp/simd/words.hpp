// 64-bit lanes for hashing. Only for kernels/.
#pragma once

#include "simd/vector.hpp"

namespace assocmem {
namespace {

// NEON and SSE2 cannot multiply such lanes, and two of them at a time would not repay the
// emulation. There the scalar multiplier is the fastest one.
#if defined(__AVX2__)
using HashWords = Vector<std::uint64_t>;
#else
using HashWords = std::uint64_t;
#endif

constexpr std::size_t hash_lanes = sizeof(HashWords) / 8;

template <class Words = HashWords>
ASSOCMEM_INLINE Words load_words(const void* source) {
    Words words;
    __builtin_memcpy(&words, source, sizeof words);
    return words;
}

// The unaligned words at so many bytes from `base`. Separate loads beat the gather instructions.
template <class Words>
ASSOCMEM_INLINE Words gather_words(const void* base, const std::uint64_t* offsets) {
    const auto word = [=](std::size_t lane) ASSOCMEM_INLINE_LAMBDA {
        return load_words<std::uint64_t>(static_cast<const char*>(base) + offsets[lane]);
    };
    if constexpr (sizeof(Words) == sizeof(std::uint64_t)) {
        return word(0);
    } else {
        return from_lanes<std::uint64_t>(word);
    }
}

ASSOCMEM_INLINE bool all_zero(Vector<std::uint64_t> words) {
#if defined(__AVX512F__)
    const auto x = reinterpret_cast<__m512i>(words);
    return _mm512_test_epi64_mask(x, x) == 0;
#elif defined(__AVX2__)
    const auto x = reinterpret_cast<__m256i>(words);
    return _mm256_testz_si256(x, x) != 0;
#else
    return (words[0] | words[1]) == 0;
#endif
}

// Calls body(i, HashWords{}) for whole vectors of [0, count), and body(i, std::uint64_t{}) after.
template <class Body>
ASSOCMEM_INLINE void for_each_words(std::size_t count, const Body& body) {
    std::size_t i = 0;
    for (; i + hash_lanes <= count; i += hash_lanes) body(i, HashWords{});
    if constexpr (hash_lanes > 1) {
        for (; i < count; ++i) body(i, std::uint64_t{});
    }
}

}  // namespace
}  // namespace assocmem
