#include "hashing/projections.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/feature_kernels.hpp"
#include "kernels/projection_kernels.hpp"
#include "runtime/random.hpp"
#include "runtime/target.hpp"
#include "transform/row_reader.hpp"

namespace assocmem {
namespace {

constexpr std::size_t smallest_block = 64, group_floats = 4096;

std::size_t mixing_rounds_for(std::size_t block) {
    return block >= 1024 ? 2 : block >= 256 ? 3 : 4;
}

}  // namespace

Projections::Projections(std::size_t dim, std::size_t count, double bias, std::uint64_t seed)
    : dim_(dim),
      count_(count),
      block_(std::max(smallest_block, std::bit_ceil(dim + (bias != 0 ? 1 : 0)))),
      mixing_rounds_(mixing_rounds_for(block_)),
      bias_(bias),
      flips_(mixing_rounds_ * block_ + round_up(count, block_)) {
    const auto scale = static_cast<float>(1 / std::sqrt(static_cast<double>(block_)));
    const std::array flip{scale, -scale};
    Random random(seed);
    for (std::size_t at = 0; at < flips_.size(); at += 64) {
        const std::uint64_t bits = random.next();
        for (std::size_t bit = 0; bit < 64; ++bit) flips_[at + bit] = flip[(bits >> bit) & 1];
    }
}

// Completes a block that starts with a key, and returns its squared length.
float Projections::complete(const Keys& keys, std::size_t key, float* block) const {
    const auto& kernel = kernels<ProjectionKernels>();
    std::fill(block + dim_, block + block_, 0.0F);
    if (bias_ != 0) block[dim_] = static_cast<float>(bias_);
    const float energy = kernel.energy(block, block_);
    if (energy > 0x1p-60F && energy < 0x1p60F) return energy;

    // The key might overflow or vanish in float32. Scaling it by a power of two changes no code.
    Buffer<double> exact(dim_ + 1, bias_);
    keys.matrix.read(key, key + 1, exact.data());
    double largest = 0;
    for (const double entry : exact) {
        if (!std::isfinite(entry)) keys.require_finite();
        largest = std::max(largest, std::abs(entry));
    }
    if (largest == 0) return 0;
    const int exponent = std::ilogb(largest);
    for (std::size_t i = 0; i < std::min(exact.size(), block_); ++i) {
        block[i] = static_cast<float>(std::ldexp(exact[i], -exponent));
    }
    return kernel.energy(block, block_);
}

void Projections::run(const Keys& keys, std::size_t begin, std::size_t end,
                      const std::function<void(const Round&)>& read) const {
    const FeatureSteps<float>& kernel = kernels<FeatureKernels>();
    const std::size_t group = std::min(end - begin, ceil_div(group_floats, block_));
    Buffer<float> blocks(group * block_);
    std::array<float, group_floats / smallest_block> energies;
    RowReader<float> reader(keys.matrix, begin, end);
    for (; begin < end; begin += group) {
        const std::size_t count = std::min(group, end - begin);
        for (std::size_t i = 0; i < count; ++i) {
            reader.read_next(&blocks[i * block_]);
            energies[i] = complete(keys, begin + i, &blocks[i * block_]);
        }
        for (std::size_t round = 0; round * block_ < flips_.size(); ++round) {
            kernel.rotate(blocks.data(), count, block_, &flips_[round * block_]);
            if (round < mixing_rounds_) continue;
            const std::size_t first = (round - mixing_rounds_) * block_;
            read({begin,
                  {energies.data(), count},
                  blocks.data(),
                  first,
                  std::min(block_, count_ - first)});
        }
    }
}

void Projections::signs(const Keys& keys, std::size_t begin, std::size_t end,
                        std::uint64_t* codes) const {
    const std::size_t words = ceil_div(count_, 64);
    const auto read = [&, &kernel = kernels<ProjectionKernels>()](const Round& round) {
        kernel.signs(round.blocks, round.energies.size(), block_, ceil_div(round.count, 64),
                     codes + (round.first_key - begin) * words + round.first / 64, words);
    };
    run(keys, begin, end, std::cref(read));
    const std::uint64_t last_bits = ~std::uint64_t{0} >> (64 * words - count_);
    for (std::size_t key = 1; key <= end - begin; ++key) codes[key * words - 1] &= last_bits;
}

}  // namespace assocmem
