#include "transform/fwht.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "runtime/parallel.hpp"
#include "runtime/target.hpp"
#include "simd/transform_kernels.hpp"

namespace assocmem {
namespace {

// What one thread takes at a time. It fits the second-level cache.
constexpr std::size_t tile_bytes = std::size_t{256} << 10;

// Transforms rows of `length` x `inner` on this thread, depth first, so that each stage runs in the
// smallest cache that holds its pairs.
template <class T>
void transform_tile(const Rows<T>& rows, std::size_t length, std::size_t inner, T scale) {
    const StageKernels<T>& kernel = kernels<TransformKernels>().stages<T>();
    if (length == 1) {
        const std::size_t total = rows.count * rows.stride;
        return kernel.blocks({rows.source, rows.destination, total, 1}, 1, scale);
    }
    const bool even = std::has_single_bit(inner);
    if (even && rows.stride * sizeof(T) <= block_bytes) return kernel.blocks(rows, inner, scale);
    std::size_t radix = std::min<std::size_t>(length, 8);
    if (even) radix = std::min(radix, rows.stride * sizeof(T) / block_bytes);
    const std::size_t part = rows.stride / radix;
    if (radix == length) return kernel.across(rows, radix, part, scale);
    for (std::size_t row = 0; row < rows.count; ++row) {
        T* destination = rows.destination + row * rows.stride;
        transform_tile<T>({rows.source + row * rows.stride, destination, radix, part},
                          length / radix, inner, 1);
        kernel.across({destination, destination, 1, rows.stride}, radix, part, scale);
    }
}

}  // namespace

template <class T>
void fwht(const T* source, T* destination, const Shape& shape, T scale) {
    const auto [outer, length, inner] = shape;
    constexpr std::size_t tile = tile_bytes / sizeof(T);
    const std::size_t stride = length * inner;
    if (outer == 0 || inner == 0) return;
    if (stride <= tile || length == 1) {
        return parallel_for(
            outer, std::max<std::size_t>(1, tile / stride),
            [&](std::size_t begin, std::size_t end) {
                transform_tile<T>(
                    {source + begin * stride, destination + begin * stride, end - begin, stride},
                    shape.length, shape.inner, scale);
            });
    }
    const std::size_t radix = std::min<std::size_t>(length, 8), part = stride / radix;
    if (radix < length) {
        fwht<T>(source, destination, {outer * radix, length / radix, inner});
        source = destination;
    }
    const std::size_t width = tile / radix, strips = (part + width - 1) / width;
    parallel_for(outer * strips, 1, [&](std::size_t strip, std::size_t /*end*/) {
        const std::size_t column = strip % strips * width, at = strip / strips * stride + column;
        kernels<TransformKernels>().stages<T>().across({source + at, destination + at, 1, stride},
                                                       radix, std::min(width, part - column),
                                                       scale);
    });
}

template void fwht(const float*, float*, const Shape&, float);
template void fwht(const double*, double*, const Shape&, double);
template void fwht(const std::uint64_t*, std::uint64_t*, const Shape&, std::uint64_t);

}  // namespace assocmem
