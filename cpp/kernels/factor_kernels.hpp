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

// The term of the group that starts at input i. minus(j) is 1 if input j is subtracted, else 0.
template <class Minus>
constexpr SignedEntry term_for(std::size_t i, const Minus& minus) {
    const unsigned a = minus(i), b = minus(i + 1), c = minus(i + 2), d = minus(i + 3);
    const std::size_t entry = i / 4 % groups_per_pass * 8 | (a ^ c) << 2 | (c ^ d) << 1 | (a ^ b);
    return {static_cast<std::uint8_t>(entry), static_cast<std::uint8_t>(a)};
}

// Paley's matrices of these orders are compiled in, which keeps their tables in registers.
inline constexpr std::size_t compiled_orders[] = {12, 20, 24, 28};
enum class Compiled { no, paley, paley_transposed };

struct SignMatrix {
    std::size_t order;
    const SignedEntry* terms;  // by pass, then by output, then by group
    Compiled compiled;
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
