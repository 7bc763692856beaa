#include "kernels/transpose_kernels.hpp"

#include "kernels/streaming.hpp"
#include "simd/transpose.hpp"

namespace assocmem {
namespace {

template <class T>
void transpose(const T* source, std::size_t source_stride, std::size_t rows, std::size_t columns,
               T* destination, std::size_t destination_stride) {
    const auto move_squares = [=](std::size_t height, std::size_t width, auto in,
                                  auto out) ASSOCMEM_INLINE_LAMBDA {
        // The last square of each side overlaps the one before, which needs no masks.
        for (std::size_t top = 0; top < rows; top += height) {
            for (std::size_t left = 0; left < columns; left += width) {
                const std::size_t row = smaller(top, rows - height),
                                  column = smaller(left, columns - width);
                Vector<T> x[lanes<T>];
                std::size_t from = row * source_stride + column,
                            to = column * destination_stride + row;
                ASSOCMEM_UNROLL
                for (std::size_t i = 0; i < lanes<T>;
                     ++i, from = optimisation_barrier(from + source_stride, source_stride)) {
                    x[i] = i < height ? in.get(source + from) : Vector<T>{};
                }
                transpose_square<T>(x);
                ASSOCMEM_UNROLL
                for (std::size_t i = 0; i < lanes<T>;
                     ++i, to = optimisation_barrier(to + destination_stride, destination_stride)) {
                    if (i < width) out.put(destination + to, x[i]);
                }
            }
        }
    };
    const std::size_t height = smaller(rows, lanes<T>), width = smaller(columns, lanes<T>);
    if (height == lanes<T> && width == lanes<T>) {
        move_squares(lanes<T>, lanes<T>, WholeVector<T>{}, WholeVector<T>{});
    } else {
        move_squares(height, width, PartVector<T>{width}, PartVector<T>{height});
    }
}

template <class T>
constexpr Transposer<T> transposer{lanes<T>, transpose<T>};

}  // namespace

const TransposeKernels TransposeKernels::ASSOCMEM_TARGET = {transposer<float>, transposer<double>};

}  // namespace assocmem
