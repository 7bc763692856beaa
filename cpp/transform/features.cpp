#include "transform/features.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "kernels/feature_kernels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"
#include "transform/row_reader.hpp"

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
    const std::size_t grain =
        round_up(2 * grain_for((flips.size() + components) / 8), row_group(rows));

    std::atomic<bool> finite = true;
    parallel_for(rows.rows, grain, [&](std::size_t begin, std::size_t end) {
        Buffer<T> work(block);
        RowReader<T> reader(rows, begin, end);
        for (std::size_t row = begin; row < end; ++row) {
            reader.read_next(work.data());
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
