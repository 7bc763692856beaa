// Runs a map of dense arrays along one axis of arrays of any type and layout.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/input_matrix.hpp"
#include "transform/fwht.hpp"
#include "transform/panel.hpp"

namespace assocmem {

// The vectors along one `axis` of two arrays of one shape, which are the same or do not overlap.
// The destination holds float32, float64, int64, or the source's half-precision type.
struct Lines {
    const std::byte* source;
    std::byte* destination;
    Scalar source_type, destination_type;
    Axis axis;
    std::vector<Axis> batch;  // the other axes, in any order

    // Each run of `length` elements as a line of its own.
    Lines runs(std::size_t length) const;
    // The lines that cross those runs, in place in the destination.
    Lines across_runs(std::size_t length) const;

    bool empty() const;
    // Their shape, if both arrays are dense and aligned, and have one type and one layout.
    std::optional<AxisShape> dense_shape() const;
};

// Writes the image of a dense array. The destination is the source or does not overlap it.
template <class T>
using DenseMap = std::function<void(const T* source, T* destination, const AxisShape& shape)>;

// Converts cache-sized tiles of whole lines to T, maps them, and converts them to the destination.
// T is float, double or std::uint64_t.
template <class T>
void map_tiles(const Lines& lines, const DenseMap<T>& map);

}  // namespace assocmem
