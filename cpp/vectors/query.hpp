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
        return static_cast<float>(sum) * rounded_.step * row.level_scale(*format_) + exact(row);
    }

    // Writes the scan's tables, which all of the following need.
    void make_tables(std::uint8_t* tables);

    // What the signs say of a row's score: a line in the sum of its table entries.
    struct Estimate {
        std::int32_t sum;
        float slope, intercept;

        float with(std::int32_t bias) const {
            return static_cast<float>(sum + bias) * slope + intercept;
        }
    };
    Estimate estimate(Row row, std::int32_t sum) const {
        return {sum, row.scale(*format_) * unit_, exact(row)};
    }

    // The bias that gives the expected score.
    std::int32_t centre_bias() const { return -total_ / 2; }
    // The bias that gives an upper bound, for rows that score at least `threshold`. It never rises
    // with the threshold.
    std::int32_t upper_bias(float threshold) const;

    Probe probe(const std::uint8_t* tables, float threshold, PageHits* hits) const {
        return {tables, upper_bias(threshold), unit_, along_, base_, threshold, hits};
    }

  private:
    float exact(Row row) const { return row.offset(*format_) * along_ + base_; }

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
