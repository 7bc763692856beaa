#include "simd/sum_kernels.hpp"

#include "simd/narrow_sums.hpp"
#include "simd/row_sums.hpp"
#include "simd/table_sums.hpp"

namespace assocmem {
namespace {

// With fewer keys, filling tables costs more than it saves.
constexpr std::size_t keys_for_recall_tables = 4, keys_for_spread_tables = 6;

template <class T>
void dense_recall(const BitRows& codes, const T* weights, ColumnRange columns, T* values) {
    if (columns.width == 1) return recall_narrow<T, 1>(codes, weights, values);
    if (columns.width == 2) return recall_narrow<T, 2>(codes, weights, values);
    if (columns.width == 3) return recall_narrow<T, 3>(codes, weights, values);
    if (columns.width == 4) return recall_narrow<T, 4>(codes, weights, values);
    if (codes.rows >= keys_for_recall_tables)
        return recall_by_tables(codes, weights, columns, values);
    recall_by_rows(DenseTerms{codes}, weights, columns, values);
}

template <class T>
void dense_spread(const BitRows& codes, const T* steps, ColumnRange columns, T* weights) {
    if (columns.width == 1) return spread_narrow<T, 1>(codes, steps, weights);
    if (columns.width == 2) return spread_narrow<T, 2>(codes, steps, weights);
    if (columns.width == 3) return spread_narrow<T, 3>(codes, steps, weights);
    if (columns.width == 4) return spread_narrow<T, 4>(codes, steps, weights);
    if (codes.rows >= keys_for_spread_tables)
        return spread_by_tables(codes, steps, columns, weights);
    spread_by_rows(DenseTerms{codes}, steps, columns, weights);
}

template <class T>
void sparse_recall(const EntryRows& codes, const T* weights, ColumnRange columns, T* values) {
    recall_by_rows(SparseTerms{codes}, weights, columns, values);
}

template <class T>
void sparse_spread(const EntryRows& codes, const T* steps, ColumnRange columns, T* weights) {
    spread_by_rows(SparseTerms{codes}, steps, columns, weights);
}

template <class T>
void substitute(T* errors, std::size_t keys, ColumnRange columns, const std::int32_t* overlaps,
                const T* gains, std::size_t gain_stride) {
    const std::size_t width = columns.width;
    for_column_tiles<T, 4>(columns, [&](const auto tile) ASSOCMEM_INLINE_LAMBDA {
        for (std::size_t i = 0; i < keys; ++i) {
            auto error = tile.read(errors + i * width);
            for (std::size_t j = 0; j < i; ++j) {
                error =
                    error + tile.read(errors + j * width) * static_cast<T>(overlaps[i * keys + j]);
            }
            tile.write(errors + i * width, error * tile.read(gains + i * gain_stride));
        }
    });
}

template <class T>
constexpr Sums<T> sums = {dense_recall<T>, sparse_recall<T>, dense_spread<T>, sparse_spread<T>,
                          substitute<T>};

}  // namespace

const SumKernels SumKernels::ASSOCMEM_TARGET = {sums<float>, sums<double>};

}  // namespace assocmem
