#include "kernels/transform_kernels.hpp"

#include "kernels/hadamard.hpp"
#include "kernels/streaming.hpp"

namespace assocmem {
namespace {

// Reads from the source, and writes to the destination with scaling.
template <class T, class Access = WholeVector<T>>
struct ScaledRow {
    const T* source;
    T* destination;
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

template <class T, std::size_t radix>
void across_parts(const Rows<T> rows, std::size_t width, T scale, Lookahead& ahead) {
    PacedPasses passes(ahead);
    for (std::size_t start = 0; start < rows.count * rows.stride; start += rows.stride) {
        const auto combine = [&](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
            const ScaledRow<T, decltype(access)> row{rows.source, rows.destination, scale, access};
            passes.progress(radix * vector_bytes);
            butterflies<T, radix>(start + at, rows.stride / radix, 0, row, row);
        };
        for_vectors(rows.destination + start, width, combine);
    }
}

template <class T>
void across(const Rows<T>& rows, std::size_t parts, std::size_t width, T scale, Lookahead& ahead) {
    with_constant<2, far_radix>(
        parts, [&](auto radix) { across_parts<T, radix>(rows, width, scale, ahead); });
}

// Rows whose first stage pairs whole vectors, or elements that shuffles cannot reach. The passes go
// by way of a spare block, because a masked load waits for any recent store near it.
template <class T>
void wide_items(const Rows<T>& rows, std::size_t inner, T scale, Lookahead& ahead) {
    alignas(vector_bytes) T spare[block_bytes / sizeof(T)];
    const std::size_t total = rows.count * rows.stride;
    const std::size_t batch = block_bytes / sizeof(T) / rows.stride * rows.stride;
    for (std::size_t at = 0; at < total; at += batch) {
        for (std::size_t stride = inner; stride < rows.stride; stride *= far_radix) {
            const std::size_t span = smaller(far_radix * stride, rows.stride);
            const bool first = stride == inner, last = span == rows.stride;
            const Rows<T> groups{first ? rows.source + at : spare,
                                 last ? rows.destination + at : spare,
                                 smaller(batch, total - at) / span, span};
            Lookahead off{};
            across<T>(groups, span / stride, stride, last ? scale : 1, first || last ? ahead : off);
        }
    }
}

// Rows shorter than a pass's group of vectors, several at a time. Returns the elements done.
template <class T>
std::size_t short_rows(const Rows<T> rows, std::size_t inner, T scale, Lookahead& ahead) {
    constexpr std::size_t group = max_radix * lanes<T>;
    const std::size_t total = rows.count * rows.stride / group * group;
    PacedPasses passes(ahead, rows.stride - inner);
    with_constant<1, max_radix / 2>(rows.stride / lanes<T>, [&](auto radix) ASSOCMEM_INLINE_LAMBDA {
        for (std::size_t at = 0; at < total; at += group) {
            passes.progress(2 * group * sizeof(T));
            const ScaledRow<T> several{rows.source + at, rows.destination + at, scale};
            butterflies<T, radix, max_radix>(0, lanes<T>, passes.lane_strides, several, several);
        }
    });
    return total;
}

template <class T>
void blocks(const Rows<T>& rows, std::size_t inner, T scale, Lookahead& ahead) {
    if (lanes<T> % inner != 0) return wide_items(rows, inner, scale, ahead);
    const auto [source, destination, count, length] = rows;
    const std::size_t total = count * length, group = max_radix * lanes<T>;
    std::size_t at = length < group && total >= group ? short_rows(rows, inner, scale, ahead) : 0;
    PacedPasses passes(ahead, length - inner);
    if (length < lanes<T>) {
        for (; at < total; at += lanes<T>) {
            const PartVector<T> part{smaller(lanes<T>, total - at)};
            const ScaledRow<T, PartVector<T>> several{source, destination, scale, part};
            butterflies<T, 1>(at, 0, passes.lane_strides, several, several);
        }
    }
    alignas(vector_bytes) T spare[block_bytes / sizeof(T)];
    for (; at < total; at += length) {
        const ScaledRow<T> row{source + at, destination + at, scale};
        hadamard(workspace(row.source, row.destination, spare), length, row, row, passes);
    }
}

template <class T>
constexpr StageKernels<T> stages{blocks<T>, across<T>};

}  // namespace

const TransformKernels TransformKernels::ASSOCMEM_TARGET = {stages<float>, stages<double>,
                                                            stages<std::uint64_t>};

}  // namespace assocmem
