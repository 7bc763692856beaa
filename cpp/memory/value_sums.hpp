// R = B'Y, summed so that a huge value does not swamp the others for good.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "memory/weighted_codes.hpp"

namespace assocmem {

// Terms are binned by exponent, and each bin has its own sums. A checksum of the terms in each
// column of a bin returns to 0 when all have been removed. That column is then cleared, and its
// rounding errors go with it.
class ValueSums {
  public:
    struct Bin {
        Buffer<double> sums;  // `padded_rows` of them
        std::vector<std::uint64_t> checksums;
    };

    // Bin k has the magnitudes from 2^(32k - 16) up to 2^(32k + 16), and the first all below too.
    static constexpr int first_bin = -3, last_bin = 32;

    ValueSums(std::size_t size, std::size_t width) : size_(size), width_(width) {}

    std::size_t width() const { return width_; }
    const std::map<int, Bin>& bins() const { return bins_; }

    // Adds B' terms, or with a `sign` of -1 removes terms that were added.
    void add(const WeightedCodes& rows, Buffer<double> terms, int sign);
    void merge(const ValueSums& other);
    void decay(double factor);

    // Moves column j to `places[j]`, among `width` columns.
    void widen(std::size_t width, std::span<const std::int64_t> places);

    // Writes R by rows.
    void total(double* out) const;

    void restore(int index, std::span<const double> sums, std::span<const std::uint64_t> checksums);

  private:
    Bin& bin(int index);

    std::size_t size_, width_;
    std::map<int, Bin> bins_;
};

}  // namespace assocmem
