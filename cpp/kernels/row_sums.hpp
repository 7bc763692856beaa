// Products that visit one row of weights for each entry of a code: for sparse codes, and for a few
// dense ones. Only for kernels/.
#pragma once

#include "kernels/column_tiles.hpp"
#include "kernels/sum_kernels.hpp"

namespace assocmem {
namespace {

// Memory delivers a long row fastest when it is read in one go.
constexpr std::size_t widest_tile = vector_bytes == 64 ? 16 : 4;

template <class T>
constexpr T sign_of[2] = {1, -1};

struct SparseTerms : EntryRows {
    static constexpr bool scattered = true;

    std::size_t entry(std::size_t key, std::size_t term) const { return data[key * active + term]; }
};

struct DenseTerms {
    static constexpr bool scattered = false;

    BitRows codes;
    std::size_t keys = codes.rows, active = 64 * codes.words;

    std::size_t entry(std::size_t key, std::size_t term) const {
        return 2 * term + (~codes.data[key * codes.stride + term / 64] >> (term % 64) & 1);
    }
};

// Calls use(row, sign) on every `step`-th of the terms [begin, end) of a key's code.
template <std::size_t step = 1, class T, class Terms, class Tile, class Use>
ASSOCMEM_INLINE void for_terms(const Terms& terms, std::size_t key, std::size_t begin,
                               std::size_t end, const Tile& tile, T* weights, std::size_t width,
                               const Use& use) {
    constexpr std::size_t ahead = EntryRows::lookahead / ((Tile::bytes + 63) / 64);
    for (std::size_t term = begin; term < end; term += step) {
        if constexpr (Terms::scattered)
            tile.prefetch(weights + terms.entry(key, term + ahead) / 2 * width);
        const std::size_t entry = terms.entry(key, term);
        use(weights + entry / 2 * width, sign_of<T>[entry % 2]);
    }
}

template <class T, class Terms>
void recall_by_rows(const Terms terms, const T* weights, ColumnRange columns, T* values) {
    const std::size_t width = columns.width;
    // Short partial sums keep the rounding error of a long one small.
    constexpr std::size_t run = 128;
    for_column_tiles<T, widest_tile>(
        columns, [&]<class Tile>(const Tile tile) ASSOCMEM_INLINE_LAMBDA {
            for (std::size_t key = 0; key < terms.keys; ++key) {
                for (std::size_t begin = 0; begin < terms.active; begin += run) {
                    typename Tile::Row sum = {};
                    for_terms(terms, key, begin, smaller(terms.active, begin + run), tile, weights,
                              width, [&](const T* row, T sign) ASSOCMEM_INLINE_LAMBDA {
                                  sum = sum + tile.read(row) * sign;
                              });
                    tile.add(values + key * width, sum);
                }
            }
        });
}

template <class T, class Terms>
void transposed_by_rows(const Terms terms, const T* steps, ColumnRange columns, T* weights) {
    const std::size_t width = columns.width;
    for_column_tiles<T, widest_tile>(
        columns, [&]<class Tile>(const Tile tile) ASSOCMEM_INLINE_LAMBDA {
            // A masked load may reach into the next row, and would wait for the store before it.
            constexpr std::size_t passes = Tile::masked && !Terms::scattered ? 2 : 1;
            for (std::size_t key = 0; key < terms.keys; ++key) {
                const auto step = tile.read(steps + key * width);
                for (std::size_t pass = 0; pass < passes; ++pass) {
                    for_terms<passes>(terms, key, pass, terms.active, tile, weights, width,
                                      [&](T* row, T sign)
                                          ASSOCMEM_INLINE_LAMBDA { tile.add(row, step * sign); });
                }
            }
        });
}

}  // namespace
}  // namespace assocmem
