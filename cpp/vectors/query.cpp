#include "vectors/query.hpp"

#include <cmath>

#include "runtime/target.hpp"

namespace assocmem::vectors {
namespace {

// How many standard deviations the upper bound lies above the estimate from the signs.
constexpr float confidence = 2.2F;

// The variance of that estimate about the whole code's score, in units of scale^2 |q|^2, for 1, 2,
// 4 and 8 bits: 1 - c(1) / c(bits), where c is the squared cosine between a normal vector and its
// code.
constexpr float sign_variance[] = {0, 0.279F, 0.357F, 0.363F};

}  // namespace

Query::Query(const Format& format, const float* rotated, const Centre& centre)
    : format_(&format),
      product_(kernels<SearchKernels>().product[format.bits_index()]),
      entries_(format.dim) {
    const bool shifts = format.metric == Metric::euclidean;
    along_ = shifts ? 1 : centre.along(rotated);
    rounded_ = kernels<QuantiserKernels>().round(rotated, centre.mean.data(),
                                                 shifts ? 1 : along_ * centre.inverse_length,
                                                 format.dim, entries_.data());
    base_ = shifts ? rounded_.step * (rounded_.step * rounded_.squares) / -2 : 0;
}

void Query::make_tables(std::uint8_t* tables, std::size_t probe_count) {
    const TableSums sums =
        kernels<QuantiserKernels>().make_tables(entries_.data(), format_->dim, tables);
    if (probe_count > 1) kernels<SearchKernels>().prepare_batch(tables, format_->sign_words);
    total_ = sums.magnitudes;
    unit_ = 2 * rounded_.step * sums.step;
    inverse_unit_ = unit_ > 1e-36F ? 1 / unit_ : 0;
    rounding_variance_ = sums.squared_error;
}

std::int32_t Query::upper_bias(float threshold) const {
    // Only the part of q at right angles to r makes an error, and a high score leaves little of it.
    float across = rounded_.step * (rounded_.step * rounded_.squares);
    if (format_->metric == Metric::euclidean) across = std::min(across, -2 * threshold);
    if (format_->metric == Metric::cosine && threshold > 0)
        across = std::min(across, 1 - threshold * threshold);
    const float variance = sign_variance[format_->bits_index()] * std::max(across, 0.0F) *
                               inverse_unit_ * inverse_unit_ +
                           rounding_variance_ / 4;
    return centre_bias() + static_cast<std::int32_t>(confidence * std::sqrt(variance)) + 1;
}

Probe Query::probe(const std::uint8_t* tables, Leaders& leaders) const {
    const float along = along_ / unit_;
    return {tables, centre_bias(), std::isfinite(along) ? along : 0, 0, 0, nullptr, &leaders};
}

Probe Query::probe(const std::uint8_t* tables, float threshold) const {
    // The scan rounds in its own way, so it is given a little room on both sides.
    const float room = 0x1p-20F * (std::abs(threshold) + std::abs(base_)) + 1e-37F;
    const float along = along_ / unit_, needed = (threshold - base_ - room) / unit_;
    if (!std::isfinite(along) || !std::isfinite(needed))
        return {tables, 0, 0, -1, 0, nullptr, nullptr};  // all rows
    return {tables, upper_bias(threshold) + 1, along, needed, 0, nullptr, nullptr};
}

}  // namespace assocmem::vectors
