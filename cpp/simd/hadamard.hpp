// The Walsh-Hadamard transform of one contiguous row, in passes over registers.
//
// The stages always run in the order of their strides 1, 2, 4, ..., and each maps (a, b) to
// (a + b, a - b). That makes results bit-identical on every target, and fixes the hash codes.
#pragma once

#include "simd/vector.hpp"

namespace assocmem {
namespace {

// The stage of a `stride` below lanes<T>, whose pairs lie inside one vector.
template <class T, std::size_t stride>
ASSOCMEM_INLINE Vector<T> lane_stage(Vector<T> x) {
    const auto partner = [&]<std::size_t... lane>(std::index_sequence<lane...>) {
        return __builtin_shufflevector(x, x, (lane ^ stride)...);
    }(std::make_index_sequence<lanes<T>>{});
    const auto sign = from_lanes<T>([](std::size_t lane) { return lane & stride ? -1 : 1; });
    if constexpr (std::is_integral_v<T>) {
        return sign == 1 ? partner + x : partner - x;
    } else {
        return multiply_add(x, sign, partner);
    }
}

// The stages inside one vector whose strides are bits of `strides`.
template <class T, std::size_t stride = 1>
ASSOCMEM_INLINE Vector<T> lane_stages(Vector<T> x, std::size_t strides = lanes<T> - 1) {
    if constexpr (stride == lanes<T>) {
        return x;
    } else {
        return lane_stages<T, 2 * stride>(strides & stride ? lane_stage<T, stride>(x) : x, strides);
    }
}

// The stages among `radix` vectors. Subtracting by multiply-add is exact, and uses other pipes.
template <class T, std::size_t radix, std::size_t stride = 1>
ASSOCMEM_INLINE void vector_stages(Vector<T> (&x)[radix]) {
    if constexpr (stride < radix) {
        unrolled<radix>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
            if constexpr ((i & stride) == 0) {
                const Vector<T> a = x[i], b = x[i + stride];
                x[i] = a + b;
                if constexpr (std::is_integral_v<T>) {
                    x[i + stride] = a - b;
                } else {
                    x[i + stride] = multiply_add(b, broadcast<T>(-1), a);
                }
            }
        });
        vector_stages<T, radix, 2 * stride>(x);
    }
}

// Runs the log2(radix) stages from `stride` up over a row of `length`.
template <class T, std::size_t radix, class Read, class Write>
ASSOCMEM_INLINE void radix_pass(std::size_t length, std::size_t stride, const Read& read,
                                const Write& write) {
    for (std::size_t group = 0; group < length; group += radix * stride) {
        for (std::size_t at = group; at < group + stride; at += lanes<T>) {
            Vector<T> x[radix];
            unrolled<radix>([&](auto i) ASSOCMEM_INLINE_LAMBDA { x[i] = read(at + i * stride); });
            vector_stages<T>(x);
            unrolled<radix>([&](auto i) ASSOCMEM_INLINE_LAMBDA { write(at + i * stride, x[i]); });
        }
    }
}

// Transforms a row whose `length` is a power of two and at least lanes<T>.
//
// read(i) gives the input vector at element i, and write(i, vector) takes the output; each is
// called once for every vector. `work` holds `length` elements, and may be where they read or
// write.
template <class T, class Read, class Write>
ASSOCMEM_INLINE void hadamard(T* work, std::size_t length, const Read& read, const Write& write) {
    constexpr std::size_t radix = vector_bytes == 64 ? 16 : 8;
    const auto enter = [&](std::size_t at)
                           ASSOCMEM_INLINE_LAMBDA { return lane_stages<T>(read(at)); };
    const auto get = [&](std::size_t at) ASSOCMEM_INLINE_LAMBDA { return load(work + at); };
    const auto put = [&](std::size_t at, Vector<T> x)
                         ASSOCMEM_INLINE_LAMBDA { store(work + at, x); };
    const auto last_pass = [&](std::size_t stride, const auto& source) ASSOCMEM_INLINE_LAMBDA {
        if (length == stride) return radix_pass<T, 1>(stride, stride, source, write);
        if (length == 2 * stride) return radix_pass<T, 2>(2 * stride, stride, source, write);
        if (length == 4 * stride) return radix_pass<T, 4>(4 * stride, stride, source, write);
        if (length == 8 * stride) return radix_pass<T, 8>(8 * stride, stride, source, write);
        radix_pass<T, radix>(radix * stride, stride, source, write);
    };

    if (length <= radix * lanes<T>) return last_pass(lanes<T>, enter);
    radix_pass<T, radix>(length, lanes<T>, enter, put);
    std::size_t stride = radix * lanes<T>;
    for (; length > 8 * stride; stride *= 8) radix_pass<T, 8>(length, stride, get, put);
    last_pass(stride, get);
}

}  // namespace
}  // namespace assocmem
