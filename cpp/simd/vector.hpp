// Vectors of the target's width, and the few intrinsics that pay. Only for sources in kernels/.
//
// Those sources are compiled once per target, and each exports one constant table. All else has
// internal linkage and uses no function of the standard library: the linker keeps one copy of an
// inline function, and might hand the AVX-512 copy to a baseline caller.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define ASSOCMEM_INLINE inline __attribute__((always_inline))
#define ASSOCMEM_INLINE_LAMBDA __attribute__((always_inline))
// For short loops of constant length. It compiles much faster than `unrolled`, except under the
// sanitizers, whose checks it would multiply.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define ASSOCMEM_UNROLL _Pragma("GCC unroll 1")
#else
#define ASSOCMEM_UNROLL _Pragma("GCC unroll 16")
#endif

namespace assocmem {
namespace {

constexpr std::size_t vector_bytes = ASSOCMEM_VECTOR_BYTES;

template <class T>
constexpr std::size_t lanes = vector_bytes / sizeof(T);

template <class T, std::size_t count>
struct VectorOf {
    using Type [[gnu::vector_size(count * sizeof(T))]] = T;
};

template <class T, std::size_t count = lanes<T>>
using Vector = typename VectorOf<T, count>::Type;

// The unsigned integer as wide as T.
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

constexpr std::size_t smaller(std::size_t a, std::size_t b) { return a < b ? a : b; }

// Calls body(0), ..., body(count - 1) with compile-time indices, so that arrays stay in registers.
template <std::size_t count, class Body>
ASSOCMEM_INLINE void unrolled(const Body& body) {
    [&]<std::size_t... index>(std::index_sequence<index...>) ASSOCMEM_INLINE_LAMBDA {
        (body(std::integral_constant<std::size_t, index>{}), ...);
    }(std::make_index_sequence<count>{});
}

// The vector whose lane i holds lane_value(i).
template <class T, std::size_t count = lanes<T>, class LaneValue>
ASSOCMEM_INLINE Vector<T, count> from_lanes(const LaneValue& lane_value) {
    return [&]<std::size_t... lane>(std::index_sequence<lane...>) ASSOCMEM_INLINE_LAMBDA {
        return Vector<T, count>{static_cast<T>(lane_value(lane))...};
    }(std::make_index_sequence<count>{});
}

template <class T, std::size_t count = lanes<T>>
ASSOCMEM_INLINE Vector<T, count> broadcast(T value) {
    return value - Vector<T, count>{};
}

template <class T, std::size_t count = lanes<T>>
ASSOCMEM_INLINE Vector<T, count> load(const T* source) {
    Vector<T, count> vector;
    __builtin_memcpy(&vector, source, sizeof vector);
    return vector;
}

template <class T, class V>
ASSOCMEM_INLINE void store(T* destination, V vector) {
    __builtin_memcpy(destination, &vector, sizeof vector);
}

// Keeps gcc from loading a vector again for each instruction that uses it. That pays only on AVX2.
template <class V>
ASSOCMEM_INLINE V in_register(V vector) {
#if defined(__AVX2__) && !defined(__AVX512F__)
    __asm__("" : "+v"(vector));
#endif
    return vector;
}

// The first `count` lanes from memory, and zeros. Nothing beyond them is touched.
template <class T, std::size_t width = lanes<T>>
ASSOCMEM_INLINE Vector<T, width> load_part(const T* source, std::size_t count) {
    using V [[maybe_unused]] = Vector<T, width>;
#if defined(__AVX512F__)
    const auto mask = static_cast<__mmask16>((1U << (count * sizeof(T) / 4)) - 1);
    if constexpr (sizeof(V) == 64)
        return reinterpret_cast<V>(_mm512_maskz_loadu_epi32(mask, source));
    if constexpr (sizeof(V) == 32)
        return reinterpret_cast<V>(_mm256_maskz_loadu_epi32(mask, source));
    if constexpr (sizeof(V) == 16) return reinterpret_cast<V>(_mm_maskz_loadu_epi32(mask, source));
#elif defined(__AVX2__)
    if constexpr (sizeof(V) == 32) {
        const auto mask =
            from_lanes<T>([](std::size_t lane) { return lane; }) < static_cast<T>(count);
        return reinterpret_cast<V>(_mm256_maskload_epi32(reinterpret_cast<const int*>(source),
                                                         reinterpret_cast<__m256i>(mask)));
    }
#endif
    return from_lanes<T, width>(
        [&](std::size_t lane) { return lane < count ? source[lane] : T{}; });
}

template <class T, class V>
ASSOCMEM_INLINE void store_part(T* destination, std::size_t count, V x) {
#if defined(__AVX512F__)
    const auto mask = static_cast<__mmask16>((1U << (count * sizeof(T) / 4)) - 1);
    if constexpr (sizeof x == 64)
        return _mm512_mask_storeu_epi32(destination, mask, reinterpret_cast<__m512i>(x));
    if constexpr (sizeof x == 32)
        return _mm256_mask_storeu_epi32(destination, mask, reinterpret_cast<__m256i>(x));
    if constexpr (sizeof x == 16)
        return _mm_mask_storeu_epi32(destination, mask, reinterpret_cast<__m128i>(x));
#elif defined(__AVX2__)
    if constexpr (sizeof x == 32) {
        const auto mask =
            from_lanes<T>([](std::size_t lane) { return lane; }) < static_cast<T>(count);
        return _mm256_maskstore_epi32(reinterpret_cast<int*>(destination),
                                      reinterpret_cast<__m256i>(mask),
                                      reinterpret_cast<__m256i>(x));
    }
#endif
    unrolled<sizeof x / sizeof(T)>([&](auto lane) ASSOCMEM_INLINE_LAMBDA {
        if (lane < count) destination[lane] = x[lane()];
    });
}

// Adds the halves of a vector until `count` lanes are left.
template <std::size_t count, class V>
ASSOCMEM_INLINE auto fold(V x) {
    constexpr std::size_t half = sizeof x / sizeof x[0] / 2;
    if constexpr (half < count) {
        return x;
    } else {
        return [&]<std::size_t... lane>(std::index_sequence<lane...>) ASSOCMEM_INLINE_LAMBDA {
            return fold<count>(__builtin_shufflevector(x, x, lane...) +
                               __builtin_shufflevector(x, x, (half + lane)...));
        }(std::make_index_sequence<half>{});
    }
}

// Each lane takes the entry that the lowest four bits of its `index` name. Fast only on AVX-512.
template <class T>
ASSOCMEM_INLINE Vector<T> pick_from_sixteen(const Vector<T> (&entries)[16 / lanes<T>],
                                            Vector<BitsOf<T>> index) {
#if defined(__AVX512F__)
    const auto places = reinterpret_cast<__m512i>(index);
    if constexpr (sizeof(T) == 4) return _mm512_maskz_permutexvar_ps(0xffff, places, entries[0]);
    if constexpr (sizeof(T) == 8) return _mm512_permutex2var_pd(entries[0], places, entries[1]);
#else
    return from_lanes<T>([&](std::size_t lane) {
        return entries[index[lane] % 16 / lanes<T>][index[lane] % lanes<T>];
    });
#endif
}

// a * b + c. Some targets fuse it, so it is the same on all only where the product is exact.
template <class V>
ASSOCMEM_INLINE V multiply_add(V a, V b, V c) {
    [[maybe_unused]] constexpr bool single = sizeof a[0] == 4;
#if defined(__AVX512F__)
    if constexpr (sizeof a == 64 && single) return _mm512_fmadd_ps(a, b, c);
    if constexpr (sizeof a == 64 && !single) return _mm512_fmadd_pd(a, b, c);
#endif
#if defined(__FMA__)
    if constexpr (sizeof a == 32 && single) return _mm256_fmadd_ps(a, b, c);
    if constexpr (sizeof a == 32 && !single) return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
    if constexpr (sizeof a == 16 && single) return vfmaq_f32(c, a, b);
    if constexpr (sizeof a == 16 && !single) return vfmaq_f64(c, a, b);
#endif
    return a * b + c;
}

}  // namespace
}  // namespace assocmem
