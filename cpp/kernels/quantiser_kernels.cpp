#include "kernels/quantiser_kernels.hpp"

#include "kernels/search_kernels.hpp"
#include "simd/bytes.hpp"

namespace assocmem::vectors {
namespace {

using Floats = Vector<float>;

// Adds the vectors term(at) in 32 running sums, and those pairwise, whatever the vectors' width.
template <class Term>
ASSOCMEM_INLINE float ordered_sum(std::size_t dim, const Term& term) {
    constexpr std::size_t width = 32, count = width / lanes<float>;
    Floats sums[count] = {};
    for (std::size_t at = 0; at < dim; at += width) {
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < count; ++i) sums[i] += term(at + i * lanes<float>);
    }
    ASSOCMEM_UNROLL
    for (std::size_t half = count / 2; half > 0; half /= 2) {
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
    }
    return fold<1>(sums[0])[0];
}

ASSOCMEM_INLINE Floats absolute(Floats x) {
    return reinterpret_cast<Floats>(reinterpret_cast<Ints>(x) & 0x7fffffff);
}

float dot(const float* a, const float* b, std::size_t dim) {
    return ordered_sum(dim, [&](std::size_t at) { return load(a + at) * load(b + at); });
}

float squared_distance(const float* a, const float* b, std::size_t dim) {
    return ordered_sum(dim, [&](std::size_t at) {
        const Floats difference = load(a + at) - load(b + at);
        return difference * difference;
    });
}

void scale(float* x, float factor, std::size_t dim) {
    for (std::size_t at = 0; at < dim; at += lanes<float>) store(x + at, load(x + at) * factor);
}

void add_difference(const float* x, const float* centre, float* sum, std::size_t dim) {
    for (std::size_t at = 0; at < dim; at += lanes<float>)
        store(sum + at, load(sum + at) + (load(x + at) - load(centre + at)));
}

template <std::size_t count>
ASSOCMEM_INLINE std::int32_t largest_lane(Vector<std::int32_t, count> x) {
    if constexpr (count == 2) {
        return x[0] > x[1] ? x[0] : x[1];
    } else {
        return [&]<std::size_t... lane>(std::index_sequence<lane...>) ASSOCMEM_INLINE_LAMBDA {
            const auto a = __builtin_shufflevector(x, x, lane...),
                       b = __builtin_shufflevector(x, x, (count / 2 + lane)...);
            return largest_lane<count / 2>(a > b ? a : b);
        }(std::make_index_sequence<count / 2>{});
    }
}

// The low halves of the lanes of a and then b.
ASSOCMEM_INLINE Vector<std::int16_t> low_halves(Ints a, Ints b) {
    using Shorts = Vector<std::int16_t>;
    return [&]<std::size_t... lane>(std::index_sequence<lane...>) ASSOCMEM_INLINE_LAMBDA {
        return __builtin_shufflevector(reinterpret_cast<Shorts>(a), reinterpret_cast<Shorts>(b),
                                       (2 * lane)...);
    }(std::make_index_sequence<lanes<std::int16_t>>{});
}

Rounded round(const float* x, const float* centre, float factor, std::size_t dim,
              std::int16_t* out) {
    const auto residual = [=](std::size_t at) { return load(x + at) - load(centre + at) * factor; };
    Ints top{};  // Magnitudes order as their bits do.
    const float total = ordered_sum(dim, [&](std::size_t at) {
        const Floats magnitudes = absolute(residual(at));
        const auto bits = reinterpret_cast<Ints>(magnitudes);
        top = bits > top ? bits : top;
        return magnitudes;
    });
    const auto largest = __builtin_bit_cast(float, largest_lane<lanes<float>>(top));
    constexpr float max_entry = 32767, max_total = 16e6F;  // 2^31 / top_level, less rounding
    const float step =
        largest / max_entry > total / max_total ? largest / max_entry : total / max_total;
    const float inverse = step > 1e-36F ? 1 / step : 0;

    // Adding this leaves the nearest integer in the low bits.
    constexpr float magic = 0x1.8p23F;
    Ints previous{};
    const float squares = ordered_sum(dim, [&](std::size_t at) ASSOCMEM_INLINE_LAMBDA {
        const Floats shifted = residual(at) * inverse + magic;
        if (at / lanes<float> % 2 == 1)
            store(out + at - lanes<float>, low_halves(previous, reinterpret_cast<Ints>(shifted)));
        previous = reinterpret_cast<Ints>(shifted);
        return (shifted - magic) * (shifted - magic);
    });
    return {step, largest * inverse, squares};
}

template <std::size_t bits>
CodeSums encode(const std::int16_t* x, const Rounded& rounded, std::size_t dim, std::uint8_t* signs,
                std::uint8_t* magnitudes) {
    static constexpr Levels table = levels<bits>;
    // What takes a magnitude to the scale of the levels, in 16 fractional bits.
    const float gain =
        bits == 8 ? top_level / (rounded.largest + 1)
                  : table.per_deviation / __builtin_sqrtf(rounded.squares / float(dim) + 1);
    const auto multiplier = static_cast<std::uint16_t>((gain < 0.49F ? gain : 0.49F) * 0x1p17F);

    Ints products{}, total{};
    for (std::size_t group = 0; group < dim; group += group_dims, magnitudes += 8 * (bits - 1)) {
        alignas(vector_bytes) std::int16_t sizes[group_dims];
        alignas(vector_bytes) std::uint8_t halves[group_dims], flipped[group_dims];
        for (std::size_t i = 0; i < group_dims; ++i) {
            const std::int16_t value = x[group + i];
            sizes[i] = static_cast<std::int16_t>(value < 0 ? -value : value);
            const auto doubled = static_cast<std::uint16_t>(
                std::uint32_t{static_cast<std::uint16_t>(sizes[i])} * multiplier >> 16);
            halves[i] =
                static_cast<std::uint8_t>(doubled < 2 * top_level ? doubled : 2 * top_level);
            flipped[i] = static_cast<std::uint8_t>(~value >> 8);
        }
        ASSOCMEM_UNROLL
        for (std::size_t at = 0; at < group_dims; at += vector_bytes) {
            const Bytes doubled = load(halves + at);
            Bytes code{};
            if constexpr (bits == 8) {
                code = (doubled + 1) >> 1;
            } else {
                unrolled<(1 << (bits - 1)) - 1>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                    constexpr std::uint8_t border = table.values[i] + table.values[i + 1];
                    code = doubled >= border ? code + 1 : code;
                });
            }
            store(signs + (group + at) / 8, bit_plane(load(flipped + at), 7));
            unrolled<bits - 1>([&](auto plane) ASSOCMEM_INLINE_LAMBDA {
                store(magnitudes + 8 * plane + at / 8, bit_plane(code, plane));
            });
            const Bytes level = bits == 8 ? code : look_up(table.values, code);
            products = add_products(products, reinterpret_cast<SignedBytes>(level), sizes + at);
            total = add_products(total, SignedBytes{} + 1, sizes + at);
        }
    }
    return {fold<1>(total)[0], fold<1>(products)[0]};
}

// |x| * multiplier / 2^17, rounded.
ASSOCMEM_INLINE std::uint16_t scaled_size(std::int16_t x, std::uint16_t multiplier) {
    const auto size = static_cast<std::uint16_t>(x < 0 ? -x : x);
    const auto doubled = static_cast<std::uint16_t>(std::uint32_t{size} * multiplier >> 16);
    return static_cast<std::uint16_t>(doubled + 1) >> 1;
}

// The largest sum of size(x) over the coordinates that the scan adds in one byte.
template <class Size>
ASSOCMEM_INLINE std::uint32_t largest_byte_sum(const std::int16_t* x, std::size_t dim,
                                               const Size& size) {
    std::uint32_t largest = 0;
    for (std::size_t span = 0; span < dim; span += span_words * word_dims) {
        std::uint32_t sums[word_dims] = {};
        for (std::size_t at = span; at < smaller(dim, span + span_words * word_dims);
             at += word_dims) {
            for (std::size_t i = 0; i < word_dims; ++i) sums[i] += size(x[at + i]);
        }
        for (std::size_t first = 0; first < word_dims; first += 8) {
            std::uint32_t sum = 0;
            for (std::size_t i = 0; i < 8; ++i) sum += sums[first + i];
            largest = sum > largest ? sum : largest;
        }
    }
    return largest;
}

TableSums make_tables(const std::int16_t* x, std::size_t dim, std::uint8_t* tables) {
    // Rounding moves a sum a little, so the first try leaves some room.
    const std::uint32_t exact =
        largest_byte_sum(x, dim, [](std::int16_t value) { return value < 0 ? -value : value; });
    auto multiplier = static_cast<std::uint16_t>((250U << 17) / (exact > 1024 ? exact : 1024));
    const auto size = [&](std::int16_t value) { return scaled_size(value, multiplier); };
    while (largest_byte_sum(x, dim, size) > 255) multiplier -= multiplier / 32 + 1;

    std::int32_t total = 0;
    std::int64_t squares = 0;
    for (std::size_t at = 0; at < dim; at += word_dims, tables += word_table_bytes) {
        alignas(16) std::uint8_t if_set[word_dims], if_clear[word_dims];
        std::int32_t word_squares = 0;
        for (std::size_t i = 0; i < word_dims; ++i) {
            const std::int16_t value = x[at + i];
            const std::uint16_t rounded = size(value);
            if_set[i] = static_cast<std::uint8_t>(value < 0 ? 0 : rounded);
            if_clear[i] = static_cast<std::uint8_t>(value < 0 ? rounded : 0);
            total += rounded;
            const std::int32_t error =
                ((value < 0 ? -value : value) * multiplier >> 9) - 256 * rounded;
            word_squares += error * error;
        }
        squares += word_squares;
        for (std::size_t half = 0; half < 8; ++half) {
            using Table = Vector<std::uint8_t, 16>;
            Table entries{};
            unrolled<4>([&](auto bit) ASSOCMEM_INLINE_LAMBDA {
                const auto is_set = from_lanes<std::uint8_t, 16>(
                    [&](std::size_t index) { return index >> bit & 1; });
                entries += is_set != 0 ? Table{} + if_set[4 * half + bit]
                                       : Table{} + if_clear[4 * half + bit];
            });
            store(tables + half % 2 * 64 + half / 2 * 16, entries);
        }
    }
    return {0x1p17F / static_cast<float>(multiplier), total, static_cast<float>(squares) / 0x1p16F};
}

constexpr QuantiserKernels all{dot,        squared_distance,
                               scale,      add_difference,
                               round,      {encode<1>, encode<2>, encode<4>, encode<8>},
                               make_tables};

}  // namespace

const QuantiserKernels QuantiserKernels::ASSOCMEM_TARGET = all;

}  // namespace assocmem::vectors
