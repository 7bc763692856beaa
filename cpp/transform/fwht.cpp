// Cuts a transform into pieces that fit the caches, and shares them among the threads.
//
// A row is transformed by transforming its eighths, and then across them. Doing so depth first runs
// each stage in the smallest cache that holds its pairs. No piece changes the order of the stages.
#include "transform/fwht.hpp"

#include <algorithm>
#include <cstdint>

#include "kernels/half_kernels.hpp"
#include "kernels/transform_kernels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

constexpr std::size_t max_parts = 8;
// The passes over pieces up to this size share the fetching of the next piece.
constexpr std::size_t paced_bytes = std::size_t{128} << 10;
// One thread may take a whole row up to this size, and cannot be interrupted in it.
constexpr std::size_t most_task_bytes = std::size_t{64} << 20;
// A smaller chunk is not worth waking a thread for, and a larger one shares the work less evenly.
constexpr std::size_t least_chunk_bytes = std::size_t{128} << 10;
constexpr std::size_t most_chunk_bytes = std::size_t{2} << 20;
constexpr std::size_t least_lead_bytes = std::size_t{4} << 10;

template <class T>
const StageKernels<T>& stages() {
    return kernels<TransformKernels>();
}

// Into how many parts to cut a row of `length` items and `bytes`: 1 if a kernel takes it whole.
std::size_t parts_of(std::size_t length, std::size_t bytes) {
    return bytes <= max_row_bytes ? 1 : std::min(max_parts, length);
}

// Paces the fetching for `transform_rows`, by counting its passes over pieces of `paced_bytes`.
template <class T>
Lookahead plan_lookahead(const Rows<T>& rows, std::size_t length) {
    std::size_t bytes = rows.stride * sizeof(T);
    std::size_t passes = 0, piece = 0;
    for (std::size_t parts = 0; parts != 1 && length > 1; length /= parts, bytes /= parts) {
        parts = parts_of(length, bytes);
        if (bytes > paced_bytes) continue;
        piece = std::max(piece, bytes);
        passes += parts == 1 ? 2 : 1;
    }
    if (passes < 2) return {};
    // What is fetched during the later passes must be in hand when the first one needs it.
    return look_ahead(rows, least_lead_bytes + piece * (passes - 1) / passes, passes);
}

std::size_t chunk_bytes(std::size_t total_bytes) {
    return std::clamp(total_bytes / (4 * num_threads()), least_chunk_bytes, most_chunk_bytes);
}

// Transforms rows of `length` items on this thread.
template <class T>
void transform_rows(const Rows<T>& rows, std::size_t length, std::size_t inner, T scale,
                    Lookahead& ahead) {
    const std::size_t parts = parts_of(length, rows.stride * sizeof(T));
    if (parts == 1) return stages<T>().all_stages(rows, inner, scale, ahead);
    const std::size_t part = rows.stride / parts;
    Lookahead off{};
    Lookahead& own = rows.stride * sizeof(T) <= paced_bytes ? ahead : off;
    if (parts == length) return stages<T>().outer_stages(rows, parts, part, scale, own);
    for (std::size_t at = 0; at < rows.count * rows.stride; at += rows.stride) {
        T* row = rows.destination + at;
        transform_rows<T>({rows.source + at, row, parts, part}, length / parts, inner, 1, ahead);
        stages<T>().outer_stages({row, row, 1, rows.stride}, parts, part, scale, own);
    }
}

// Gives each row to one thread.
template <class T>
void transform_by_rows(const T* source, T* destination, const AxisShape& shape, T scale) {
    const std::size_t stride = shape.length * shape.inner, bytes = stride * sizeof(T);
    const std::size_t grain = ceil_div(chunk_bytes(shape.outer * bytes), bytes);
    parallel_for(shape.outer, grain, [&](std::size_t begin, std::size_t end) {
        const std::size_t at = begin * stride;
        const Rows<T> rows{source + at, destination + at, end - begin, stride};
        Lookahead ahead = plan_lookahead(rows, shape.length);
        transform_rows(rows, shape.length, shape.inner, scale, ahead);
    });
}

// The stages across the parts of long rows, in strips.
template <class T>
void share_outer_stages(const Rows<T>& rows, std::size_t parts, T scale) {
    const std::size_t part = rows.stride / parts;
    const std::size_t strip_bytes = chunk_bytes(rows.count * rows.stride * sizeof(T));
    const std::size_t width = round_up(strip_bytes / parts, cache_line) / sizeof(T);
    const std::size_t strips = ceil_div(part, width);
    parallel_for(rows.count * strips, 1, [&](std::size_t strip, std::size_t /*end*/) {
        const std::size_t column = strip % strips * width;
        const std::size_t at = strip / strips * rows.stride + column;
        Lookahead off{};
        stages<T>().outer_stages({rows.source + at, rows.destination + at, 1, rows.stride}, parts,
                                 std::min(width, part - column), scale, off);
    });
}

}  // namespace

template <class T>
void fwht(const T* source, T* destination, const AxisShape& shape, T scale) {
    const auto [outer, length, inner] = shape;
    const std::size_t stride = length * inner, bytes = stride * sizeof(T);
    if (outer == 0 || inner == 0) return;
    if (length == 1 && inner > 1) return fwht(source, destination, {outer * inner, 1}, scale);
    if (outer * bytes <= least_chunk_bytes) {
        Lookahead off{};
        return transform_rows<T>({source, destination, outer, stride}, length, inner, scale, off);
    }
    // Too few rows would leave threads idle, so those are cut further.
    const std::size_t threads = num_threads();
    const bool enough_rows = outer % threads == 0 || outer >= 4 * threads;
    if (bytes <= (enough_rows ? most_task_bytes : least_chunk_bytes)) {
        return transform_by_rows(source, destination, shape, scale);
    }
    const std::size_t parts = parts_of(length, bytes);
    if (parts < length) {
        fwht(source, destination, {outer * parts, length / parts, inner});
        source = destination;
    }
    share_outer_stages<T>({source, destination, outer, stride}, parts, scale);
}

template <class Half>
void fwht_half(const Half* source, Half* destination, std::size_t count, std::size_t length,
               float scale) {
    const HalfSteps<Half>& kernel = kernels<HalfKernels>();
    const std::size_t bytes = length * sizeof(Half);
    const std::size_t grain = ceil_div(chunk_bytes(count * bytes), bytes);
    parallel_for(count, grain, [&](std::size_t begin, std::size_t end) {
        const std::size_t at = begin * length;
        const Rows<Half> rows{source + at, destination + at, end - begin, length};
        Lookahead ahead = look_ahead(rows, least_lead_bytes + bytes / 2, 2);
        kernel.transform(rows, scale, ahead);
    });
}

template void fwht_half(const Float16*, Float16*, std::size_t, std::size_t, float);
template void fwht_half(const BFloat16*, BFloat16*, std::size_t, std::size_t, float);
template void fwht(const float*, float*, const AxisShape&, float);
template void fwht(const double*, double*, const AxisShape&, double);
template void fwht(const std::uint64_t*, std::uint64_t*, const AxisShape&, std::uint64_t);

}  // namespace assocmem
