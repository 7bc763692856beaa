// The transform of a batch of rows that fit the first-level cache. Only for sources in kernels/.
#pragma once

#include "kernels/hadamard.hpp"
#include "kernels/streaming.hpp"

namespace assocmem {
namespace {

// Reads vectors of T from the source, and writes them to the destination with scaling.
template <class T, class Access = WholeVector<T>, class Stored = T>
struct ScaledRow {
    const Stored* source;
    Stored* destination;
    T scale;
    Access access = {};

    ASSOCMEM_INLINE Vector<T> operator()(std::size_t at) const { return access.get(source + at); }
    ASSOCMEM_INLINE void operator()(std::size_t at, Vector<T> x) const {
        if constexpr (!std::is_integral_v<T>) {
            // Compared as integers, which keeps the test off the vector pipes.
            constexpr auto one = __builtin_bit_cast(BitsOf<T>, T{1});
            if (__builtin_bit_cast(BitsOf<T>, scale) != one) x *= scale;
        }
        access.put(destination + at, x);
    }
};

// Transforms rows whose items of `inner` elements divide a vector, as far as they fill whole
// vectors, and returns the elements done. `Access` converts between `Stored` and T.
template <class T, class Access, class Stored>
ASSOCMEM_INLINE std::size_t transform_rows(const Rows<Stored>& rows, std::size_t inner, T scale,
                                           Lookahead& ahead) {
    using Row = ScaledRow<T, Access, Stored>;
    constexpr std::size_t group = max_radix * lanes<T>;
    const Stored* const source = rows.source;
    Stored* const destination = rows.destination;
    const std::size_t length = rows.stride, total = rows.count * length;
    PacedPasses<Stored> passes(ahead, length - inner);
    std::size_t at = 0;
    if (length > group) {
        alignas(vector_bytes) T spare[max_row_bytes / sizeof(T)];
        for (; at < total; at += length) {
            const Row row{source + at, destination + at, scale};
            long_hadamard(workspace(row.source, row.destination, spare), length, row, row, passes);
        }
        return at;
    }
    with_constant<1, max_radix>(length / lanes<T>, [&](auto radix) ASSOCMEM_INLINE_LAMBDA {
        const auto take = [&](auto count) ASSOCMEM_INLINE_LAMBDA {
            for (; at + count * lanes<T> <= total; at += count * lanes<T>) {
                passes.progress(2 * count * lanes<T>);
                const Row several{source + at, destination + at, scale};
                butterflies<T, radix, count>(0, lanes<T>, passes.lane_strides, several, several);
            }
        };
        take(std::integral_constant<std::size_t, max_radix>{});
        if constexpr (radix < max_radix) take(radix);
    });
    return at;
}

}  // namespace
}  // namespace assocmem
