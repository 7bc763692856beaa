// The two stages of a search: a scan of sign bits, and the exact product with a whole code.
#pragma once

#include "kernels/vector_codes.hpp"

namespace assocmem::vectors {

// The scan looks up four signs at a time, as in PQ Fast Scan (Andre, Kermarrec and Le Scouarnec,
// 2015). For each word of signs a query has eight tables of 16 bytes: those for the low halves of
// the word's four bytes, and then those for the high halves.
inline constexpr std::size_t word_table_bytes = 128;

// Entries are summed in bytes for this many words, with one sum for each of a word's four bytes.
// The tables must be small enough that no such sum can pass 255.
inline constexpr std::size_t span_words = 12;

inline constexpr std::size_t max_probes = 16;

struct PageView {
    const std::uint32_t* words;
    std::uint64_t rows;  // one bit for each row that may be reported
};

struct alignas(64) PageHits {
    std::int32_t sums[page_rows];  // of the table entries that each row's signs select
    std::uint64_t rows;
    std::size_t page;  // its place in the list that was scanned
};

// One query's part in a scan. A row is a hit if
// float(sum + bias) * (scale * unit) + (offset * along + base) >= threshold.
struct Probe {
    const std::uint8_t* tables;
    std::int32_t bias;
    float unit, along, base, threshold;
    PageHits* hits;  // has room for every page, and moves past those with a hit
};

struct SearchKernels {
    static constexpr bool uses_avx512_extensions = true;

    void (*scan)(const PageView* pages, std::size_t page_count, std::size_t words, Probe* probes,
                 std::size_t probe_count);

    // The product of a row's signed levels with `query`, for 1, 2, 4 and 8 bits. `signs` points
    // into a page. The caller rules out overflow.
    using Product = std::int32_t (*)(const std::uint32_t* signs, const std::uint8_t* magnitudes,
                                     const std::int16_t* query, std::size_t dim);
    Product product[4];

    static const SearchKernels baseline, avx2, avx512;
};

}  // namespace assocmem::vectors
