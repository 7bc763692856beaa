// One rotated query, made ready for the rows of one centre.
//
// The score of a row is base + along * offset + <q, r>, where q is what the centre leaves of the
// query and r is the row's residual. For the Euclidean metric that is -distance^2 / 2.
#pragma once

#include "kernels/quantiser_kernels.hpp"
#include "kernels/search_kernels.hpp"
#include "vectors/centres.hpp"

namespace assocmem::vectors {

class Query {
  public:
    Query(const Format& format, const float* rotated, const Centre& centre);

    // From the whole code.
    float score(Row row) const {
        const std::int32_t sum = product_(row.coarse, row.fine, entries_.data(), format_->dim);
        return static_cast<float>(sum) * rounded_.step * row.level_scale(*format_) +
               exact(row.offset(*format_));
    }

    // Writes the tables for a scan with `probe_count` queries. All of the following need them.
    void make_tables(std::uint8_t* tables, std::size_t probe_count);

    // What the signs say of a row's score, which rises with the bias.
    float estimate(const Hit& hit, std::int32_t bias) const {
        return static_cast<float>(hit.sum + bias) * (hit.scale * unit_) + exact(hit.offset);
    }

    // The bias that gives the expected score.
    std::int32_t centre_bias() const { return -total_ / 2; }
    // The bias that gives an upper bound, for rows that score at least `threshold`. It never rises
    // with the threshold.
    std::int32_t upper_bias(float threshold) const;

    // Finds every row whose upper bound reaches the threshold.
    Probe probe(const std::uint8_t* tables, float threshold) const;
    // Ranks rows by their expected scores.
    Probe probe(const std::uint8_t* tables, Leaders& leaders) const;

  private:
    float exact(float offset) const { return offset * along_ + base_; }

    const Format* format_;
    SearchKernels::Product product_;
    Buffer<std::int16_t> entries_;
    Rounded rounded_;
    float along_, base_;

    // The tables hold q in multiples of unit_ / 2, whose magnitudes sum to total_.
    float unit_ = 0, inverse_unit_ = 0, rounding_variance_ = 0;
    std::int32_t total_ = 0;
};

}  // namespace assocmem::vectors
