#include "kernels/search_kernels.hpp"

#include "simd/bytes.hpp"

namespace assocmem::vectors {
namespace {

constexpr std::size_t row_lanes = lanes<std::int32_t>;
constexpr std::size_t probes_at_once = 4;

// The hardware's own prefetch stops at each 4 kB, and starts too slowly for one query.
constexpr std::size_t pages_ahead = 2;

ASSOCMEM_INLINE void prefetch_word(const std::uint32_t* page, std::size_t word) {
    ASSOCMEM_UNROLL
    for (std::size_t row = 0; row < page_rows; row += 16)
        __builtin_prefetch(page + word * page_rows + row);
}

// Given the sums in the probe's next PageHits, keeps that if it has a hit.
ASSOCMEM_INLINE void report(const PageView& page, std::size_t index, std::size_t words,
                            Probe& probe) {
    const auto* scales = reinterpret_cast<const float*>(page.words + words * page_rows);
    PageHits& hits = *probe.hits;
    std::uint64_t rows = 0;
    ASSOCMEM_UNROLL
    for (std::size_t row = 0; row < page_rows; row += row_lanes) {
        const auto sums =
            __builtin_convertvector(load(hits.sums + row) + probe.bias, Vector<float>);
        const Vector<float> bounds = sums * (load(scales + row) * probe.unit) +
                                     (load(scales + page_rows + row) * probe.along + probe.base);
        rows |= at_least_bits(bounds, broadcast(probe.threshold)) << row;
    }
    rows &= page.rows;
    hits.rows = rows;
    hits.page = index;
    probe.hits += rows != 0;
}

// Calls body(first, count) on runs of probes, with a compile-time count.
template <class Body>
ASSOCMEM_INLINE void for_probes(std::size_t count, const Body& body) {
    std::size_t first = 0;
    for (; first + probes_at_once <= count; first += probes_at_once)
        body(first, std::integral_constant<std::size_t, probes_at_once>{});
    for (; first < count; ++first) body(first, std::integral_constant<std::size_t, 1>{});
}

#if defined(__AVX512VBMI__)

// vpermb reads four tables at once, so the words need no transposition: a byte's place in its word
// picks the table.
template <std::size_t count, bool prefetches>
ASSOCMEM_INLINE void sum_span(const std::uint32_t* page, const std::uint32_t* ahead,
                              std::size_t begin, std::size_t end, const Probe* probes) {
    constexpr std::size_t blocks = page_rows / row_lanes;
    const Bytes places = from_lanes<std::uint8_t>([](std::size_t lane) { return lane % 4 * 16; });
    const auto pick = [](const std::uint8_t* tables, Bytes index) ASSOCMEM_INLINE_LAMBDA {
        return reinterpret_cast<Bytes>(
            _mm512_maskz_permutexvar_epi8(~ByteBits{0}, raw(index), raw(load(tables))));
    };
    Bytes sums[count][blocks] = {};
    for (std::size_t word = begin; word < end; ++word) {
        if (prefetches) prefetch_word(ahead, word);
        ASSOCMEM_UNROLL
        for (std::size_t block = 0; block < blocks; ++block) {
            const auto signs = load(page + word * page_rows + block * row_lanes);
            const Bytes low = (reinterpret_cast<Bytes>(signs) & 15) | places,
                        high = (reinterpret_cast<Bytes>(signs >> 4) & 15) | places;
            ASSOCMEM_UNROLL
            for (std::size_t probe = 0; probe < count; ++probe) {
                const std::uint8_t* tables = probes[probe].tables + word * word_table_bytes;
                sums[probe][block] += pick(tables, low) + pick(tables + 64, high);
            }
        }
    }
    ASSOCMEM_UNROLL
    for (std::size_t probe = 0; probe < count; ++probe) {
        std::int32_t* totals = probes[probe].hits->sums;
        ASSOCMEM_UNROLL
        for (std::size_t block = 0; block < blocks; ++block, totals += row_lanes) {
            store(totals, _mm512_dpbusd_epi32(raw(begin > 0 ? load(totals) : Ints{}),
                                              raw(sums[probe][block]), _mm512_set1_epi8(1)));
        }
    }
}

ASSOCMEM_INLINE void sum_span(const std::uint32_t* page, const std::uint32_t* ahead,
                              std::size_t begin, std::size_t end, const Probe* probes,
                              std::size_t probe_count) {
    for_probes(probe_count, [&](std::size_t first, auto count) ASSOCMEM_INLINE_LAMBDA {
        first == 0 ? sum_span<count, true>(page, ahead, begin, end, probes)
                   : sum_span<count, false>(page, ahead, begin, end, probes + first);
    });
}

#else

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

// Sums of bytes in 16 bits. Widening within each 16 bytes undoes the order of `split_bytes`.
struct WideSums {
    Vector<std::uint16_t> low, high;

    ASSOCMEM_INLINE void add(Bytes x) {
        low += reinterpret_cast<Vector<std::uint16_t> >(interleave<std::uint8_t, 0>(x, Bytes{}));
        high += reinterpret_cast<Vector<std::uint16_t> >(interleave<std::uint8_t, 1>(x, Bytes{}));
    }

    ASSOCMEM_INLINE void write(std::int32_t* totals, bool adds) const {
        const Vector<std::uint16_t> zero{}, parts[] = {interleave<std::uint16_t, 0>(low, zero),
                                                       interleave<std::uint16_t, 1>(low, zero),
                                                       interleave<std::uint16_t, 0>(high, zero),
                                                       interleave<std::uint16_t, 1>(high, zero)};
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < 4; ++i, totals += row_lanes)
            store(totals, reinterpret_cast<Ints>(parts[i]) + (adds ? load(totals) : Ints{}));
    }
};

ASSOCMEM_INLINE Bytes high_halves(Bytes x) {
#if defined(__x86_64__)
    return reinterpret_cast<Bytes>(reinterpret_cast<Ints>(x) >> 4) & 15;
#else
    return x >> 4;
#endif
}

// One query looks up the bytes as they are split.
ASSOCMEM_INLINE void sum_span(const std::uint32_t* page, const std::uint32_t* ahead,
                              std::size_t begin, std::size_t end, const Probe& probe) {
    for (std::size_t row = 0; row < page_rows; row += vector_bytes) {
        Bytes sums[4] = {};
        for (std::size_t word = begin; word < end; ++word) {
            ASSOCMEM_UNROLL
            for (std::size_t line = 0; line < vector_bytes; line += 16)
                __builtin_prefetch(ahead + word * page_rows + row + line);
            Bytes split[4];
            split_bytes(page + word * page_rows + row, split);
            ASSOCMEM_UNROLL
            for (std::size_t place = 0; place < 4; ++place) {
                const std::uint8_t* table = probe.tables + word * word_table_bytes + place * 16;
                sums[place] += look_up(table, split[place] & 15) +
                               look_up(table + 64, high_halves(split[place]));
            }
        }
        WideSums wide{};
        ASSOCMEM_UNROLL
        for (const Bytes sum : sums) wide.add(sum);
        wide.write(probe.hits->sums + row, begin > 0);
    }
}

// Several queries share the halves of the bytes, which wait in the cache.
ASSOCMEM_INLINE void sum_span(const std::uint32_t* page, const std::uint32_t* ahead,
                              std::size_t begin, std::size_t end, const Probe* probes,
                              std::size_t probe_count) {
    if (probe_count == 1) return sum_span(page, ahead, begin, end, *probes);
    constexpr std::size_t blocks = page_rows / vector_bytes;
    Bytes halves[4][span_words][2][blocks];
    for (std::size_t word = begin; word < end; ++word) {
        prefetch_word(ahead, word);
        ASSOCMEM_UNROLL
        for (std::size_t block = 0; block < blocks; ++block) {
            Bytes split[4];
            split_bytes(page + word * page_rows + block * vector_bytes, split);
            ASSOCMEM_UNROLL
            for (std::size_t place = 0; place < 4; ++place) {
                halves[place][word - begin][0][block] = split[place] & 15;
                halves[place][word - begin][1][block] = high_halves(split[place]);
            }
        }
    }
    for_probes(probe_count, [&](std::size_t first, auto run) ASSOCMEM_INLINE_LAMBDA {
        constexpr std::size_t count = decltype(run)::value;
        WideSums wide[count][blocks] = {};
        for (std::size_t place = 0; place < 4; ++place) {
            Bytes sums[count][blocks] = {};
            for (std::size_t step = 0; step < 2 * (end - begin); ++step) {
                Bytes index[blocks];
                ASSOCMEM_UNROLL
                for (std::size_t block = 0; block < blocks; ++block)
                    index[block] = in_register(halves[place][step / 2][step % 2][block]);
                ASSOCMEM_UNROLL
                for (std::size_t probe = 0; probe < count; ++probe) {
                    const std::uint8_t* table = probes[first + probe].tables +
                                                begin * word_table_bytes + step * 64 + place * 16;
                    ASSOCMEM_UNROLL
                    for (std::size_t block = 0; block < blocks; ++block)
                        sums[probe][block] += look_up(table, index[block]);
                }
            }
            ASSOCMEM_UNROLL
            for (std::size_t i = 0; i < count * blocks; ++i)
                wide[i / blocks][i % blocks].add(sums[i / blocks][i % blocks]);
        }
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < count * blocks; ++i) {
            wide[i / blocks][i % blocks].write(
                probes[first + i / blocks].hits->sums + i % blocks * vector_bytes, begin > 0);
        }
    });
}

#endif

void scan(const PageView* pages, std::size_t page_count, std::size_t words, Probe* probes,
          std::size_t probe_count) {
    for (std::size_t index = 0; index < page_count; ++index) {
        const std::uint32_t* ahead = pages[smaller(index + pages_ahead, page_count - 1)].words;
        for (std::size_t begin = 0; begin < words; begin += span_words) {
            sum_span(pages[index].words, ahead, begin, smaller(begin + span_words, words), probes,
                     probe_count);
        }
        prefetch_word(ahead, words);
        prefetch_word(ahead, words + 1);
        for (std::size_t probe = 0; probe < probe_count; ++probe)
            report(pages[index], index, words, probes[probe]);
    }
}

// The signs of one vector of coordinates, from `first` on.
ASSOCMEM_INLINE ByteBits signs_at(const std::uint32_t* signs, std::size_t first) {
    const std::uint32_t* word = signs + first / word_dims * page_rows;
    std::uint64_t bits = *word >> first % word_dims;
    if (vector_bytes > word_dims) bits |= std::uint64_t{word[page_rows]} << word_dims;
    return static_cast<ByteBits>(bits);
}

template <std::size_t bits>
std::int32_t product(const std::uint32_t* signs, const std::uint8_t* magnitudes,
                     const std::int16_t* query, std::size_t dim) {
    static constexpr Levels table = levels<bits>;
    Ints sums{};
    for (std::size_t group = 0; group < dim; group += group_dims, magnitudes += 8 * (bits - 1)) {
        ASSOCMEM_UNROLL
        for (std::size_t at = 0; at < group_dims; at += vector_bytes) {
            Bytes level{};
            unrolled<bits - 1>([&](auto plane) ASSOCMEM_INLINE_LAMBDA {
                level = add_where(level, load_word<ByteBits>(magnitudes + 8 * plane + at / 8),
                                  Bytes{} + (1 << plane()));
            });
            if (bits < 8) level = look_up(table.values, level);
            level = add_where(-level, signs_at(signs, group + at), level + level);
            sums = add_products(sums, reinterpret_cast<SignedBytes>(level), query + group + at);
        }
    }
    return fold<1>(sums)[0];
}

constexpr SearchKernels all{scan, {product<1>, product<2>, product<4>, product<8>}};

}  // namespace

const SearchKernels SearchKernels::ASSOCMEM_TARGET = all;

}  // namespace assocmem::vectors
