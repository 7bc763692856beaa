#include "kernels/search_kernels.hpp"

#include "kernels/sign_tables.hpp"

namespace assocmem::vectors {
namespace {

constexpr std::size_t page_blocks = page_rows / vector_bytes, page_vectors = page_rows / row_lanes;
constexpr std::size_t blocks = pages_at_once * page_blocks, probes_at_once = 4;
constexpr std::size_t span_fields = span_words / cut_words * cut_fields;
static_assert(2 * pages_at_once <= pages_past_end + 1);

using Totals = Ints[page_vectors];
using Fields = Bytes[places][span_fields][blocks];

ASSOCMEM_INLINE void update_leaders(const PageView& page, const Totals& totals,
                                    const Vector<float> (&estimates)[page_vectors],
                                    const Probe& probe) {
    const Ints bit = from_lanes<std::int32_t>([](std::size_t lane) { return 1 << lane; });
    auto& [best, sums, pages] = *probe.leaders;
    ASSOCMEM_UNROLL
    for (std::size_t i = 0; i < page_vectors; ++i) {
        const std::size_t row = i * row_lanes;
        const Vector<float> leading = load(best + row);
        const Vector<float> allowed =
            (bit & static_cast<std::int32_t>(page.rows >> row)) != 0 ? estimates[i] : leading;
        store(sums + row, allowed > leading ? totals[i] - probe.bias : load(sums + row));
        store(pages + row, allowed > leading ? Ints{} + static_cast<std::int32_t>(page.index)
                                             : load(pages + row));
        store(best + row, allowed > leading ? allowed : leading);
    }
}

ASSOCMEM_INLINE void report(const PageView& page, std::size_t words, const Totals& totals,
                            Probe& probe) {
    const auto* scales = reinterpret_cast<const float*>(page.words + words * page_rows);
    const float* offsets = scales + page_rows;
    // A row is a hit unless its excess is negative.
    Vector<float> excess[page_vectors];
    Ints all_negative = ~Ints{};
    ASSOCMEM_UNROLL
    for (std::size_t i = 0; i < page_vectors; ++i) {
        const Vector<float> exact = multiply_add(
            load(offsets + i * row_lanes), broadcast(probe.along), broadcast(-probe.threshold));
        excess[i] = multiply_add(__builtin_convertvector(totals[i], Vector<float>),
                                 load(scales + i * row_lanes), exact);
        all_negative &= reinterpret_cast<Ints>(excess[i]);
    }
    if (probe.leaders != nullptr) [[unlikely]]
        return update_leaders(page, totals, excess, probe);
    if (all_signs_set(all_negative)) [[likely]]
        return;

    std::int32_t sums[page_rows];
    std::uint64_t rows = 0;
    ASSOCMEM_UNROLL
    for (std::size_t i = 0; i < page_vectors; ++i) {
        store(sums + i * row_lanes, totals[i] - probe.bias);
        rows |= at_least_bits(excess[i], Vector<float>{}) << i * row_lanes;
    }
    for (rows &= page.rows; rows != 0; rows &= rows - 1) {
        const auto row = static_cast<std::uint32_t>(__builtin_ctzll(rows));
        *probe.hits++ = {page.index * std::uint32_t{page_rows} + row, sums[row], scales[row],
                         offsets[row], probe.tag};
    }
}

ASSOCMEM_INLINE void prefetch_words(const std::uint32_t* page, std::size_t begin, std::size_t end) {
    for (std::size_t at = begin * page_rows; at < end * page_rows; at += page_rows) {
        ASSOCMEM_UNROLL
        for (std::size_t row = 0; row < page_rows; row += 16) __builtin_prefetch(page + at + row);
    }
}

void scan_for_one(const PageView* pages, std::size_t page_count, std::size_t words, Probe probe,
                  Hit*& end) {
    for (const PageView* page = pages; page < pages + page_count; ++page) {
        Totals totals;
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < page_vectors; ++i) totals[i] = Ints{} + probe.bias;
        for (std::size_t begin = 0; begin < words; begin += span_words) {
            ASSOCMEM_UNROLL
            for (std::size_t block = 0; block < page_blocks; ++block) {
                const std::size_t at = begin * page_rows + block * vector_bytes;
                add_words(page[0].words + at, page[1].words + at,
                          probe.tables + begin * word_table_bytes,
                          smaller(span_words, words - begin), totals + 4 * block);
            }
        }
        prefetch_words(page[1].words, words, words + 2);
        report(*page, words, totals, probe);
    }
    end = probe.hits;
}

// Cuts words [begin, end) of `pages_at_once` pages, and returns the number of fields.
ASSOCMEM_INLINE std::size_t cut_span(const PageView* pages, std::size_t begin, std::size_t end,
                                     Fields& fields) {
    for (std::size_t block = 0; block < blocks; ++block) {
        const std::uint32_t* rows =
            pages[block / page_blocks].words + block % page_blocks * vector_bytes;
        for (std::size_t first = begin, field = 0; first < end;
             first += cut_words, field += cut_fields) {
            // Past the last word lie the scales, for which the tables hold zeros.
            Bytes split[cut_words][places];
            ASSOCMEM_UNROLL
            for (std::size_t word = 0; word < cut_words; ++word)
                split_bytes(rows + (first + word) * page_rows, split[word]);
            ASSOCMEM_UNROLL
            for (std::size_t place = 0; place < places; ++place) {
                Bytes bytes[cut_words], made[cut_fields];
                ASSOCMEM_UNROLL
                for (std::size_t word = 0; word < cut_words; ++word)
                    bytes[word] = split[word][place];
                cut(bytes, made);
                ASSOCMEM_UNROLL
                for (std::size_t i = 0; i < cut_fields; ++i)
                    fields[place][field + i][block] = made[i];
            }
        }
    }
    return (end - begin + cut_words - 1) / cut_words * cut_fields;
}

// One span of `pages_at_once` pages.
struct Span {
    const PageView* pages;
    std::size_t page_count, words, begin, end, field_count;
};

// Sums the entries of `count` probes. That leaves time to fetch the same span of the next pages:
// here of those that are bits of `fetched`.
template <std::size_t count>
ASSOCMEM_INLINE void sum_fields(const Span& span, const Fields& fields, const Probe* probes,
                                unsigned fetched, Bytes (&out)[count][blocks][places]) {
    const std::size_t first = span.begin / cut_words * cut_fields;
    const std::size_t words = span.end - span.begin + (span.end == span.words ? 2 : 0);
    _Pragma("GCC unroll 1") for (std::size_t place = 0; place < places; ++place) {
        const bool fetches = place < pages_at_once && (fetched >> place & 1) != 0;
        const std::uint32_t* ahead =
            fetches ? span.pages[pages_at_once + place].words + span.begin * page_rows : nullptr;
        Bytes sums[count][blocks] = {};
        for (std::size_t field = 0; field < span.field_count; ++field) {
            if (fetches && field < words) prefetch_words(ahead, field, field + 1);
            Bytes index[blocks];
            ASSOCMEM_UNROLL
            for (std::size_t block = 0; block < blocks; ++block)
                index[block] = in_register(fields[place][field][block]);
            ASSOCMEM_UNROLL
            for (std::size_t i = 0; i < count * blocks; ++i) {
                sums[i / blocks][i % blocks] += look_up_field(
                    probes[i / blocks].tables, first + field, place, index[i % blocks]);
            }
        }
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < count * blocks; ++i)
            out[i / blocks][i % blocks][place] = sums[i / blocks][i % blocks];
    }
}

// Between spans, the totals wait in `kept`.
template <std::size_t count>
ASSOCMEM_INLINE void scan_span(const Span& span, const Fields& fields, Probe* probes,
                               unsigned fetched, Totals (*kept)[pages_at_once]) {
    Bytes sums[count][blocks][places];
    sum_fields(span, fields, probes, fetched, sums);
    _Pragma("GCC unroll 1") for (std::size_t index = 0; index < count; ++index) {
        Probe probe = probes[index];
        ASSOCMEM_UNROLL
        for (std::size_t page = 0; page < pages_at_once; ++page) {
            if (page == span.page_count) break;
            Totals totals;
            ASSOCMEM_UNROLL
            for (std::size_t i = 0; i < page_vectors; ++i)
                totals[i] = span.begin > 0 ? kept[index][page][i] : Ints{} + probe.bias;
            ASSOCMEM_UNROLL
            for (std::size_t block = 0; block < page_blocks; ++block)
                add_places(sums[index][page * page_blocks + block], totals + 4 * block);
            if (span.end == span.words) {
                report(span.pages[page], span.words, totals, probe);
            } else {
                ASSOCMEM_UNROLL
                for (std::size_t i = 0; i < page_vectors; ++i) kept[index][page][i] = totals[i];
            }
        }
        probes[index].hits = probe.hits;
    }
}

void scan(const PageView* pages, std::size_t page_count, std::size_t words, Probe* probes,
          std::size_t probe_count) {
    if (probe_count == 1) return scan_for_one(pages, page_count, words, *probes, probes->hits);
    Fields fields;
    Totals kept[max_probes][pages_at_once];
    for (std::size_t first = 0; first < page_count; first += pages_at_once) {
        for (std::size_t begin = 0; begin < words; begin += span_words) {
            const std::size_t end = smaller(begin + span_words, words);
            const Span span{pages + first, page_count - first,
                            words,         begin,
                            end,           cut_span(pages + first, begin, end, fields)};
            // Each of the first groups of probes fetches one page, and the last group all the rest.
            unsigned unfetched = (1U << pages_at_once) - 1;
            for (std::size_t index = 0; index < probe_count;) {
                const std::size_t count = probe_count - index < probes_at_once ? 1 : probes_at_once;
                const unsigned fetched =
                    index + count == probe_count ? unfetched : unfetched & -unfetched;
                count == 1 ? scan_span<1>(span, fields, probes + index, fetched, kept + index)
                           : scan_span<probes_at_once>(span, fields, probes + index, fetched,
                                                       kept + index);
                unfetched ^= fetched;
                index += count;
            }
        }
    }
}

// The signs of one vector of coordinates, from `first` on.
ASSOCMEM_INLINE ByteBits signs_at(const std::uint32_t* signs, std::size_t first) {
    const std::uint32_t* word = signs + first / word_dims * page_rows;
    std::uint64_t bits = *word >> first % word_dims;
    if (vector_bytes > word_dims) bits |= std::uint64_t{word[page_rows]} << word_dims;
    return static_cast<ByteBits>(bits);
}

// Calls use(first, levels) on each vector of a row's signed levels.
template <std::size_t bits, class Use>
ASSOCMEM_INLINE void for_levels(const std::uint32_t* signs, const std::uint8_t* magnitudes,
                                std::size_t dim, const Use& use) {
    static constexpr Levels table = levels<bits>;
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
            use(group + at, reinterpret_cast<SignedBytes>(level));
        }
    }
}

template <std::size_t bits>
std::int32_t product(const std::uint32_t* signs, const std::uint8_t* magnitudes,
                     const std::int16_t* query, std::size_t dim) {
    Ints sums{};
    for_levels<bits>(signs, magnitudes, dim,
                     [&](std::size_t first, SignedBytes x)
                         ASSOCMEM_INLINE_LAMBDA { sums = add_products(sums, x, query + first); });
    return fold<1>(sums)[0];
}

template <std::size_t bits>
void expand(const std::uint32_t* signs, const std::uint8_t* magnitudes, float scale,
            std::size_t dim, float* out) {
    for_levels<bits>(signs, magnitudes, dim,
                     [&](std::size_t first, SignedBytes x) ASSOCMEM_INLINE_LAMBDA {
                         std::int8_t values[vector_bytes];
                         store(values, x);
                         for (std::size_t i = 0; i < vector_bytes; ++i)
                             out[first + i] = static_cast<float>(values[i]) * scale;
                     });
}

constexpr SearchKernels all{prepare_batch,
                            scan,
                            {product<1>, product<2>, product<4>, product<8>},
                            {expand<1>, expand<2>, expand<4>, expand<8>}};

}  // namespace

const SearchKernels SearchKernels::ASSOCMEM_TARGET = all;

}  // namespace assocmem::vectors
