#include "transform/panel.hpp"

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "inputs/row_reader.hpp"
#include "kernels/half_kernels.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

template <class Visit>
void with_half_kernels(Scalar type, const Visit& visit) {
    if (type == Scalar::float16)
        return visit(static_cast<const HalfSteps<Float16>&>(kernels<HalfKernels>()));
    visit(static_cast<const HalfSteps<BFloat16>&>(kernels<HalfKernels>()));
}

void widen(Scalar type, const std::byte* source, std::size_t count, float* destination) {
    with_half_kernels(type, [&]<class Half>(const HalfSteps<Half>& kernel) {
        kernel.widen(reinterpret_cast<const Half*>(source), count, destination);
    });
}

void narrow(Scalar type, const float* source, std::size_t count, void* destination) {
    with_half_kernels(type, [&]<class Half>(const HalfSteps<Half>& kernel) {
        kernel.narrow(source, count, static_cast<Half*>(destination));
    });
}

// Copies elements of `bytes` from the source to the destination.
template <std::size_t bytes>
void copy(const Panel panel) {
    const auto& [source, destination, rows, columns] = panel;
    const bool packed = columns.source_stride == bytes && columns.destination_stride == bytes;
    if constexpr (bytes < 32) {
        // Short rows, such as complex numbers, move as one element.
        if (packed && columns.length * bytes <= 32 && columns.length % 2 == 0) {
            return copy<2 * bytes>({source, destination, rows, coarser(columns, 2)});
        }
    }
    if (columns.length == 1 && rows.length > 1)
        return copy<bytes>({source, destination, columns, rows});
    for (std::size_t row = 0; row < rows.length; ++row) {
        const std::byte* from = source + times(row, rows.source_stride);
        std::byte* to = destination + times(row, rows.destination_stride);
        if (packed && columns.length * bytes > 32) {
            std::memcpy(to, from, columns.length * bytes);
            continue;
        }
#pragma GCC unroll 4
        for (std::size_t i = 0; i < columns.length; ++i) {
            std::memcpy(to + times(i, columns.destination_stride),
                        from + times(i, columns.source_stride), bytes);
        }
    }
}

template <std::size_t bytes>
void copy_in(Panel panel, void* tile) {
    panel.destination = static_cast<std::byte*>(tile);
    panel.columns.destination_stride = bytes;
    panel.rows.destination_stride = times(panel.columns.length, bytes);
    copy<bytes>(panel);
}

template <std::size_t bytes>
void copy_out(const void* tile, Panel panel) {
    panel.source = static_cast<const std::byte*>(tile);
    panel.columns.source_stride = bytes;
    panel.rows.source_stride = times(panel.columns.length, bytes);
    copy<bytes>(panel);
}

}  // namespace

template <class T>
void gather(const Panel& panel, Scalar type, T* tile) {
    const auto& [source, destination, rows, columns] = panel;
    if constexpr (std::is_same_v<T, float>) {
        if (is_half(type) && panel.is_dense(&Axis::source_stride, 2)) {
            return widen(type, source, panel.size(), tile);
        }
        if (is_half(type) && columns.source_stride == 2 && columns.length >= min_half_row) {
            for (std::size_t row = 0; row < rows.length; ++row, tile += columns.length) {
                widen(type, source + times(row, rows.source_stride), columns.length, tile);
            }
            return;
        }
    }
    const InputMatrix matrix{
        source, type, rows.length, columns.length, rows.source_stride, columns.source_stride};
    constexpr Scalar own = std::is_integral_v<T> ? Scalar::int64
                           : sizeof(T) == 4      ? Scalar::float32
                                                 : Scalar::float64;
    if (type == own && row_group(matrix) == 1) return copy_in<sizeof(T)>(panel, tile);
    if constexpr (std::is_integral_v<T>) {
        matrix.read(0, rows.length, tile);
    } else {
        read_rows(matrix, 0, rows.length, tile);
    }
}

template <class T>
void scatter(T* tile, Scalar type, const Panel& panel) {
    if constexpr (std::is_same_v<T, float>) {
        if (is_half(type)) {
            const bool dense = panel.is_dense(&Axis::destination_stride, 2);
            narrow(type, tile, panel.size(), dense ? static_cast<void*>(panel.destination) : tile);
            if (!dense) copy_out<2>(tile, panel);
            return;
        }
    }
    copy_out<sizeof(T)>(tile, panel);
}

template void gather(const Panel&, Scalar, float*);
template void gather(const Panel&, Scalar, double*);
template void gather(const Panel&, Scalar, std::uint64_t*);
template void scatter(float*, Scalar, const Panel&);
template void scatter(double*, Scalar, const Panel&);
template void scatter(std::uint64_t*, Scalar, const Panel&);

}  // namespace assocmem
