#include "inputs/row_reader.hpp"

#include <array>
#include <cstdlib>

#include "kernels/transpose_kernels.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

constexpr std::size_t most_rows = 64, most_entries = std::size_t{1} << 18;

// The hardware does not foresee such short runs, so far apart.
void prefetch(const InputMatrix& matrix, std::size_t begin, std::size_t end) {
    const auto step = static_cast<std::size_t>(std::abs(matrix.column_stride));
    for (std::size_t row = begin; row < end; ++row) {
        for (std::size_t column = 0; column < matrix.columns;
             column += ceil_div(cache_line, step)) {
            __builtin_prefetch(matrix.address(row, column));
        }
        __builtin_prefetch(matrix.address(row, matrix.columns - 1));
    }
}

}  // namespace

std::size_t row_group(const InputMatrix& matrix) {
    const bool across = matrix.columns >= 16 && matrix.row_stride != 0 &&
                        std::abs(matrix.row_stride) < std::abs(matrix.column_stride);
    return across ? std::min(most_rows, ceil_div(most_entries, matrix.columns)) : 1;
}

template <class T>
void read_rows(const InputMatrix& matrix, std::size_t begin, std::size_t end, T* out) {
    if (end - begin < 2 || row_group(matrix) == 1) return matrix.read(begin, end, out);
    gather_rows(matrix, begin, end, out, matrix.columns);
}

template <class T>
void gather_rows(const InputMatrix& matrix, std::size_t begin, std::size_t end, T* out,
                 std::size_t stride) {
    constexpr std::size_t strip = 16;
    const Transposer<T>& transposer = kernels<TransposeKernels>();
    const std::size_t width = matrix.columns;
    alignas(cache_line) std::array<T, strip * most_rows> tile;
    for (; begin < end; begin += most_rows, out += most_rows * stride) {
        const std::size_t count = std::min(most_rows, end - begin);
        const InputMatrix columns{matrix.address(begin, 0), matrix.scalar,    width, count,
                                  matrix.column_stride,     matrix.row_stride};
        for (std::size_t first = 0; first < width; first += strip) {
            const std::size_t last = std::min(width, first + strip);
            prefetch(columns, last, std::min(width, last + strip));
            columns.read(first, last, tile.data());
            transposer.transpose(tile.data(), count, last - first, count, out + first, stride);
        }
    }
}

template void read_rows(const InputMatrix&, std::size_t, std::size_t, float*);
template void read_rows(const InputMatrix&, std::size_t, std::size_t, double*);
template void gather_rows(const InputMatrix&, std::size_t, std::size_t, float*, std::size_t);
template void gather_rows(const InputMatrix&, std::size_t, std::size_t, double*, std::size_t);

}  // namespace assocmem
