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

ASSOCMEM_INLINE Words count_in_bytes(Words bits) {
#if defined(__aarch64__)
    return reinterpret_cast<Words>(vcntq_u8(reinterpret_cast<uint8x16_t>(bits)));
#elif defined(__AVX2__)
    const auto look_up = [](Words nibbles) ASSOCMEM_INLINE_LAMBDA {
        const auto counts = from_lanes<std::uint8_t>(
            [](std::size_t lane) { return __builtin_popcountll(lane % 16); });
#if defined(__AVX512F__)
        return reinterpret_cast<Words>(_mm512_shuffle_epi8(reinterpret_cast<__m512i>(counts),
                                                           reinterpret_cast<__m512i>(nibbles)));
#else
        return reinterpret_cast<Words>(_mm256_shuffle_epi8(reinterpret_cast<__m256i>(counts),
                                                           reinterpret_cast<__m256i>(nibbles)));
#endif
    };
    return look_up(bits & 0x0f0f0f0fU) + look_up(bits >> 4 & 0x0f0f0f0fU);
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

// Adds the differences of 2^level words to the binary `digits`, and returns the carry out of them.
template <std::size_t level>
ASSOCMEM_INLINE Words add_differences(const std::uint8_t* row, const Words* columns,
                                      Words* digits) {
    if constexpr (level == 0) {
        return *columns ^ load_word<std::uint32_t>(row);
    } else {
        constexpr std::size_t half = 1 << (level - 1);
        const Words first = add_differences<level - 1>(row, columns, digits);
        const Words second = add_differences<level - 1>(row + 4 * half, columns + half, digits);
        return carry_save(digits[level - 1], first, second);
    }
}

ASSOCMEM_INLINE Words count_differences(const std::uint8_t* row, const Words* columns,
                                        std::size_t length) {
    Words digits[levels] = {}, carries = {}, rest = {};
    std::size_t at = 0;
    for (; at + step <= length; at += step) {
        carries += count_in_bytes(add_differences<levels>(row + 4 * at, columns + at, digits));
    }
    for (; at < length; ++at)
        rest += count_in_bytes(add_differences<0>(row + 4 * at, columns + at, digits));
    if (length < step) return sum_bytes(rest);
    unrolled<levels>([&](auto level) ASSOCMEM_INLINE_LAMBDA {
        rest += count_in_bytes(digits[level]) << level();
    });
    return (sum_bytes(carries) << levels) + sum_bytes(rest);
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
            for (std::size_t i = 0; i < a.rows; ++i) {
                auto* place = reinterpret_cast<std::uint32_t*>(out + i * stride + first);
                const Words before = start == 0 ? broadcast(static_cast<std::uint32_t>(size))
                                                : load_part(place, used);
                const Words after =
                    before - 2 * count_differences(bytes(a, i, start), columns, length);
                used == width ? store(place, after) : store_part(place, used, after);
            }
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
