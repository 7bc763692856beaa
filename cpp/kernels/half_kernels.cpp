#include "kernels/half_kernels.hpp"

#include "kernels/transform_rows.hpp"
#include "simd/half.hpp"

namespace assocmem {
namespace {

template <class Half>
struct HalfVector {
    ASSOCMEM_INLINE Vector<float> get(const Half* source) const { return load_widened(source); }
    ASSOCMEM_INLINE void put(Half* destination, Vector<float> x) const {
        store_narrowed(destination, x);
    }
};

// Calls convert_vector(from, to) over `count` elements. The last few go by way of whole vectors.
template <class From, class To, class Convert>
ASSOCMEM_INLINE void convert(const From* source, std::size_t count, To* destination,
                             const Convert& convert_vector) {
    const std::size_t rest = count % lanes<float>, whole = count - rest;
    for (std::size_t at = 0; at < whole; at += lanes<float>) {
        convert_vector(source + at, destination + at);
    }
    if (rest == 0) return;
    From from[lanes<float>] = {};
    To to[lanes<float>];
    __builtin_memcpy(from, source + whole, rest * sizeof(From));
    convert_vector(from, to);
    __builtin_memcpy(destination + whole, to, rest * sizeof(To));
}

template <class Half>
void widen(const Half* source, std::size_t count, float* destination) {
    convert(source, count, destination,
            [](const Half* from, float* to) { store(to, load_widened(from)); });
}

template <class Half>
void narrow(const float* source, std::size_t count, Half* destination) {
    convert(source, count, destination,
            [](const float* from, Half* to) { store_narrowed(to, load(from)); });
}

// Rows of `radix` vectors, several at a time. The first stage pairs the even elements with the odd
// ones, after which each kind is a row of half the length. Returns the rows done.
template <std::size_t radix>
std::size_t transform_even_odd(const Rows<BFloat16> rows, float scale, Lookahead& ahead) {
    constexpr std::size_t pairs = radix < 8 ? 4 : radix / 2, pair = 2 * lanes<float>;
    const std::size_t done = rows.count - rows.count % (2 * pairs / radix);
    const bool scaled = scale != 1;
    PacedPasses<BFloat16> passes(ahead);
    for (std::size_t at = 0; at < done * rows.stride; at += pairs * pair) {
        Vector<float> x[2 * pairs];
        passes.progress(2 * pairs * pair);
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < pairs; ++i) {
            Vector<float> even, odd;
            load_even_odd(rows.source + at + i * pair, even, odd);
            x[i] = even + odd;
            x[pairs + i] = even - odd;
        }
        lane_stages<float>(x, PlainPasses::lane_strides);
        vector_stages<float, radix / 2>(x);
        if (scaled) {
            ASSOCMEM_UNROLL
            for (Vector<float>& vector : x) vector *= scale;
        }
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < pairs; ++i) {
            store_even_odd(rows.destination + at + i * pair, x[i], x[pairs + i]);
        }
    }
    return done;
}

template <class Half>
void transform(const Rows<Half>& rows, float scale, Lookahead& ahead) {
    const std::size_t length = rows.stride, vectors = length / lanes<float>;
    std::size_t done = 0;
    if constexpr (std::is_same_v<Half, BFloat16>) {
        if (vectors >= 2 && vectors <= max_radix) {
            with_constant<2, max_radix>(
                vectors, [&](auto radix) { done = transform_even_odd<radix>(rows, scale, ahead); });
        }
    }
    const Rows<Half> rest{rows.source + done * length, rows.destination + done * length,
                          rows.count - done, length};
    transform_rows<float, HalfVector<Half>>(rest, 1, scale, ahead);
}

template <class Half>
constexpr HalfSteps<Half> steps{widen<Half>, narrow<Half>, transform<Half>};

}  // namespace

const HalfKernels HalfKernels::ASSOCMEM_TARGET = {steps<Float16>, steps<BFloat16>};

}  // namespace assocmem
