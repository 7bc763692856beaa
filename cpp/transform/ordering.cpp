// Dyadic order reverses the bits of the natural index, and sequency order lists the dyadic one in
// Gray code. Both maps are linear, taking a ^ b to f(a) ^ f(b), so small tables give every index.
#include "transform/ordering.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"

namespace assocmem {
namespace {

constexpr std::size_t side = 32, tile = side * side;
constexpr std::size_t chunk_elements = std::size_t{1} << 16;

using Offsets = std::array<std::size_t, tile>;

template <std::size_t value>
using Constant = std::integral_constant<std::size_t, value>;

// Where the natural order has `index`, in consecutive rows of `length`.
std::size_t natural_index(std::size_t index, std::size_t length, Ordering ordering) {
    std::size_t bits = index & (length - 1), natural = index - bits;
    if (ordering == Ordering::sequency) bits ^= bits >> 1;
    for (; bits != 0; bits &= bits - 1) natural |= length >> (std::countr_zero(bits) + 1);
    return natural;
}

// Where `ordering` has the dyadic `index`.
std::size_t from_dyadic(std::size_t index, Ordering ordering) {
    for (unsigned shift = 1; ordering == Ordering::sequency && shift < 64; shift *= 2)
        index ^= index >> shift;
    return index;
}

// natural_index of the first `count` indices, a power of two.
Offsets natural_indices(std::size_t count, std::size_t length, Ordering ordering) {
    Offsets indices;
    indices[0] = 0;
    for (std::size_t bit = 1; bit < count; bit *= 2) {
        const std::size_t image = natural_index(bit, length, ordering);
        for (std::size_t i = 0; i < bit; ++i) indices[bit + i] = indices[i] ^ image;
    }
    return indices;
}

// Copies `count` items of `width` elements, item j from source[origin ^ offsets[j]]. A `Width` that
// is a constant turns the copy of a real or complex number into one move.
template <class T, class Width>
void gather(const T* source, std::size_t origin, const Offsets& offsets, std::size_t count,
            Width width, T* destination) {
#pragma GCC unroll 8
    for (std::size_t j = 0; j < count; ++j) {
        const T* item = source + (origin ^ offsets[j]) * width;
        std::memcpy(destination + j * width, item, width * sizeof(T));
    }
}

// For rows that fit the cache, or items that fill its lines.
template <class T, class Width>
void reorder_items(const T* natural, T* destination, const AxisShape& shape, Width width,
                   Ordering ordering) {
    const std::size_t length = shape.length, total = shape.outer * length;
    const Offsets offsets = natural_indices(std::bit_ceil(std::min(total, tile)), length, ordering);
    const std::size_t grain = round_up(ceil_div(chunk_elements, width), tile);
    parallel_for(total, grain, [&](std::size_t begin, std::size_t end) {
        for (std::size_t at = begin; at < end; at += tile) {
            gather(natural, natural_index(at, length, ordering), offsets, std::min(tile, end - at),
                   width, destination + at * width);
        }
    });
}

// A tile is `side` runs of `side` items, spread evenly over a row, and bit reversal maps it to
// another. Its runs share one cache set, so each is touched just once, by way of a buffer.
template <std::size_t width, class T>
void reorder_tiles(const T* natural, T* destination, const AxisShape& shape, Ordering ordering) {
    if (shape.length <= tile)
        return reorder_items(natural, destination, shape, Constant<width>{}, ordering);
    const std::size_t length = shape.length, spacing = length / side, tiles = length / tile;
    const Offsets offsets = natural_indices(side, tile, ordering);
    const Offsets reversed = natural_indices(side, side, Ordering::dyadic);
    const auto copy_tile = [&](std::size_t row, std::size_t corner) {
        std::array<T, tile * width> buffer;
        const T* source = natural + natural_index(row + corner, length, Ordering::dyadic) * width;
        for (std::size_t i = 0; i < side; ++i) {
            const T* run = source + i * spacing * width;
            std::memcpy(&buffer[i * side * width], run, side * width * sizeof(T));
        }
        for (std::size_t i = 0; i < side; ++i) {
            // Gray code keeps a run together, but may turn it around.
            const std::size_t first = from_dyadic(corner + i * spacing, ordering);
            const std::size_t turn = first % side;
            gather(buffer.data(), reversed[i] ^ offsets[turn], offsets, side, Constant<width>{},
                   destination + (row + first - turn) * width);
        }
    };
    const std::size_t grain = chunk_elements / tile;
    parallel_for(shape.outer * tiles, grain, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) copy_tile(i / tiles * length, i % tiles * side);
    });
}

}  // namespace

template <class T>
void reorder(const T* natural, T* destination, const AxisShape& shape, Ordering ordering) {
    if (shape.inner == 1) return reorder_tiles<1>(natural, destination, shape, ordering);
    if (shape.inner == 2) return reorder_tiles<2>(natural, destination, shape, ordering);
    if (shape.inner > 2) reorder_items(natural, destination, shape, shape.inner, ordering);
}

template void reorder(const float*, float*, const AxisShape&, Ordering);
template void reorder(const double*, double*, const AxisShape&, Ordering);
template void reorder(const std::uint64_t*, std::uint64_t*, const AxisShape&, Ordering);

}  // namespace assocmem
