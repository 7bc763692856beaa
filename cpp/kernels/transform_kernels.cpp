#include "kernels/transform_kernels.hpp"

#include "kernels/transform_rows.hpp"

namespace assocmem {
namespace {

template <class T, std::size_t radix>
void outer_stages_of(const Rows<T> rows, std::size_t width, T scale, Lookahead& ahead) {
    PacedPasses<T> passes(ahead);
    for (std::size_t start = 0; start < rows.count * rows.stride; start += rows.stride) {
        const auto combine = [&](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
            const ScaledRow<T, decltype(access)> row{rows.source, rows.destination, scale, access};
            passes.progress(radix * lanes<T>);
            outer_butterflies<T, radix>(start + at, rows.stride / radix, row, row);
        };
        for_vectors(rows.destination + start, width, combine);
    }
}

template <class T>
void outer_stages(const Rows<T>& rows, std::size_t parts, std::size_t width, T scale,
                  Lookahead& ahead) {
    with_constant<2, far_radix>(
        parts, [&](auto radix) { outer_stages_of<T, radix>(rows, width, scale, ahead); });
}

// Rows whose first stage pairs whole vectors, or elements that shuffles cannot reach. The passes go
// by way of a spare block, because a masked load waits for any recent store near it.
template <class T>
void wide_items(const Rows<T>& rows, std::size_t inner, T scale, Lookahead& ahead) {
    alignas(vector_bytes) T spare[max_row_bytes / sizeof(T)];
    const std::size_t total = rows.count * rows.stride;
    const std::size_t batch = max_row_bytes / sizeof(T) / rows.stride * rows.stride;
    for (std::size_t at = 0; at < total; at += batch) {
        for (std::size_t stride = inner; stride < rows.stride; stride *= far_radix) {
            const std::size_t span = smaller(far_radix * stride, rows.stride);
            const bool first = stride == inner, last = span == rows.stride;
            const Rows<T> groups{first ? rows.source + at : spare,
                                 last ? rows.destination + at : spare,
                                 smaller(batch, total - at) / span, span};
            Lookahead off{};
            outer_stages<T>(groups, span / stride, stride, last ? scale : 1,
                            first || last ? ahead : off);
        }
    }
}

template <class T>
void all_stages(const Rows<T>& rows, std::size_t inner, T scale, Lookahead& ahead) {
    if (lanes<T> % inner != 0) return wide_items(rows, inner, scale, ahead);
    const std::size_t done = transform_rows<T, WholeVector<T>>(rows, inner, scale, ahead);
    const PartVector<T> rest{rows.count * rows.stride - done};
    if (rest.count == 0) return;
    const ScaledRow<T, PartVector<T>> several{rows.source, rows.destination, scale, rest};
    butterflies<T, 1>(done, 0, rows.stride - inner, several, several);
}

template <class T>
constexpr StageKernels<T> stages{all_stages<T>, outer_stages<T>};

}  // namespace

const TransformKernels TransformKernels::ASSOCMEM_TARGET = {stages<float>, stages<double>,
                                                            stages<std::uint64_t>};

}  // namespace assocmem
