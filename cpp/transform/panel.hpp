// Moves slices of strided arrays of any type to and from dense tiles.
#pragma once

#include <cstddef>

#include "runtime/input_matrix.hpp"

namespace assocmem {

// An axis that a source and a destination share. Strides are in bytes, and need not be aligned.
struct Axis {
    std::size_t length;
    std::ptrdiff_t source_stride, destination_stride;
};

inline std::ptrdiff_t times(std::size_t count, std::ptrdiff_t stride) {
    return static_cast<std::ptrdiff_t>(count) * stride;
}

// Steps of `count` elements along `axis`.
inline Axis coarser(const Axis& axis, std::size_t count) {
    return {axis.length / count, times(count, axis.source_stride),
            times(count, axis.destination_stride)};
}

inline bool is_half(Scalar type) { return type == Scalar::float16 || type == Scalar::bfloat16; }

// A two-dimensional slice of both arrays, which a tile holds densely by rows.
struct Panel {
    const std::byte* source;
    std::byte* destination;
    Axis rows, columns;

    std::size_t size() const { return rows.length * columns.length; }
    // Whether the strides that `stride` picks are those of a dense array with elements of `bytes`.
    bool is_dense(std::ptrdiff_t Axis::* stride, std::ptrdiff_t bytes) const {
        return columns.*stride == bytes &&
               (rows.length == 1 || rows.*stride == times(columns.length, bytes));
    }
};

// Converts the panel's source, of `type`, to a tile of float, double or std::uint64_t.
template <class T>
void gather(const Panel& panel, Scalar type, T* tile);

// Writes a tile to the panel's destination, which holds T or, for float, a half-precision `type`.
// May overwrite the tile.
template <class T>
void scatter(T* tile, Scalar type, const Panel& panel);

}  // namespace assocmem
