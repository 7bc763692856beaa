// Dense products for wide values and many keys, by the method of Four Russians. A table of the 16
// signed sums of four rows turns four multiply-adds into one addition, which is how these pass
// BLAS. Only for kernels/.
#pragma once

#include "kernels/bit_rows.hpp"
#include "kernels/column_tiles.hpp"
#include "simd/transpose.hpp"

namespace assocmem {
namespace {

// This many sums share each set of tables. At one vector wide, both fit the first-level cache.
constexpr std::size_t table_users = 256;

constexpr std::uint64_t rotate_right(std::uint64_t word, std::size_t count) {
    return word >> count | word << (-count % 64);
}

// Entry n of the table is the sum of the four rows, with the signs that n's bits spell.
template <class Row>
ASSOCMEM_INLINE void fill_table(const Row (&rows)[4], Row* table) {
    const Row plus = rows[0] + rows[1], minus = rows[1] - rows[0];
    const Row upper[2] = {rows[3] - rows[2], rows[2] + rows[3]};
    unrolled<2>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
        const Row part[4] = {upper[i] - plus, upper[i] - minus, upper[i] + minus, upper[i] + plus};
        unrolled<4>([&](auto j) ASSOCMEM_INLINE_LAMBDA {
            table[8 + 4 * i + j] = part[j];
            table[7 - 4 * i - j] = Row{} - part[j];
        });
    });
}

// Adds to each of `count` sums the first `rows` <= 64 rows of `matrix`, under the signs in its
// word.
template <class T, class Tile>
ASSOCMEM_INLINE void add_signed_rows(const Tile& tile, const T* matrix, std::size_t rows,
                                     std::size_t width, const std::uint64_t* words,
                                     std::size_t stride, std::size_t count,
                                     typename Tile::Row* sums) {
    using Row = typename Tile::Row;
    Row tables[16][16];
    for (std::size_t table = 0; table < 16; ++table) {
        Row four[4];
        unrolled<4>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
            const std::size_t row = 4 * table + i;
            four[i] = row < rows ? tile.read(matrix + row * width) : Row{};
            tile.prefetch(matrix + (row + 64) * width);
        });
        fill_table(four, tables[table]);
    }
    // Rotated so, a word yields the byte offset of each entry by one more rotation and a mask.
    constexpr std::size_t entry_bits = __builtin_ctz(sizeof(Row));
    for (std::size_t user = 0; user < count; ++user) {
        const std::uint64_t word = rotate_right(words[user * stride], 64 - entry_bits);
        Row chains[2] = {sums[user], {}};
        unrolled<16>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
            const std::size_t offset = rotate_right(word, 4 * i) & 15 * sizeof(Row);
            const auto* table = reinterpret_cast<const char*>(tables[i]);
            chains[i % 2] = chains[i % 2] + *reinterpret_cast<const Row*>(table + offset);
        });
        sums[user] = chains[0] + chains[1];
    }
}

template <class T>
void recall_by_tables(const BitRows codes, const T* weights, ColumnRange columns, T* values) {
    const std::size_t width = columns.width;
    for_column_tiles<T, 1>(columns, [&]<class Tile>(const Tile tile) {
        for (std::size_t first = 0; first < codes.rows; first += table_users) {
            const std::size_t count = smaller(table_users, codes.rows - first);
            typename Tile::Row sums[table_users];
            for (std::size_t key = 0; key < count; ++key) sums[key] = {};
            for (std::size_t word = 0; word < codes.words; ++word) {
                add_signed_rows(tile, weights + 64 * word * width, 64, width,
                                codes.data + first * codes.stride + word, codes.stride, count,
                                sums);
            }
            for (std::size_t key = 0; key < count; ++key)
                tile.add(values + (first + key) * width, sums[key]);
        }
    });
}

// Transposes four neighbouring squares of 64 x 64 bits at once. The signs of row 64 w + b of the
// weights, over `keys` <= 64 keys, end in out[4 b + w].
ASSOCMEM_INLINE void transpose_squares(const std::uint64_t* codes, std::size_t stride,
                                       std::size_t keys, std::uint64_t* out) {
    constexpr std::size_t span = smaller(4, lanes<std::uint64_t>);
    using Words = Vector<std::uint64_t, span>;
    for (std::size_t word = 0; word < 4; word += span) {
        Words square[64];
        for (std::size_t key = 0; key < 64; ++key) {
            square[key] = key < keys ? load_word<Words>(codes + key * stride + word) : Words{};
        }
        transpose_bit_squares<std::uint64_t>(square);
        for (std::size_t bit = 0; bit < 64; ++bit) store(out + 4 * bit + word, square[bit]);
    }
}

template <class T>
void transposed_by_tables(const BitRows codes, const T* steps, ColumnRange columns, T* weights) {
    const std::size_t width = columns.width;
    static_assert(table_users == 4 * 64 && BitRows::overread >= 3);
    constexpr std::size_t group = 512;
    std::uint64_t signs[group / 64][table_users];
    for (std::size_t first = 0; first < codes.rows; first += group) {
        const std::size_t count = smaller(group, codes.rows - first);
        for (std::size_t word = 0; word < codes.words; word += 4) {
            for (std::size_t key = 0; key < count; key += 64) {
                transpose_squares(codes.data + (first + key) * codes.stride + word, codes.stride,
                                  count - key, signs[key / 64]);
            }
            for_column_tiles<T, 1>(columns, [&]<class Tile>(const Tile tile) {
                typename Tile::Row sums[table_users] = {};
                for (std::size_t key = 0; key < count; key += 64) {
                    add_signed_rows(tile, steps + (first + key) * width, count - key, width,
                                    signs[key / 64], 1, table_users, sums);
                }
                // Not in the order of the rows: a masked load would wait for the store before it.
                for (std::size_t user = 0; user < table_users; ++user) {
                    if (word + user % 4 >= codes.words) continue;
                    tile.add(weights + (64 * (word + user % 4) + user / 4) * width, sums[user]);
                }
            });
        }
    }
}

}  // namespace
}  // namespace assocmem
