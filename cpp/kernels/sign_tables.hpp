// Looks up sign bits in a query's tables, in the way that suits the target. Only for the scan.
//
// A `place` is one of the four bytes of a word of signs, and each has its own sums. One query looks
// up the signs as they come. Several share the work of cutting them into `fields`, each of which is
// a vector with one table index for each of `vector_bytes` rows.
#pragma once

#include "kernels/search_kernels.hpp"
#include "simd/bytes.hpp"

namespace assocmem::vectors {
namespace {

constexpr std::size_t row_lanes = lanes<std::int32_t>, places = 4;

// From one word of `vector_bytes` rows, makes a vector for each of its four bytes. Each 16 bytes
// of that hold four rows from each of the four vectors that were read.
ASSOCMEM_INLINE void split_bytes(const std::uint32_t* words, Bytes (&out)[4]) {
#if defined(__aarch64__)
    const uint8x16x4_t split = vld4q_u8(reinterpret_cast<const std::uint8_t*>(words));
    ASSOCMEM_UNROLL
    for (std::size_t i = 0; i < 4; ++i) out[i] = reinterpret_cast<Bytes>(split.val[i]);
#else
    Bytes in[4];
    ASSOCMEM_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
        const auto x = reinterpret_cast<Bytes>(load(words + i * row_lanes));
        in[i] = [&]<std::size_t... lane>(std::index_sequence<lane...>) ASSOCMEM_INLINE_LAMBDA {
            return __builtin_shufflevector(x, x,
                                           (lane / 16 * 16 + lane % 4 * 4 + lane % 16 / 4)...);
        }(std::make_index_sequence<vector_bytes>{});
    }
    const Bytes a = interleave<std::uint32_t, 0>(in[0], in[1]),
                b = interleave<std::uint32_t, 0>(in[2], in[3]),
                c = interleave<std::uint32_t, 1>(in[0], in[1]),
                d = interleave<std::uint32_t, 1>(in[2], in[3]);
    out[0] = interleave<std::uint64_t, 0>(a, b);
    out[1] = interleave<std::uint64_t, 1>(a, b);
    out[2] = interleave<std::uint64_t, 0>(c, d);
    out[3] = interleave<std::uint64_t, 1>(c, d);
#endif
}

[[maybe_unused]] ASSOCMEM_INLINE Bytes high_halves(Bytes x) {
#if defined(__x86_64__)
    return reinterpret_cast<Bytes>(reinterpret_cast<Ints>(x) >> 4) & 15;
#else
    return x >> 4;
#endif
}

#if defined(__AVX512VBMI__)

// vpermb has 64 entries, so the bytes of three words make four fields: their low six bits, and all
// their top two.
constexpr std::size_t cut_words = 3, cut_fields = 4, pages_at_once = 4;

ASSOCMEM_INLINE Bytes look_up_64(const std::uint8_t* table, Bytes index) {
    return reinterpret_cast<Bytes>(
        _mm512_maskz_permutexvar_epi8(~ByteBits{0}, raw(index), raw(load(table))));
}

ASSOCMEM_INLINE void cut(const Bytes (&bytes)[cut_words], Bytes (&fields)[cut_fields]) {
    using Words = Vector<std::uint32_t>;
    const auto top = [&](std::size_t word) ASSOCMEM_INLINE_LAMBDA {
        return reinterpret_cast<Words>(bytes[word]) >> (6 - 2 * word);
    };
    const auto select = [](std::uint32_t mask, Words a, Words b)
                            ASSOCMEM_INLINE_LAMBDA { return (a & mask) | (b & ~mask); };
    ASSOCMEM_UNROLL
    for (std::size_t word = 0; word < cut_words; ++word) fields[word] = bytes[word];
    fields[3] =
        reinterpret_cast<Bytes>(select(0x03030303, top(0), select(0x0c0c0c0c, top(1), top(2))));
}

ASSOCMEM_INLINE Bytes look_up_field(const std::uint8_t* tables, std::size_t field,
                                    std::size_t place, Bytes index) {
    return look_up_64(tables + (field * places + place) * 64, index);
}

// Replaces the tables by those of the fields, from the back, as they are larger. An entry may wrap
// around: only the sums need be in range.
void prepare_batch(std::uint8_t* tables, std::size_t words) {
    const Bytes index = from_lanes<std::uint8_t>([](std::size_t lane) { return lane; });
    for (std::size_t group = (words + cut_words - 1) / cut_words; group-- > 0;) {
        Bytes wide[cut_fields][places] = {};
        for (std::size_t word = 0; word < smaller(cut_words, words - group * cut_words); ++word) {
            ASSOCMEM_UNROLL
            for (std::size_t place = 0; place < places; ++place) {
                const std::uint8_t* low =
                    tables + (group * cut_words + word) * word_table_bytes + place * 16;
                const std::uint8_t* high = low + 64;
                wide[word][place] = look_up(low, index & 15) + look_up(high, index >> 4);
                const auto top = reinterpret_cast<Vector<std::uint32_t>>(index) << 2 >> 2 * word;
                wide[3][place] += look_up(high, reinterpret_cast<Bytes>(top) & 12) - high[0];
            }
        }
        __builtin_memcpy(tables + group * sizeof wide, wide, sizeof wide);
    }
}
static_assert(table_bytes(cut_words) >= cut_fields * places * 64);

// Adds the four bytes of each lane.
ASSOCMEM_INLINE Ints add_bytes(Ints totals, Bytes x) {
    return reinterpret_cast<Ints>(_mm512_dpbusd_epi32(raw(totals), raw(x), _mm512_set1_epi8(1)));
}

// Adds the sums of all places to four vectors of totals, and undoes the order of `split_bytes`.
ASSOCMEM_INLINE void add_places(const Bytes (&sums)[places], Ints* totals) {
    const Bytes a = interleave<std::uint8_t, 0>(sums[0], sums[1]),
                b = interleave<std::uint8_t, 0>(sums[2], sums[3]),
                c = interleave<std::uint8_t, 1>(sums[0], sums[1]),
                d = interleave<std::uint8_t, 1>(sums[2], sums[3]);
    totals[0] = add_bytes(totals[0], interleave<std::uint16_t, 0>(a, b));
    totals[1] = add_bytes(totals[1], interleave<std::uint16_t, 1>(a, b));
    totals[2] = add_bytes(totals[2], interleave<std::uint16_t, 0>(c, d));
    totals[3] = add_bytes(totals[3], interleave<std::uint16_t, 1>(c, d));
}

// Adds one query's entries for `count` words of `vector_bytes` rows, and prefetches as many from
// `ahead`. A byte's place picks one of four tables in a vector, so the words need no splitting.
ASSOCMEM_INLINE void add_words(const std::uint32_t* words, const std::uint32_t* ahead,
                               const std::uint8_t* tables, std::size_t count, Ints* totals) {
    const Bytes place = from_lanes<std::uint8_t>([](std::size_t lane) { return lane % 4 * 16; });
    // (x & 15) | place, in the register of x. GCC would copy `place` each time.
    const auto index = [&](Bytes x) ASSOCMEM_INLINE_LAMBDA {
        return reinterpret_cast<Bytes>(
            _mm512_ternarylogic_epi32(raw(x), _mm512_set1_epi8(15), raw(place), 0xea));
    };
    Bytes sums[4] = {};
    for (; count > 0; --count, words += page_rows, ahead += page_rows, tables += word_table_bytes) {
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < 4; ++i) {
            __builtin_prefetch(ahead + i * row_lanes);
            auto signs = reinterpret_cast<Bytes>(load(words + i * row_lanes));
            __asm__("" : "+v"(signs));  // Or GCC loads it twice.
            const Bytes high = index(reinterpret_cast<Bytes>(reinterpret_cast<Ints>(signs) >> 4));
            sums[i] += look_up_64(tables, index(signs)) + look_up_64(tables + 64, high);
        }
    }
    ASSOCMEM_UNROLL
    for (std::size_t i = 0; i < 4; ++i) totals[i] = add_bytes(totals[i], sums[i]);
}

#else

constexpr std::size_t cut_words = 1, cut_fields = 2, pages_at_once = 1;

ASSOCMEM_INLINE void cut(const Bytes (&bytes)[cut_words], Bytes (&fields)[cut_fields]) {
    fields[0] = bytes[0] & 15;
    fields[1] = high_halves(bytes[0]);
}

ASSOCMEM_INLINE Bytes look_up_field(const std::uint8_t* tables, std::size_t field,
                                    std::size_t place, Bytes index) {
    return look_up(tables + (field * places + place) * 16, index);
}

void prepare_batch(std::uint8_t* /*tables*/, std::size_t /*words*/) {}

ASSOCMEM_INLINE void add_places(const Bytes (&sums)[places], Ints* totals) {
    using Shorts = Vector<std::uint16_t>;
    Shorts low{}, high{};
    ASSOCMEM_UNROLL
    for (std::size_t place = 0; place < places; ++place) {
        low += reinterpret_cast<Shorts>(interleave<std::uint8_t, 0>(sums[place], Bytes{}));
        high += reinterpret_cast<Shorts>(interleave<std::uint8_t, 1>(sums[place], Bytes{}));
    }
    totals[0] += reinterpret_cast<Ints>(interleave<std::uint16_t, 0>(low, Shorts{}));
    totals[1] += reinterpret_cast<Ints>(interleave<std::uint16_t, 1>(low, Shorts{}));
    totals[2] += reinterpret_cast<Ints>(interleave<std::uint16_t, 0>(high, Shorts{}));
    totals[3] += reinterpret_cast<Ints>(interleave<std::uint16_t, 1>(high, Shorts{}));
}

ASSOCMEM_INLINE void add_words(const std::uint32_t* words, const std::uint32_t* ahead,
                               const std::uint8_t* tables, std::size_t count, Ints* totals) {
    Bytes sums[places] = {};
    for (; count > 0; --count, words += page_rows, ahead += page_rows, tables += word_table_bytes) {
        ASSOCMEM_UNROLL
        for (std::size_t row = 0; row < vector_bytes; row += 16) __builtin_prefetch(ahead + row);
        Bytes split[places];
        split_bytes(words, split);
        ASSOCMEM_UNROLL
        for (std::size_t place = 0; place < places; ++place) {
            sums[place] += look_up_field(tables, 0, place, split[place] & 15) +
                           look_up_field(tables, 1, place, high_halves(split[place]));
        }
    }
    add_places(sums, totals);
}

#endif

}  // namespace
}  // namespace assocmem::vectors
