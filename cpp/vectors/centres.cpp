#include "vectors/centres.hpp"

#include <cmath>

#include "kernels/quantiser_kernels.hpp"
#include "runtime/target.hpp"

namespace assocmem::vectors {
namespace {

// Squared distances in units of the spread, from which a row looks for a better centre, and from
// which it opens one.
constexpr float far = 2, jump = 4;
constexpr std::size_t recent_centres = 32;

// The spread follows this many rows, and is trusted from the smaller number on.
constexpr float spread_rows = 64, trusted_rows = 8;

// Drift opens a centre once it has added as much squared error as this many rows have in all. A
// centre from few samples is given up sooner.
constexpr float patience_per_sample = 16, max_patience = 768;
// A centre that is the mean of the rows to come is given up later.
constexpr float foreseen_patience = 2048;
constexpr float drift_rows = 8192;
constexpr std::size_t rows_between_checks = 16;

// Jumps get fewer centres than drift, so that outliers cannot take them all.
constexpr std::size_t centres_for_jumps = 16, centres_for_drift = 32, rows_per_centre = 2048;

const QuantiserKernels& kernel() { return kernels<QuantiserKernels>(); }

float distance_to(const Centre& centre, const float* row) {
    return kernel().squared_distance(row, centre.mean.data(), centre.mean.size());
}

Buffer<float> mean_residual(const Centre& centre) {
    Buffer<float> mean = centre.residuals;
    kernel().scale(mean.data(), 1 / centre.statistics.count, mean.size());
    return mean;
}

float squared_length(const Buffer<float>& x) { return kernel().dot(x.data(), x.data(), x.size()); }

}  // namespace

Centre::Centre(Buffer<float> position, float samples)
    : mean(std::move(position)), residuals(mean.size(), 0), statistics{samples} {
    const float length = std::sqrt(squared_length(mean));
    inverse_length = length >= min_length ? 1 / length : 0;
}

float Centre::along(const float* x) const {
    return kernel().dot(x, mean.data(), mean.size()) * inverse_length;
}

Centre centre_of(const float* rows, std::size_t count, std::size_t dim) {
    // Summing differences from the first row keeps the digits that a large offset would take.
    Buffer<float> mean(dim, 0);
    for (std::size_t row = 1; row < count; ++row)
        kernel().add_difference(rows + row * dim, rows, mean.data(), dim);
    const auto samples = static_cast<float>(count);
    for (std::size_t i = 0; i < dim; ++i) mean[i] = rows[i] + mean[i] / samples;
    return {std::move(mean), samples};
}

std::size_t Centres::nbytes() const {
    if (centres_.empty()) return 0;
    return size() * (sizeof(Centre) + 2 * centres_[0].mean.size() * sizeof(float));
}

std::uint32_t Centres::add(Centre centre) {
    centres_.push_back(std::move(centre));
    return static_cast<std::uint32_t>(size() - 1);
}

std::uint32_t Centres::find_or_add(const Centre& centre) {
    const auto found = std::ranges::find(centres_, centre.mean, &Centre::mean);
    if (found == centres_.end()) return add(centre);
    return static_cast<std::uint32_t>(found - centres_.begin());
}

void Centres::erase(std::size_t index) {
    centres_.erase(centres_.begin() + static_cast<std::ptrdiff_t>(index));
    if (current_ > 0 && current_ >= index) --current_;
}

void Centres::assign(const float* rows, std::span<std::uint32_t> chosen, std::size_t total,
                     bool foreseen) {
    const std::size_t dim = centres_[0].mean.size(), earned = total / rows_per_centre;
    for (std::size_t index = 0; index < chosen.size(); ++index) {
        const float* row = rows + index * dim;
        const float distance = leave_if_far(row, distance_to(centres_[current_], row),
                                            size() < centres_for_jumps + earned);
        const auto taken_by = static_cast<std::uint32_t>(current_);
        chosen[index] = taken_by;

        Centre& centre = centres_[current_];
        auto& [samples, count, spread, seen] = centre.statistics;
        kernel().add_difference(row, centre.mean.data(), centre.residuals.data(), dim);
        seen = std::min(seen + 1, spread_rows);
        spread += (distance - spread) / seen;
        if (++count >= drift_rows) {
            count /= 2;
            kernel().scale(centre.residuals.data(), 0.5F, dim);
        }
        if (static_cast<std::size_t>(count) % rows_between_checks == 0 &&
            size() < centres_for_drift + earned && has_drifted(foreseen && current_ == 0)) {
            follow_drift();
            // The earlier rows of this call are not coded yet, so they can still move.
            for (std::size_t earlier = 0; earlier <= index; ++earlier) {
                const float* x = rows + earlier * dim;
                if (chosen[earlier] == taken_by &&
                    distance_to(centres_[current_], x) < distance_to(centres_[taken_by], x))
                    chosen[earlier] = static_cast<std::uint32_t>(current_);
            }
        }
    }
}

// Returns the row's squared distance from what is then the current centre.
float Centres::leave_if_far(const float* row, float distance, bool may_open) {
    const Centre::Statistics usual = centres_[current_].statistics;
    if (usual.seen < trusted_rows || distance <= far * usual.spread) return distance;

    float nearest = distance / far;  // A small gain is no reason to change.
    for (std::size_t index = size() - std::min(size(), recent_centres); index < size(); ++index) {
        const float other = distance_to(centres_[index], row);
        if (other < nearest) {
            nearest = distance = other;
            current_ = index;
        }
    }
    const Centre::Statistics found = centres_[current_].statistics;
    if (!may_open || distance <= jump * std::max(usual.spread, found.spread)) return distance;

    current_ = add(centre_of(row, 1, centres_[0].mean.size()));
    centres_[current_].statistics.seen = trusted_rows;
    return centres_[current_].statistics.spread = usual.spread;
}

bool Centres::has_drifted(bool foreseen) const {
    const auto& [samples, count, spread, seen] = centres_[current_].statistics;
    const float bias = squared_length(mean_residual(centres_[current_]));
    const float patience =
        std::min(foreseen ? foreseen_patience : max_patience, patience_per_sample * samples);
    return bias > 0 && bias / patience > (spread - bias) / count;
}

void Centres::follow_drift() {
    Centre& old = centres_[current_];
    Buffer<float> mean = mean_residual(old);
    const float spread = old.statistics.spread - squared_length(mean);
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += old.mean[i];
    Centre centre(std::move(mean), old.statistics.count);
    if (spread > 0) {
        centre.statistics.spread = spread;
        centre.statistics.seen = trusted_rows;
    }
    std::ranges::fill(old.residuals, 0);
    old.statistics.count = 0;
    current_ = add(std::move(centre));
}

}  // namespace assocmem::vectors
