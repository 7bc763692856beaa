// Each lane follows one row of b, so no sum crosses lanes. Bits are counted by carry-save
// addition (Harley and Seal), which needs a population count only once in 16 words.
#include "kernels/overlap_kernels.hpp"

#include "kernels/table_sums.hpp"
#include "simd/masks.hpp"

namespace assocmem {
namespace {

using Words = Vector<std::uint32_t>;

constexpr std::size_t width = lanes<std::uint32_t>;
constexpr std::size_t levels = 4, step = 1 << levels;

// Counts in a byte reach 8 * panel / step, and must stay below 256.
constexpr std::size_t panel = 256;

// Two rows share each load of the columns, and hide each other's latency. That needs 32 registers.
#if defined(__AVX512F__) || defined(__aarch64__)
constexpr std::size_t together = 2;
#else
constexpr std::size_t together = 1;
#endif

ASSOCMEM_INLINE Words count_in_bytes(Words bits) {
#if defined(__aarch64__)
    return reinterpret_cast<Words>(vcntq_u8(reinterpret_cast<uint8x16_t>(bits)));
#else
    bits -= bits >> 1 & 0x55555555U;
    bits = (bits & 0x33333333U) + (bits >> 2 & 0x33333333U);
    return (bits + (bits >> 4)) & 0x0f0f0f0fU;
#endif
}

ASSOCMEM_INLINE Words sum_bytes(Words counts) {
    counts = (counts & 0x00ff00ffU) + (counts >> 8 & 0x00ff00ffU);
    return (counts + (counts >> 16)) & 0xffffU;
}

// One vector for each of the rows of a that are counted together.
template <std::size_t rows>
struct Group {
    Words of[rows];
};

// Adds the differences of 2^level words to the binary `digits`, and returns the carry out of them.
template <std::size_t level, std::size_t rows>
ASSOCMEM_INLINE Group<rows> add_differences(const std::uint8_t* row, std::size_t row_bytes,
                                            const Words* columns, Group<rows>* digits) {
    Group<rows> carry;
    if constexpr (level == 0) {
        const Words column = *columns;
        unrolled<rows>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
            carry.of[i] = column ^ load_word<std::uint32_t>(row + i * row_bytes);
        });
    } else {
        constexpr std::size_t half = 1 << (level - 1);
        const auto first = add_differences<level - 1>(row, row_bytes, columns, digits);
        const auto second =
            add_differences<level - 1>(row + 4 * half, row_bytes, columns + half, digits);
        unrolled<rows>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
            carry.of[i] = carry_save(digits[level - 1].of[i], first.of[i], second.of[i]);
        });
    }
    return carry;
}

template <std::size_t rows>
ASSOCMEM_INLINE Group<rows> count_differences(const std::uint8_t* row, std::size_t row_bytes,
                                              const Words* columns, std::size_t length) {
    Group<rows> digits[levels] = {}, carries = {}, rest = {};
    const auto add_counts = [](Group<rows>& counts, const Group<rows>& bits, std::size_t shift)
                                ASSOCMEM_INLINE_LAMBDA {
                                    unrolled<rows>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                                        counts.of[i] += count_in_bytes(bits.of[i]) << shift;
                                    });
                                };
    std::size_t at = 0;
    for (; at + step <= length; at += step) {
        add_counts(carries, add_differences<levels>(row + 4 * at, row_bytes, columns + at, digits),
                   0);
    }
    for (; at < length; ++at) {
        add_counts(rest, add_differences<0>(row + 4 * at, row_bytes, columns + at, digits), 0);
    }
    if (length >= step) {
        unrolled<levels>([&](auto level)
                             ASSOCMEM_INLINE_LAMBDA { add_counts(rest, digits[level], level()); });
    }
    unrolled<rows>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
        rest.of[i] = (sum_bytes(carries.of[i]) << levels) + sum_bytes(rest.of[i]);
    });
    return rest;
}

void count_overlaps(const BitRows& a, const BitRows& b, std::size_t size, std::int32_t* out,
                    std::size_t stride) {
    const auto bytes = [](const BitRows& rows, std::size_t row, std::size_t at) {
        return reinterpret_cast<const std::uint8_t*>(rows.data + row * rows.stride) + 4 * at;
    };
    Words columns[panel];
    for (std::size_t first = 0; first < b.rows; first += width) {
        const std::size_t used = smaller(width, b.rows - first);
        for (std::size_t start = 0; start < 2 * a.words; start += panel) {
            const std::size_t length = smaller(panel, 2 * a.words - start);
            for (std::size_t lane = 0; lane < width; ++lane) {
                const std::uint8_t* row = bytes(b, first + smaller(lane, used - 1), start);
                for (std::size_t at = 0; at < length; ++at) {
                    __builtin_memcpy(reinterpret_cast<std::uint8_t*>(columns + at) + 4 * lane,
                                     row + 4 * at, 4);
                }
            }
            const auto count_rows = [&]<std::size_t rows>(std::size_t i) ASSOCMEM_INLINE_LAMBDA {
                const auto counts =
                    count_differences<rows>(bytes(a, i, start), 8 * a.stride, columns, length);
                unrolled<rows>([&](auto j) ASSOCMEM_INLINE_LAMBDA {
                    auto* place = reinterpret_cast<std::uint32_t*>(out + (i + j) * stride + first);
                    const Words before = start == 0 ? broadcast(static_cast<std::uint32_t>(size))
                                                    : load_part(place, used);
                    const Words after = before - 2 * counts.of[j];
                    used == width ? store(place, after) : store_part(place, used, after);
                });
            };
            std::size_t i = 0;
            for (; i + together <= a.rows; i += together) count_rows.operator()<together>(i);
            if (i < a.rows) count_rows.operator()<1>(i);
        }
    }
}

// Takes enough rows at a time to write whole cache lines.
void transpose_bits(const BitRows& rows, std::uint64_t* out, std::size_t stride) {
    constexpr std::size_t line = 8;
    std::uint64_t squares[line][4 * 64];
    for (std::size_t first = 0; first < rows.rows; first += 64 * line) {
        const std::size_t count = smaller(line, (rows.rows - first + 63) / 64);
        for (std::size_t word = 0; word < rows.words; word += 4) {
            for (std::size_t i = 0, row = first; i < count; ++i, row += 64) {
                transpose_squares(rows.data + row * rows.stride + word, rows.stride,
                                  rows.rows - row, squares[i]);
            }
            for (std::size_t bit = 0; bit < 64 * smaller(4, rows.words - word); ++bit) {
                std::uint64_t* place = out + (64 * word + bit) * stride + first / 64;
                for (std::size_t i = 0; i < count; ++i) {
                    place[i] = squares[i][bit % 64 * 4 + bit / 64];
                }
            }
        }
    }
}

}  // namespace

const OverlapKernels OverlapKernels::ASSOCMEM_TARGET = {count_overlaps, transpose_bits};

}  // namespace assocmem
