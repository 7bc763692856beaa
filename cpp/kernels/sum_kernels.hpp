// Products of codes with weights. Up to eight columns must be taken whole.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/bit_rows.hpp"
#include "kernels/column_range.hpp"

namespace assocmem {

// Sparse codes: `active` entries a key, each twice its row plus one if negative. Kernels fetch
// weights for the `lookahead` entries that follow, so those must be readable.
struct EntryRows {
    static constexpr std::size_t lookahead = 48;

    const std::uint32_t* data;
    std::size_t keys, active;
};

template <class T>
struct Sums {
    // values += codes weights. With dense codes the weights have 64 rows for each word.
    void (*dense_recall)(const BitRows& codes, const T* weights, ColumnRange columns, T* values);
    void (*sparse_recall)(const EntryRows& codes, const T* weights, ColumnRange columns, T* values);

    // weights += codes' steps
    void (*dense_transposed)(const BitRows& codes, const T* steps, ColumnRange columns, T* weights);
    void (*sparse_transposed)(const EntryRows& codes, const T* steps, ColumnRange columns,
                              T* weights);

    // Forward substitution, which turns errors into Kaczmarz steps. For i ascending: e[i] =
    // gains[i] (e[i] + sum_{j < i} overlaps[i, j] e[j]). The rows of `gains` are `gain_stride`
    // apart, and those of `overlaps` are `keys` apart.
    void (*substitute)(T* errors, std::size_t keys, ColumnRange columns,
                       const std::int32_t* overlaps, const T* gains, std::size_t gain_stride);
};

struct SumKernels : Sums<float>, Sums<double> {
    static const SumKernels baseline, avx2, avx512;
};

}  // namespace assocmem
