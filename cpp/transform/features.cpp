#include "transform/features.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <stdexcept>

#include "kernels/feature_kernels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"
#include "transform/structured_projection.hpp"

namespace assocmem {
namespace {

// Writes one row's components that come from `count` projections, starting with number `first`.
template <class T>
void finish(const FeatureMap<T>& map, const T* projections, std::size_t first, std::size_t count,
            T* out) {
    if (map.frequencies.empty()) {
        const T amplitude = map.amplitude;
        std::transform(projections, projections + count, out + first,
                       [amplitude](T projection) { return amplitude * projection; });
        return;
    }
    const FeatureSteps<T>& kernel = kernels<FeatureKernels>();
    const auto write = [&](std::size_t pairs, T* sines) {
        kernel.sincos(projections, &map.frequencies[first], &map.phases[first], pairs,
                      map.amplitude, out + first, sines);
    };
    // The last cosine of an odd number of components has no sine.
    const std::size_t pairs = std::min(count, map.components / 2 - first);
    if (pairs < count) write(count, nullptr);
    write(pairs, out + ceil_div(map.components, 2) + first);
}

}  // namespace

template <class T>
bool FeatureMap<T>::apply(const InputMatrix& rows, T* out) const {
    const ProjectionShape shape(rows.columns,
                                frequencies.empty() ? components : ceil_div(components, 2));
    if (components == 0 || flips.size() != shape.rounds() * shape.block ||
        phases.size() != frequencies.size() ||
        (!phases.empty() && phases.size() != round_up(shape.count, shape.block))) {
        throw std::invalid_argument("the fitted arrays do not match each other or the input");
    }
    const std::size_t grain =
        round_up(2 * grain_for((flips.size() + components) / 8), row_group(rows));

    // Rows that take several rounds go alone, so that the results are written in order.
    const std::size_t group = shape.count > shape.block ? 1 : shape.group();
    std::atomic<bool> finite = true;
    const auto read = [&](const ProjectedRows<T>& some) {
        for (std::size_t i = 0; i < some.rows; ++i) {
            const T* block = some.blocks + i * shape.block;
            finish(*this, block, some.first, some.count, out + (some.first_row + i) * components);
            // Every entry of the row has reached every projection.
            if (!std::isfinite(block[0])) finite = false;
        }
    };
    parallel_for(rows.rows, grain, [&](std::size_t begin, std::size_t end) {
        project_rows(shape, flips.data(), rows, begin, end, group, [](auto...) {}, read);
    });
    return finite;
}

template struct FeatureMap<float>;
template struct FeatureMap<double>;

}  // namespace assocmem
