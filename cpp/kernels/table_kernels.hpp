// Quick digests of integers, and lookups in a static map.
#pragma once

#include "kernels/fuse_layout.hpp"
#include "kernels/integer_digest.hpp"

namespace assocmem {

// Each takes at most `run` keys.
struct TableKernels {
    static constexpr std::size_t run = 256;

    // `integers` are 64-bit words, which may be unaligned or be `low` itself.
    void (*digest_integers)(IntegerSalts salts, const void* integers, std::size_t count,
                            bool is_signed, std::uint64_t* low, std::uint64_t* high);

    // Writes whether each key passes its check. Unless `values` is null, also writes a row for each
    // key: its value, or if it does not pass, the row `fallback`, or zeros if that is null.
    void (*look_up)(const tables::TableView& table, const std::uint64_t* low,
                    const std::uint64_t* high, std::size_t count, bool* found, void* values,
                    const void* fallback);

    static const TableKernels baseline, avx2, avx512;
};

}  // namespace assocmem
