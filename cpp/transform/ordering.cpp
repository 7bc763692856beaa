#include "transform/ordering.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "runtime/parallel.hpp"

namespace assocmem {
namespace {

// A tile takes this many consecutive indices at as many places. Bit reversal maps it to another
// such tile, so whole cache lines are read and whole lines are written.
constexpr std::size_t tile_side = 32;
// The places of a tile share one cache set, so only this many are read at a time.
constexpr std::size_t cache_ways = 8;
constexpr std::size_t chunk_elements = std::size_t{1} << 16;

// Where the natural order has `index`. The map is linear: it takes a ^ b to f(a) ^ f(b).
std::size_t natural_index(std::size_t index, std::size_t length, Ordering ordering) {
    std::size_t bits = ordering == Ordering::sequency ? index ^ (index >> 1) : index, reversed = 0;
    for (; bits != 0; bits &= bits - 1) reversed |= length >> (std::countr_zero(bits) + 1);
    return reversed;
}

}  // namespace

template <class T>
void reorder(const T* natural, T* destination, const Shape& shape, Ordering ordering) {
    const std::size_t length = shape.length, inner = shape.inner;
    if (inner == 0) return;
    const std::size_t run = std::min(tile_side, length), runs = std::min(tile_side, length / run);
    const std::size_t spacing = length / runs, tiles = spacing / run;
    std::array<std::size_t, tile_side> within_run{}, of_run{};
    for (std::size_t i = 0; i < run; ++i) within_run[i] = natural_index(i, length, ordering);
    for (std::size_t i = 0; i < runs; ++i) of_run[i] = natural_index(i * spacing, length, ordering);

    const auto copy_tile = [=](std::size_t tile, auto width) {
        const std::size_t row = (tile >> std::countr_zero(tiles)) * length;
        const std::size_t corner = (tile & (tiles - 1)) * run;
        const std::size_t origin = row + natural_index(corner, length, ordering);
        for (std::size_t first = 0; first < run; first += cache_ways) {
            for (std::size_t i = 0; i < runs; ++i) {
                T* to = destination + (row + corner + i * spacing) * width;
                const std::size_t from = origin ^ of_run[i];
                for (std::size_t j = first; j < first + cache_ways; ++j) {
                    if (j == run) break;
                    std::memcpy(to + j * width, natural + (from ^ within_run[j]) * width,
                                width * sizeof(T));
                }
            }
        }
    };
    const std::size_t grain = std::max<std::size_t>(1, chunk_elements / (run * runs * inner));
    parallel_for(shape.outer * tiles, grain, [&](std::size_t begin, std::size_t end) {
        for (std::size_t tile = begin; tile < end; ++tile) {
            // A constant width turns the copy of a real or complex number into one move.
            if (inner == 1) {
                copy_tile(tile, std::integral_constant<std::size_t, 1>{});
            } else if (inner == 2) {
                copy_tile(tile, std::integral_constant<std::size_t, 2>{});
            } else {
                copy_tile(tile, inner);
            }
        }
    });
}

template void reorder(const float*, float*, const Shape&, Ordering);
template void reorder(const double*, double*, const Shape&, Ordering);
template void reorder(const std::uint64_t*, std::uint64_t*, const Shape&, Ordering);

}  // namespace assocmem
