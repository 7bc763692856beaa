// Cuts the columns of a matrix into tiles that fit in registers. Only for kernels/.
#pragma once

#include "kernels/column_range.hpp"
#include "simd/masks.hpp"

namespace assocmem {
namespace {

// `count` vectors of `width` lanes from column `first` on. A partial tile has `used` columns.
template <class T, std::size_t count, std::size_t width = lanes<T>, bool partial = false>
struct ColumnTile {
    static constexpr std::size_t vectors = count, bytes = count * width * sizeof(T);
    static constexpr bool masked = partial;
    using Part = std::conditional_t<width == 1, T, Vector<T, width>>;

    // The tile's share of one row.
    struct Row {
        Part parts[count];

        template <class Combine>
        ASSOCMEM_INLINE Row with(const Row& other, const Combine& combine) const {
            Row result;
            unrolled<count>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                result.parts[i] = combine(parts[i], other.parts[i]);
            });
            return result;
        }
        ASSOCMEM_INLINE Row operator+(const Row& other) const {
            return with(other, [](Part a, Part b) { return a + b; });
        }
        ASSOCMEM_INLINE Row operator-(const Row& other) const {
            return with(other, [](Part a, Part b) { return a - b; });
        }
        ASSOCMEM_INLINE Row operator*(const Row& other) const {
            return with(other, [](Part a, Part b) { return a * b; });
        }
        ASSOCMEM_INLINE Row operator*(T factor) const {
            return with(*this, [factor](Part a, Part) { return a * factor; });
        }
    };

    std::size_t first = 0, used = count * width;

    ASSOCMEM_INLINE Row read(const T* row) const {
        Row result;
        if constexpr (partial) {
            result.parts[0] = load_part<T, width>(row + first, used);
        } else {
            unrolled<count>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                result.parts[i] = load_word<Part>(row + first + i * width);
            });
        }
        return result;
    }

    ASSOCMEM_INLINE void write(T* row, const Row& values) const {
        if constexpr (partial) {
            store_part(row + first, used, values.parts[0]);
        } else {
            unrolled<count>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                store(row + first + i * width, values.parts[i]);
            });
        }
    }

    ASSOCMEM_INLINE void add(T* row, const Row& values) const { write(row, read(row) + values); }

    ASSOCMEM_INLINE void prefetch(const T* row) const {
        unrolled<(bytes + 63) / 64>([&](auto line) ASSOCMEM_INLINE_LAMBDA {
            constexpr std::size_t offset = line * 64 / sizeof(T);
            __builtin_prefetch(row + first + offset);
        });
        if constexpr (partial) __builtin_prefetch(row + first + used - 1);
    }
};

// Calls body(tile) on tiles of at most `most` (1, 4 or 16) vectors that cover `columns`. The last
// few columns get a short vector: a long one would reach into cache lines that it does not need.
template <class T, std::size_t most, class Body>
ASSOCMEM_INLINE void for_column_tiles(ColumnRange columns, const Body& body) {
    constexpr std::size_t shortest = 16 / sizeof(T);
    std::size_t first = columns.begin;
    unrolled<most >= 16  ? 3
             : most >= 4 ? 2
                         : 1>([&](auto level) ASSOCMEM_INLINE_LAMBDA {
        using Tile = ColumnTile<T, (most >> 2 * level)>;
        for (; first + Tile{}.used <= columns.end; first += Tile{}.used) body(Tile{first});
    });
    const std::size_t rest = columns.end - first;
    if (rest == 1) {
        body(ColumnTile<T, 1, 1>{first});
    } else if (rest == shortest) {
        body(ColumnTile<T, 1, shortest>{first});
    } else if (rest > 2 * shortest) {
        body(ColumnTile<T, 1, lanes<T>, true>{first, rest});
    } else if (rest > shortest) {
        body(ColumnTile<T, 1, smaller(2 * shortest, lanes<T>), true>{first, rest});
    } else if (rest > 0) {
        body(ColumnTile<T, 1, shortest, true>{first, rest});
    }
}

}  // namespace
}  // namespace assocmem
