// The Walsh-Hadamard transform of one contiguous row, in passes over registers.
//
// The stages always run in the order of their strides 1, 2, 4, ..., and each maps (a, b) to
// (a + b, a - b). That makes results bit-identical on every target, and fixes the hash codes.
#pragma once

#include "simd/vector.hpp"

namespace assocmem {
namespace {

// How many vectors a pass combines: half of the registers.
#if defined(__AVX512F__) || defined(__aarch64__)
constexpr std::size_t max_radix = 16;
#else
constexpr std::size_t max_radix = 8;
#endif

// Vectors that lie a multiple of 4 kB apart share one cache set, which may hold only eight lines.
constexpr std::size_t far_radix = 8;

// What a caller may change about the passes. This one changes nothing.
struct PlainPasses {
    // The stages inside a vector run if their strides are bits of this.
    static constexpr std::size_t lane_strides = ~std::size_t{0};
    // Called as the passes go, with amounts that add up to twice the row's length.
    ASSOCMEM_INLINE void progress(std::size_t /*elements*/) const {}
};

// Calls body(std::integral_constant) with `value`, a power of two from `least` to `most`.
template <std::size_t least, std::size_t most, class Body>
ASSOCMEM_INLINE void with_constant(std::size_t value, const Body& body) {
    if constexpr (least < most) {
        if (value > least) return with_constant<2 * least, most>(value, body);
    }
    body(std::integral_constant<std::size_t, least>{});
}

// The stage of a `stride` below lanes<T>, whose pairs lie inside one vector.
template <class T, std::size_t stride, std::size_t... lane>
ASSOCMEM_INLINE Vector<T> lane_stage(Vector<T> x, std::index_sequence<lane...> /*lanes*/) {
    const Vector<T> partner = __builtin_shufflevector(x, x, (lane ^ stride)...);
    if constexpr (std::is_integral_v<T>) {
        return __builtin_shufflevector(partner + x, partner - x,
                                       (lane & stride ? lane + lanes<T> : lane)...);
    } else {
        return multiply_add(x, Vector<T>{(lane & stride ? T{-1} : T{1})...}, partner);
    }
}

// The stages inside each vector whose strides are bits of `strides`. One stage at a time for all
// vectors, so that neighbouring instructions do not wait for each other.
template <class T, std::size_t stride = 1, std::size_t count>
ASSOCMEM_INLINE void lane_stages(Vector<T> (&x)[count], std::size_t strides) {
    if constexpr (stride < lanes<T>) {
        if (strides & stride) [[likely]] {
            ASSOCMEM_UNROLL
            for (Vector<T>& vector : x) {
                vector = lane_stage<T, stride>(vector, std::make_index_sequence<lanes<T>>{});
            }
        }
        lane_stages<T, 2 * stride>(x, strides);
    }
}

// A multiply-add subtracts exactly, and on other pipes than the additions.
template <class T>
ASSOCMEM_INLINE Vector<T> difference(Vector<T> a, Vector<T> b) {
    if constexpr (std::is_integral_v<T>) {
        return a - b;
    } else {
        return multiply_add(b, broadcast<T>(-1), a);
    }
}

// The stages among each `radix` vectors.
template <class T, std::size_t radix, bool first_fused = true, std::size_t count>
ASSOCMEM_INLINE void vector_stages(Vector<T> (&x)[count]) {
    if constexpr (radix > 1) {
        constexpr std::size_t stride = radix / 2;
        vector_stages<T, stride, first_fused>(x);
        ASSOCMEM_UNROLL
        for (std::size_t pair = 0; pair < count / 2; ++pair) {
            const std::size_t i = pair / stride * radix + pair % stride;
            const Vector<T> a = x[i], b = x[i + stride];
            x[i] = a + b;
            x[i + stride] = first_fused || stride > 1 ? difference<T>(a, b) : a - b;
        }
    }
}

// Hides an index of a run-time stride from the compiler, which would otherwise keep a pointer for
// every vector of a pass and run out of registers.
ASSOCMEM_INLINE std::size_t optimisation_barrier(std::size_t at, std::size_t stride) {
    if (!__builtin_constant_p(stride)) __asm__ volatile("" : "+r"(at));
    return at;
}

template <class V, std::size_t count, class Read>
ASSOCMEM_INLINE void read_vectors(V (&x)[count], std::size_t at, std::size_t stride,
                                  const Read& read) {
    at = optimisation_barrier(at, stride);
    ASSOCMEM_UNROLL
    for (std::size_t i = 0; i < count; ++i, at = optimisation_barrier(at + stride, stride)) {
        x[i] = in_register(read(at));
    }
}

// Reads `count` vectors that lie `stride` apart, runs the stages inside each and then those among
// each `radix` of them, and writes them.
template <class T, std::size_t radix, std::size_t count = radix, class Read, class Write>
ASSOCMEM_INLINE void butterflies(std::size_t at, std::size_t stride, std::size_t lane_strides,
                                 const Read& read, const Write& write) {
    Vector<T> x[count];
    read_vectors(x, at, stride, read);
    std::size_t to = optimisation_barrier(at, stride);
    lane_stages<T>(x, lane_strides);
    vector_stages<T, radix>(x);
    ASSOCMEM_UNROLL
    for (std::size_t i = 0; i < count; ++i, to = optimisation_barrier(to + stride, stride))
        write(to, x[i]);
}

// The same without lane stages. So few operations keep the stores busy, which share the register
// ports of a multiply-add, and the last stage subtracts without one.
template <class T, std::size_t radix, class Read, class Write>
ASSOCMEM_INLINE void outer_butterflies(std::size_t at, std::size_t stride, const Read& read,
                                       const Write& write) {
    Vector<T> x[radix];
    read_vectors(x, at, stride, read);
    vector_stages<T, radix / 2>(x);
    at = optimisation_barrier(at, stride);
    ASSOCMEM_UNROLL
    for (std::size_t i = 0; i < radix / 2; ++i, at = optimisation_barrier(at + stride, stride)) {
        write(at, x[i] + x[i + radix / 2]);
        write(at + radix / 2 * stride, x[i] - x[i + radix / 2]);
    }
}

// Reads and writes the vectors between the passes.
template <class T>
struct Workspace {
    T* data;

    ASSOCMEM_INLINE Vector<T> operator()(std::size_t at) const { return load(data + at); }
    ASSOCMEM_INLINE void operator()(std::size_t at, Vector<T> x) const { store(data + at, x); }
};

// The radices of a row of more than max_radix vectors. The first pass has the lane stages to do, so
// the later ones take as many stages as they can.
constexpr std::size_t last_radix(std::size_t vectors) {
    return vectors <= max_radix * max_radix ? max_radix : far_radix;
}

constexpr std::size_t first_radix(std::size_t vectors) {
    std::size_t radix = vectors / last_radix(vectors);
    while (radix > max_radix) radix /= far_radix;
    return radix;
}

// The passes between the first and the last, if there are any.
template <class T>
ASSOCMEM_INLINE void middle_passes(Workspace<T> work, std::size_t length) {
    const std::size_t vectors = length / lanes<T>, end = length / last_radix(vectors);
    for (std::size_t stride = first_radix(vectors) * lanes<T>; stride < end; stride *= far_radix) {
        for (std::size_t group = 0; group < length; group += far_radix * stride) {
            for (std::size_t at = group; at < group + stride; at += lanes<T>) {
                outer_butterflies<T, far_radix>(at, stride, work, work);
            }
        }
    }
}

// Transforms a row whose `length` is a power of two above max_radix * lanes<T>.
//
// read(i) gives the input vector at element i, and write(i, vector) takes the output; each is
// called once for every vector. `data` holds `length` elements, and may be where they read or
// write.
template <class T, class Read, class Write, class Passes>
ASSOCMEM_INLINE void long_hadamard(T* data, std::size_t length, const Read& read,
                                   const Write& write, Passes& passes) {
    const std::size_t vectors = length / lanes<T>;
    const Workspace<T> work{data};
    with_constant<2, max_radix>(first_radix(vectors), [&](auto radix) ASSOCMEM_INLINE_LAMBDA {
        for (std::size_t at = 0; at < length; at += max_radix * lanes<T>) {
            passes.progress(max_radix * lanes<T>);
            butterflies<T, radix, max_radix>(at, lanes<T>, passes.lane_strides, read, work);
        }
    });
    middle_passes(work, length);
    with_constant<far_radix, max_radix>(
        last_radix(vectors), [&](auto radix) ASSOCMEM_INLINE_LAMBDA {
            const std::size_t stride = length / radix;
            for (std::size_t at = 0; at < stride; at += lanes<T>) {
                passes.progress(radix * lanes<T>);
                outer_butterflies<T, radix>(at, stride, work, write);
            }
        });
}

// The same for any power of two from lanes<T> up.
template <class T, class Read, class Write>
ASSOCMEM_INLINE void hadamard(T* work, std::size_t length, const Read& read, const Write& write) {
    const PlainPasses passes;
    if (length > max_radix * lanes<T>) return long_hadamard(work, length, read, write, passes);
    with_constant<1, max_radix>(length / lanes<T>, [&](auto radix) ASSOCMEM_INLINE_LAMBDA {
        butterflies<T, radix>(0, lanes<T>, PlainPasses::lane_strides, read, write);
    });
}

}  // namespace
}  // namespace assocmem
