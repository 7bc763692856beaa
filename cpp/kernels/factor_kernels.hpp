// The product with a small matrix of +1 and -1, by the method of Four Russians.
//
// Each group of four inputs a, b, c, d gives a table of the eight sums (a +- b) +- (c +- d). An
// output then adds or subtracts one entry of each table, in the order of the groups.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/rows.hpp"

namespace assocmem {

// The groups whose tables are in the cache together, and the bytes of each input that they cover.
inline constexpr std::size_t groups_per_pass = 8, panel_bytes = 256;

struct SignedEntry {
    // Bits 0, 1 and 2 tell whether b, d and (c +- d) are subtracted. The rest is the group's
    // number within its pass.
    std::uint8_t entry;
    std::uint8_t negative;
};

struct SignMatrix {
    std::size_t order;
    const SignedEntry* terms;  // by pass, then by output, then by group
};

template <class T>
struct FactorSteps {
    // Cuts each row into `order` equal parts, multiplies across the parts, and scales unless T is
    // an integer. Covers the first `width` elements of the parts. With more than one pass, `sums`
    // needs panel_bytes for each output.
    void (*multiply)(const Rows<T>& rows, const SignMatrix& matrix, std::size_t width, T scale,
                     T* sums, Lookahead& ahead);
};

struct FactorKernels : FactorSteps<float>, FactorSteps<double>, FactorSteps<std::uint64_t> {
    static const FactorKernels baseline, avx2, avx512;
};

}  // namespace assocmem
