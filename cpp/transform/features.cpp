#include "transform/features.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"
#include "simd/feature_kernels.hpp"

namespace assocmem {
namespace {

// Writes the components that come from the block of projections which starts with number `first`.
template <class T>
void finish(const FeatureMap<T>& map, const T* block, std::size_t first, T* out) {
    if (map.frequencies.empty()) {
        const T amplitude = map.amplitude;
        std::transform(block, block + std::min(map.block, map.components - first), out + first,
                       [amplitude](T projection) { return amplitude * projection; });
        return;
    }
    const FeatureSteps<T>& kernel = kernels<FeatureKernels>();
    const std::size_t cosines = ceil_div(map.components, 2);
    const auto write = [&](std::size_t end, T* sines) {
        kernel.waves(block, &map.frequencies[first], &map.phases[first],
                     std::min(map.block, end - first), map.amplitude, out + first, sines);
    };
    // The last cosine of an odd number of components has no sine.
    if (map.components % 2 != 0 && cosines <= first + map.block) write(cosines, nullptr);
    write(map.components / 2, out + cosines + first);
}

// Reads rows that lie across the cache lines, as a data frame's do, using each line once.
template <class T>
void gather(const InputMatrix& rows, std::size_t begin, std::size_t end, T* out) {
    constexpr std::size_t strip = 64;
    const std::size_t count = end - begin;
    const auto* start = static_cast<const std::byte*>(rows.data) +
                        static_cast<std::ptrdiff_t>(begin) * rows.row_stride;
    const InputMatrix columns{start, rows.scalar,        rows.columns,
                              count, rows.column_stride, rows.row_stride};
    Buffer<T> tile(strip * count);
    for (std::size_t first = 0; first < rows.columns; first += strip) {
        const std::size_t width = std::min(strip, rows.columns - first);
        columns.read(first, first + width, tile.data());
        for (std::size_t row = 0; row < count; ++row) {
            T* entries = out + row * rows.columns + first;
            for (std::size_t i = 0; i < width; ++i) entries[i] = tile[i * count + row];
        }
    }
}

}  // namespace

template <class T>
bool FeatureMap<T>::apply(const InputMatrix& rows, T* out) const {
    const std::size_t dim = rows.columns;
    const std::size_t projections = frequencies.empty() ? components : ceil_div(components, 2);
    if (!std::has_single_bit(block) || block < std::max<std::size_t>(64, dim) || components == 0 ||
        flips.size() % block != 0 || flips.size() < projections + block ||
        phases.size() != frequencies.size() ||
        (!phases.empty() && phases.size() != round_up(projections, block))) {
        throw std::invalid_argument("the fitted arrays do not match each other or the input");
    }
    const std::size_t mixing = flips.size() - round_up(projections, block);
    const FeatureSteps<T>& kernel = kernels<FeatureKernels>();
    const std::size_t group = std::abs(rows.column_stride) > std::abs(rows.row_stride) ? 64 : 1;
    const std::size_t grain = round_up(2 * grain_for((flips.size() + components) / 8), group);

    std::atomic<bool> finite = true;
    parallel_for(rows.rows, grain, [&](std::size_t begin, std::size_t end) {
        Buffer<T> work(block), gathered(group > 1 ? std::min(group, end - begin) * dim : 0);
        for (std::size_t row = begin; row < end; ++row) {
            if (group == 1) {
                rows.read(row, row + 1, work.data());
            } else {
                if (row % group == 0)
                    gather(rows, row, std::min(end, row + group), gathered.data());
                std::copy_n(&gathered[row % group * dim], dim, work.data());
            }
            std::fill(work.data() + dim, work.data() + block, T{0});
            for (std::size_t at = 0; at < flips.size(); at += block) {
                kernel.rotate(work.data(), 1, block, &flips[at]);
                if (at >= mixing) finish(*this, work.data(), at - mixing, out + row * components);
            }
            // Every entry of the row has reached every projection.
            if (!std::isfinite(work[0])) finite = false;
        }
    });
    return finite;
}

template struct FeatureMap<float>;
template struct FeatureMap<double>;

}  // namespace assocmem
