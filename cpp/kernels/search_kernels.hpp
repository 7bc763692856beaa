// The two stages of a search: a scan of sign bits, and the exact product with a whole code.
#pragma once

#include "kernels/vector_codes.hpp"

namespace assocmem::vectors {

// The scan looks up four signs at a time, as in PQ Fast Scan (Andre, Kermarrec and Le Scouarnec,
// 2015). For each word of signs a query has eight tables of 16 bytes: those for the low halves of
// the word's four bytes, and then those for the high halves.
inline constexpr std::size_t word_table_bytes = 128;

// The room for a query's tables, which `prepare_batch` may enlarge.
constexpr std::size_t table_bytes(std::size_t words) { return (words + 2) / 3 * 1024; }

// Entries are summed in bytes for this many words, with one sum for each of a word's four bytes.
// The tables must be small enough that no such sum can pass 255.
inline constexpr std::size_t span_words = 12;

inline constexpr std::size_t max_probes = 64;

// A list of pages is followed by this many more, which may be read but are not reported.
inline constexpr std::size_t pages_past_end = 7;

struct PageView {
    const std::uint32_t* words;
    std::uint64_t rows;  // one bit for each row that may be reported
    std::uint32_t index;
};

struct Hit {
    std::uint32_t location;  // the page's index * page_rows + the row
    std::int32_t sum;        // of the table entries that the row's signs select
    float scale, offset;
    std::uint32_t tag;
};

// For each place in a page, the row with the highest estimate in some pages.
struct Leaders {
    float estimates[page_rows];
    std::int32_t sums[page_rows], pages[page_rows];
};

// One query's part in a scan. A row is a hit if, up to rounding,
// (sum + bias) * scale + offset * along >= threshold.
struct Probe {
    const std::uint8_t* tables;
    std::int32_t bias;
    float along, threshold;
    std::uint32_t tag;  // for its hits
    Hit* hits;          // has room for every row, and moves past the hits
    Leaders* leaders;   // If set, these are updated, and no hits are written.
};

struct SearchKernels {
    static constexpr bool uses_avx512_extensions = true;

    // Rewrites tables for a scan with more than one probe.
    void (*prepare_batch)(std::uint8_t* tables, std::size_t words);
    void (*scan)(const PageView* pages, std::size_t page_count, std::size_t words, Probe* probes,
                 std::size_t probe_count);

    // The product of a row's signed levels with `query`, for 1, 2, 4 and 8 bits. `signs` points
    // into a page. The caller rules out overflow.
    using Product = std::int32_t (*)(const std::uint32_t* signs, const std::uint8_t* magnitudes,
                                     const std::int16_t* query, std::size_t dim);
    Product product[4];

    // Writes the signed levels, times `scale`.
    using Expand = void (*)(const std::uint32_t* signs, const std::uint8_t* magnitudes, float scale,
                            std::size_t dim, float* out);
    Expand expand[4];

    static const SearchKernels baseline, avx2, avx512;
};

}  // namespace assocmem::vectors
