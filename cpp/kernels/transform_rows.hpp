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

// Rows of more than max_radix vectors. With a constant length, the strides cost no instructions.
template <class T, class Access, std::size_t length, class Stored>
void transform_long_rows(const Rows<Stored> rows, std::size_t inner, T scale, Lookahead& ahead) {
    constexpr std::size_t vectors = length / lanes<T>, group = max_radix * lanes<T>, page = 4096;
    constexpr std::size_t first = first_radix(vectors), last = last_radix(vectors);
    // A first pass waits for arithmetic and a last pass for loads and stores, so one row's first
    // takes turns with the last of the row before. For long rows of wide vectors, the second
    // workspace costs more than that gains.
    constexpr bool overlapped = vector_bytes < 64 || length * sizeof(T) <= page;
    // A load waits for an earlier store whose address is the same within a page.
    alignas(vector_bytes) T memory[(overlapped ? 2 : 1) * length + page / sizeof(T)];
    const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(rows.destination) -
                                    reinterpret_cast<std::uintptr_t>(memory);
    T* const spare = memory + (distance + page / 2 + 63) % page / vector_bytes * lanes<T>;

    PacedPasses<Stored> passes(ahead, length - inner);
    ScaledRow<T, Access, Stored> row{rows.source, rows.destination, scale}, before = row;
    Workspace<T> work{}, work_before{};
    const auto finish_before = [&](std::size_t at) ASSOCMEM_INLINE_LAMBDA {
        passes.progress(group);
        for (std::size_t j = 0; j < max_radix / last; ++j) {
            outer_butterflies<T, last>(at / last + j * lanes<T>, length / last, work_before,
                                       before);
        }
    };
    for (std::size_t i = 0; i <= rows.count; ++i, row.source += length, row.destination += length) {
        const bool starts = i < rows.count, finishes = i > 0;
        work.data =
            workspace(row.source, row.destination, spare + (overlapped ? i % 2 * length : 0));
#pragma GCC unroll 1
        for (std::size_t at = 0; !overlapped && finishes && at < length; at += group) {
            finish_before(at);
        }
#pragma GCC unroll 1
        for (std::size_t at = 0; at < length; at += group) {
            if (starts) {
                passes.progress(group);
                butterflies<T, first, max_radix>(at, lanes<T>, passes.lane_strides, row, work);
            }
            if (overlapped && finishes) finish_before(at);
        }
        if (starts) middle_passes(work, length);
        before = row;
        work_before = work;
    }
}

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
    if (length > group) {
        with_constant<2 * group, max_row_bytes / sizeof(T)>(length, [&](auto constant) {
            transform_long_rows<T, Access, constant>(rows, inner, scale, ahead);
        });
        return total;
    }
    PacedPasses<Stored> passes(ahead, length - inner);
    std::size_t at = 0;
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
