// A VectorMemory's options, and the size and meaning of a row that follow from them.
//
// A row holds a rotated vector x as its residual r from a centre c, and one exact `offset`:
//   cosine, dot:  x = offset * c / |c| + r, with r at right angles to c
//   euclidean:    x = c + r, and offset = -|r|^2 / 2
// As in RaBitQ (Gao and Long, 2024), the signs of r stand for r when multiplied by
// scale = |r|^2 / |r|_1, and its signed levels when multiplied by scale / mean_level, where
// mean_level = <r, levels> / |r|_1. Both are exact along r, and unbiased across it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/vector_codes.hpp"
#include "runtime/buffer.hpp"

namespace assocmem::vectors {

enum class Metric { cosine, dot, euclidean };

struct Options {
    std::size_t dim = 0, bits = 4;
    Metric metric = Metric::cosine;
    std::uint64_t seed = 0;
    // Without centres, a code depends on its vector alone.
    bool centred = true;

    bool operator==(const Options&) const = default;
};

inline constexpr std::size_t max_dim = 65536;

// Products of vectors within these lengths stay far inside a float's range.
inline constexpr float min_length = 1e-15F, max_length = 1e15F;

// A row has two parts. The scan reads the coarse one: words of signs, the scale and the offset.
// The fine one holds the magnitudes, and then the mean level in 16 bits, 9 of them fractional.
struct Format {
    explicit Format(const Options& options)
        : metric(options.metric),
          bits(options.bits),
          dim(round_up(options.dim, group_dims)),
          sign_words(dim / word_dims),
          coarse_words(sign_words + 2),
          fine_bytes(dim / 8 * (bits - 1) + sizeof(std::uint16_t)) {}

    Metric metric;
    std::size_t bits, dim, sign_words, coarse_words, fine_bytes;

    // The place in the kernels' arrays.
    std::size_t bits_index() const { return static_cast<std::size_t>(std::countr_zero(bits)); }
};

inline constexpr float level_unit = 512;

// A view of one row, in a page or on its own.
template <class Word, class Byte>
struct RowView {
    Word* coarse;
    std::size_t stride;  // between its coarse words
    Byte* fine;

    float scale(const Format& format) const {
        return std::bit_cast<float>(coarse[format.sign_words * stride]);
    }
    float offset(const Format& format) const {
        return std::bit_cast<float>(coarse[(format.sign_words + 1) * stride]);
    }
    // What multiplies the signed levels.
    float level_scale(const Format& format) const {
        std::uint16_t mean = 0;
        std::memcpy(&mean, fine + format.fine_bytes - sizeof mean, sizeof mean);
        return scale(format) * (level_unit / std::max<float>(mean, level_unit));
    }

    operator RowView<const Word, const Byte>() const { return {coarse, stride, fine}; }
};
using Row = RowView<const std::uint32_t, const std::uint8_t>;
using MutableRow = RowView<std::uint32_t, std::uint8_t>;

inline void copy_row(const Format& format, Row from, MutableRow to) {
    for (std::size_t word = 0, words = format.coarse_words; word < words; ++word)
        to.coarse[word * to.stride] = from.coarse[word * from.stride];
    std::memcpy(to.fine, from.fine, format.fine_bytes);
}

// Rows on their way into a memory, each with the index of its centre.
struct Batch {
    Batch(const Format& of, std::size_t count)
        : format(of),
          centres(count),
          coarse(count * of.coarse_words),
          fine(count * of.fine_bytes) {}

    MutableRow operator[](std::size_t index) {
        return {&coarse[index * format.coarse_words], 1, &fine[index * format.fine_bytes]};
    }

    Format format;
    Buffer<std::uint32_t> centres, coarse;
    Buffer<std::uint8_t> fine;
};

}  // namespace assocmem::vectors
