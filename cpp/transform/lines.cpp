#include "transform/lines.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"

namespace assocmem {
namespace {

constexpr std::size_t tile_bytes = std::size_t{16} << 10;
// Lines that lie across the cache lines go in wider tiles, so that each fetch is used in full.
constexpr std::size_t wide_tile_lines = 128, wide_tile_bytes = std::size_t{512} << 10;
constexpr std::size_t chunk_bytes = std::size_t{256} << 10;

std::ptrdiff_t destination_bytes(Scalar type) {
    return is_half(type) ? 2 : type == Scalar::float32 ? 4 : 8;
}

// The fewest axes that cover the same elements, with the least destination stride first.
std::vector<Axis> merged(std::vector<Axis> axes) {
    std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.destination_stride); });
    std::size_t kept = 0;
    for (const Axis axis : axes) {
        if (axis.length == 1) continue;
        const Axis next = kept > 0 ? coarser(axes[kept - 1], axes[kept - 1].length) : Axis{};
        if (kept > 0 && next.source_stride == axis.source_stride &&
            next.destination_stride == axis.destination_stride) {
            axes[kept - 1].length *= axis.length;
        } else {
            axes[kept++] = axis;
        }
    }
    axes.resize(kept);
    return axes;
}

// Cuts the lines into panels: the neighbours along the batch axis that is closest in memory.
class Panels {
  public:
    Panels(const Lines& lines, std::size_t element_bytes)
        : lines_(lines), outer_(merged(lines.batch)) {
        const auto least_stride = [](const Axis& axis) {
            const std::ptrdiff_t to = std::abs(axis.destination_stride);
            return axis.source_stride == 0 ? to : std::min(to, std::abs(axis.source_stride));
        };
        const Axis& axis = lines.axis;
        if (!outer_.empty()) {
            const auto closest = std::ranges::min_element(outer_, {}, least_stride);
            side_ = *closest;
            outer_.erase(closest);
            by_columns_ = std::abs(side_.destination_stride) < std::abs(axis.destination_stride);
        }
        const std::size_t bytes = axis.length * element_bytes;
        const bool crosswise =
            by_columns_ || std::abs(side_.source_stride) < std::abs(axis.source_stride);
        const std::size_t wide = crosswise ? std::min(wide_tile_lines, wide_tile_bytes / bytes) : 0;
        width_ = std::clamp(std::max(wide, tile_bytes / bytes), std::size_t{1}, side_.length);
        strips_ = ceil_div(side_.length, width_);
        count_ = strips_;
        for (const Axis& outer : outer_) count_ *= outer.length;
    }

    std::size_t count() const { return count_; }
    // The elements of the largest panel, and whether all are that large.
    std::size_t most_elements() const { return width_ * lines_.axis.length; }
    bool are_equal() const { return side_.length % width_ == 0; }

    Panel operator[](std::size_t index) const {
        const std::size_t first = index % strips_ * width_;
        Axis side = side_;
        side.length = std::min(width_, side.length - first);
        Panel panel{lines_.source, lines_.destination, side, lines_.axis};
        if (by_columns_) std::swap(panel.rows, panel.columns);
        const auto advance = [&](const Axis& axis, std::size_t steps) {
            panel.source += times(steps, axis.source_stride);
            panel.destination += times(steps, axis.destination_stride);
        };
        advance(side, first);
        index /= strips_;
        for (const Axis& outer : outer_) {
            advance(outer, index % outer.length);
            index /= outer.length;
        }
        return panel;
    }

    // The shape of a tile of `count` panels like this one.
    AxisShape shape(const Panel& panel, std::size_t count) const {
        if (by_columns_) return {count, panel.rows.length, panel.columns.length};
        return {count * panel.rows.length, panel.columns.length};
    }

  private:
    const Lines& lines_;
    std::vector<Axis> outer_;
    Axis side_{1, 0, 0};
    bool by_columns_ = false;  // whether a line is a column of its panel, and not a row
    std::size_t width_, strips_, count_;
};

bool is_aligned(const std::byte* address, std::size_t bytes) {
    return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

}  // namespace

Lines Lines::runs(std::size_t length) const {
    Lines result = *this;
    result.batch.push_back(coarser(axis, length));
    result.axis.length = length;
    return result;
}

Lines Lines::across_runs(std::size_t length) const {
    Lines result = runs(length);
    std::swap(result.axis, result.batch.back());
    result.source = destination;
    result.source_type = destination_type;
    result.axis.source_stride = result.axis.destination_stride;
    for (Axis& other : result.batch) other.source_stride = other.destination_stride;
    return result;
}

bool Lines::empty() const {
    return axis.length == 0 || std::ranges::count(batch, 0U, &Axis::length) > 0;
}

std::optional<AxisShape> Lines::dense_shape() const {
    std::ptrdiff_t next = destination_bytes(destination_type);
    if (source_type != destination_type || !is_aligned(source, next) ||
        !is_aligned(destination, next)) {
        return {};
    }
    // Takes `other` as the next axis outwards, if that keeps both arrays dense.
    const auto take = [&](const Axis& other) {
        if (other.source_stride != next || other.destination_stride != next) return false;
        next = times(other.length, next);
        return true;
    };
    const std::vector<Axis> others = merged(batch);
    auto other = others.begin();
    AxisShape shape{1, axis.length};
    if (other != others.end() && take(*other)) shape.inner = other++->length;
    if (axis.length > 1 && !take(axis)) return {};
    if (other != others.end() && take(*other)) shape.outer = other++->length;
    return other == others.end() ? std::optional(shape) : std::nullopt;
}

template <class T>
void map_tiles(const Lines& lines, const DenseMap<T>& map) {
    const Panels panels(lines, sizeof(T));
    const std::size_t elements = panels.most_elements(), bytes = elements * sizeof(T);
    const std::size_t batch =
        panels.are_equal() ? std::clamp(tile_bytes / bytes, std::size_t{1}, panels.count()) : 1;
    const std::size_t grain = round_up(ceil_div(chunk_bytes, bytes), batch);
    parallel_for(panels.count(), grain, [&](std::size_t begin, std::size_t end) {
        Buffer<T> tile(batch * elements);
        std::vector<Panel> held;
        for (std::size_t first = begin; first < end; first += batch) {
            held.clear();
            for (std::size_t i = first; i < std::min(end, first + batch); ++i) {
                held.push_back(panels[i]);
            }
            const Panel& panel = held.front();
            // A panel that is dense in the destination is its own tile.
            const bool direct = held.size() == 1 && lines.source != lines.destination &&
                                !is_half(lines.destination_type) &&
                                panel.is_dense(&Axis::destination_stride, sizeof(T)) &&
                                is_aligned(panel.destination, sizeof(T));
            T* const work = direct ? reinterpret_cast<T*>(panel.destination) : tile.data();
            for (std::size_t i = 0; i < held.size(); ++i) {
                gather(held[i], lines.source_type, work + i * elements);
            }
            map(work, work, panels.shape(panel, held.size()));
            for (std::size_t i = 0; !direct && i < held.size(); ++i) {
                scatter(&tile[i * elements], lines.destination_type, held[i]);
            }
        }
    });
}

template void map_tiles(const Lines&, const DenseMap<float>&);
template void map_tiles(const Lines&, const DenseMap<double>&);
template void map_tiles(const Lines&, const DenseMap<std::uint64_t>&);

}  // namespace assocmem
