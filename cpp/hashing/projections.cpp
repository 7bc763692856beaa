#include "hashing/projections.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/projection_kernels.hpp"
#include "runtime/random.hpp"
#include "runtime/target.hpp"

namespace assocmem {

Projections::Projections(std::size_t dim, std::size_t count, double bias, std::uint64_t seed)
    : dim_(dim),
      shape_(dim + (bias != 0 ? 1 : 0), count),
      bias_(bias),
      flips_(shape_.rounds() * shape_.block) {
    const auto scale = static_cast<float>(1 / std::sqrt(static_cast<double>(shape_.block)));
    const std::array flip{scale, -scale};
    Random random(seed);
    for (std::size_t at = 0; at < flips_.size(); at += 64) {
        const std::uint64_t bits = random.next();
        for (std::size_t bit = 0; bit < 64; ++bit) flips_[at + bit] = flip[(bits >> bit) & 1];
    }
}

// Completes a block that holds a padded key, and returns its squared length.
float Projections::complete(const Keys& keys, std::size_t key, float* block) const {
    const auto& kernel = kernels<ProjectionKernels>();
    if (bias_ != 0) block[dim_] = static_cast<float>(bias_);
    const float energy = kernel.energy(block, shape_.block);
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
    for (std::size_t i = 0; i < std::min(exact.size(), shape_.block); ++i) {
        block[i] = static_cast<float>(std::ldexp(exact[i], -exponent));
    }
    return kernel.energy(block, shape_.block);
}

void Projections::run(const Keys& keys, std::size_t begin, std::size_t end,
                      const std::function<void(const Round&)>& read) const {
    std::array<float, ProjectionShape::most_group> energies;
    project_rows(
        shape_, flips_.data(), keys.matrix, begin, end, shape_.group(),
        [&](std::size_t key, std::size_t place, float* block) {
            energies[place] = complete(keys, key, block);
        },
        [&](const ProjectedRows<float>& rows) {
            read({rows.first_row,
                  {energies.data(), rows.rows},
                  rows.blocks,
                  rows.first,
                  rows.count});
        });
}

void Projections::signs(const Keys& keys, std::size_t begin, std::size_t end,
                        std::uint64_t* codes) const {
    const std::size_t words = ceil_div(shape_.count, 64);
    const auto read = [&, &kernel = kernels<ProjectionKernels>()](const Round& round) {
        kernel.signs(round.blocks, round.energies.size(), shape_.block, ceil_div(round.count, 64),
                     codes + (round.first_key - begin) * words + round.first / 64, words);
    };
    run(keys, begin, end, std::cref(read));
    const std::uint64_t last_bits = ~std::uint64_t{0} >> (64 * words - shape_.count);
    for (std::size_t key = 1; key <= end - begin; ++key) codes[key * words - 1] &= last_bits;
}

}  // namespace assocmem
