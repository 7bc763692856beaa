#include "kernels/sum_kernels.hpp"

#include "kernels/narrow_sums.hpp"
#include "kernels/nibble_sums.hpp"
#include "kernels/row_sums.hpp"
#include "kernels/table_sums.hpp"

namespace assocmem {
namespace {

// With fewer keys, filling tables costs more than it saves.
constexpr std::size_t keys_for_recall_tables = 4, keys_for_transposed_tables = 6;

template <class T>
void dense_recall(const BitRows& codes, const T* weights, ColumnRange columns, T* values) {
    if constexpr (vector_bytes == 64) {
        if (suits_nibbles<T>(codes, columns.width))
            return recall_by_nibbles(codes, weights, columns.width, values);
    }
    if (columns.width == 1) return recall_narrow<T, 1>(codes, weights, values);
    if (columns.width == 2) return recall_narrow<T, 2>(codes, weights, values);
    if (columns.width == 3) return recall_narrow<T, 3>(codes, weights, values);
    if (columns.width == 4) return recall_narrow<T, 4>(codes, weights, values);
    if (codes.rows >= keys_for_recall_tables)
        return recall_by_tables(codes, weights, columns, values);
    recall_by_rows(DenseTerms{codes}, weights, columns, values);
}

template <class T>
void dense_transposed(const BitRows& codes, const T* steps, ColumnRange columns, T* weights) {
    if constexpr (vector_bytes == 64) {
        if (suits_nibbles<T>(codes, columns.width))
            return transposed_by_nibbles(codes, steps, columns.width, weights);
    }
    if (columns.width == 1) return transposed_narrow<T, 1>(codes, steps, weights);
    if (columns.width == 2) return transposed_narrow<T, 2>(codes, steps, weights);
    if (columns.width == 3) return transposed_narrow<T, 3>(codes, steps, weights);
    if (columns.width == 4) return transposed_narrow<T, 4>(codes, steps, weights);
    if (codes.rows >= keys_for_transposed_tables)
        return transposed_by_tables(codes, steps, columns, weights);
    transposed_by_rows(DenseTerms{codes}, steps, columns, weights);
}

template <class T>
void sparse_recall(const EntryRows& codes, const T* weights, ColumnRange columns, T* values) {
    recall_by_rows(SparseTerms{codes}, weights, columns, values);
}

template <class T>
void sparse_transposed(const EntryRows& codes, const T* steps, ColumnRange columns, T* weights) {
    transposed_by_rows(SparseTerms{codes}, steps, columns, weights);
}

// Turns `count` errors from `first` on into steps. They share the reading of each earlier step.
template <std::size_t count, class T, class Tile>
ASSOCMEM_INLINE void substitute_rows(const Tile tile, std::size_t first, T* errors,
                                     std::size_t keys, std::size_t width,
                                     const std::int32_t* overlaps, const T* gains,
                                     std::size_t gain_stride) {
    typename Tile::Row sums[count];
    const auto pass_on = [&](std::size_t j, const auto& step,
                             std::size_t from) ASSOCMEM_INLINE_LAMBDA {
        unrolled<count>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
            if (i < from) return;
            sums[i] = sums[i] + step * static_cast<T>(overlaps[(first + i) * keys + j]);
        });
    };
    unrolled<count>(
        [&](auto i) ASSOCMEM_INLINE_LAMBDA { sums[i] = tile.read(errors + (first + i) * width); });
    for (std::size_t j = 0; j < first; ++j) pass_on(j, tile.read(errors + j * width), 0);
    unrolled<count>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
        const auto step = sums[i] * tile.read(gains + (first + i) * gain_stride);
        tile.write(errors + (first + i) * width, step);
        pass_on(first + i, step, i + 1);
    });
}

template <class T>
void substitute(T* errors, std::size_t keys, ColumnRange columns, const std::int32_t* overlaps,
                const T* gains, std::size_t gain_stride) {
    constexpr std::size_t several = vector_bytes == 64 ? 4 : 2;
    const std::size_t width = columns.width;
    for_column_tiles<T, 4>(columns, [&](const auto tile) ASSOCMEM_INLINE_LAMBDA {
        std::size_t key = 0;
        for (; key + several <= keys; key += several)
            substitute_rows<several>(tile, key, errors, keys, width, overlaps, gains, gain_stride);
        for (; key < keys; ++key)
            substitute_rows<1>(tile, key, errors, keys, width, overlaps, gains, gain_stride);
    });
}

template <class T>
constexpr Sums<T> sums = {dense_recall<T>, sparse_recall<T>, dense_transposed<T>,
                          sparse_transposed<T>, substitute<T>};

}  // namespace

const SumKernels SumKernels::ASSOCMEM_TARGET = {sums<float>, sums<double>};

}  // namespace assocmem
