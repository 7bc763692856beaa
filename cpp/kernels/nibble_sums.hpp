// Four Russians for a few columns and many keys, where a permutation can pick from 16 entries.
// The 16 signed sums of four numbers then fit in registers, and each lane looks up its own four
// bits of a code. Only for kernels/.
#pragma once

#include "kernels/bit_rows.hpp"
#include "simd/transpose.hpp"

namespace assocmem {
namespace {

// A panel is the part of a code that fills one vector. Keys are taken a group at a time.
constexpr std::size_t panel_words = vector_bytes / 8, group_keys = 256;

template <class T>
using Nibbles = Vector<BitsOf<T>>;

template <class T>
constexpr std::size_t lane_bits = 8 * sizeof(T);

// Fewer keys do not repay the tables, and wider values do better with those of table_sums.hpp.
template <class T>
constexpr bool suits_nibbles(const BitRows& codes, std::size_t width) {
    return codes.rows >= 16 && width * sizeof(T) <= 32;
}

template <class T>
struct NibbleTable {
    Vector<T> parts[16 / lanes<T>];

    // Entry n is the sum of term(0), ..., term(3), with the signs that n's bits spell.
    template <class Term>
    ASSOCMEM_INLINE void fill(const Term& term) {
        unrolled<16 / lanes<T>>([&](auto part) ASSOCMEM_INLINE_LAMBDA {
            Vector<T> sum = {};
            unrolled<4>([&](auto bit) ASSOCMEM_INLINE_LAMBDA {
                const Vector<T> signs = from_lanes<T>([=](std::size_t lane) ASSOCMEM_INLINE_LAMBDA {
                    return (part * lanes<T> + lane) >> bit & 1 ? 1 : -1;
                });
                sum = multiply_add(signs, broadcast(term(bit)), sum);
            });
            parts[part] = sum;
        });
    }

    // Looks up the lowest four bits of each lane.
    ASSOCMEM_INLINE Vector<T> operator[](Nibbles<T> index) const {
        return pick_from_sixteen<T>(parts, index);
    }
};

// A key's bits in the panel that starts at `word`, or zeros past the last key.
template <class T>
ASSOCMEM_INLINE Nibbles<T> load_panel(const BitRows& codes, std::size_t key, std::size_t word) {
    if (key >= codes.rows) return Nibbles<T>{};
    return reinterpret_cast<Nibbles<T>>(load_part(codes.data + key * codes.stride + word,
                                                  smaller(panel_words, codes.words - word)));
}

// A lane follows a key, and a table holds four rows of weights.
template <class T>
void recall_by_nibbles(const BitRows codes, const T* weights, std::size_t width, T* values) {
    Nibbles<T> squares[group_keys / lanes<T>][lanes<T>];
    NibbleTable<T> tables[lanes<T>][lane_bits<T> / 4];
    for (std::size_t first = 0; first < codes.rows; first += group_keys) {
        const std::size_t count = smaller(group_keys, codes.rows - first);
        for (std::size_t word = 0; word < codes.words; word += panel_words) {
            const std::size_t used = 64 * smaller(panel_words, codes.words - word) / lane_bits<T>;
            for (std::size_t key = 0; key < count; key += lanes<T>) {
                auto& square = squares[key / lanes<T>];
                ASSOCMEM_UNROLL
                for (std::size_t i = 0; i < lanes<T>; ++i)
                    square[i] = load_panel<T>(codes, first + key + i, word);
                transpose_square<BitsOf<T>>(square);
            }
            for (std::size_t column = 0; column < width; ++column) {
                const T* terms = weights + 64 * word * width + column;
                for (std::size_t i = 0; i < used; ++i) {
                    for (NibbleTable<T>& table : tables[i]) {
                        table.fill([=](std::size_t row) { return terms[row * width]; });
                        terms += 4 * width;
                    }
                }
                for (std::size_t key = 0; key < count; key += lanes<T>) {
                    Vector<T> sums[4] = {};
                    for (std::size_t i = 0; i < used; ++i) {
                        ASSOCMEM_UNROLL
                        for (std::size_t n = 0; n < lane_bits<T> / 4; ++n) {
                            sums[n % 4] += tables[i][n][squares[key / lanes<T>][i] >> 4 * n];
                        }
                    }
                    const Vector<T> sum = sums[0] + sums[1] + (sums[2] + sums[3]);
                    for (std::size_t lane = 0; lane < smaller(lanes<T>, count - key); ++lane) {
                        values[(first + key + lane) * width + column] += sum[lane];
                    }
                }
            }
        }
    }
}

// A lane follows rows of weights, and a table holds the steps of four keys.
template <class T>
void transposed_by_nibbles(const BitRows codes, const T* steps, std::size_t width, T* weights) {
    Nibbles<T> quartets[group_keys / 4][4];
    NibbleTable<T> tables[group_keys / 4];
    for (std::size_t first = 0; first < codes.rows; first += group_keys) {
        const std::size_t count = (smaller(group_keys, codes.rows - first) + 3) / 4;
        for (std::size_t word = 0; word < codes.words; word += panel_words) {
            const std::size_t used = 64 * smaller(panel_words, codes.words - word) / lane_bits<T>;
            for (std::size_t q = 0; q < count; ++q) {
                for (std::size_t i = 0; i < 4; ++i)
                    quartets[q][i] = load_panel<T>(codes, first + 4 * q + i, word);
                transpose_bit_squares<BitsOf<T>>(quartets[q]);
            }
            for (std::size_t column = 0; column < width; ++column) {
                for (std::size_t q = 0, key = first; q < count; ++q, key += 4) {
                    tables[q].fill([=](std::size_t i) {
                        return key + i < codes.rows ? steps[(key + i) * width + column] : 0;
                    });
                }
                T totals[lane_bits<T>][lanes<T>];
                for (std::size_t bit = 0; bit < 4; ++bit) {
                    Vector<T> sums[lane_bits<T> / 4] = {};
                    for (std::size_t q = 0; q < count; ++q) {
                        ASSOCMEM_UNROLL
                        for (std::size_t n = 0; n < lane_bits<T> / 4; ++n)
                            sums[n] += tables[q][quartets[q][bit] >> 4 * n];
                    }
                    ASSOCMEM_UNROLL
                    for (std::size_t n = 0; n < lane_bits<T> / 4; ++n)
                        store(totals[4 * n + bit], sums[n]);
                }
                T* place = weights + 64 * word * width + column;
                for (std::size_t lane = 0; lane < used; ++lane) {
                    for (std::size_t bit = 0; bit < lane_bits<T>; ++bit, place += width)
                        *place += totals[bit][lane];
                }
            }
        }
    }
}

}  // namespace
}  // namespace assocmem
