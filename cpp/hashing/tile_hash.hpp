// Albus's CMAC: overlapping grids, each of which gives a point one signed row.
#pragma once

#include <span>
#include <vector>

#include "hashing/hash.hpp"
#include "hashing/segments.hpp"

namespace assocmem {

class TileHash final : public SparseHash {
  public:
    // A period of 0 leaves its axis unbounded. Otherwise the axis wraps, and its width becomes the
    // nearest one that divides the period.
    TileHash(std::span<const double> widths, std::span<const double> periods, std::size_t size,
             std::size_t tilings, std::uint64_t seed);
    void encode(const Keys& keys, std::size_t begin, std::size_t end,
                Entry* entries) const override;

  private:
    struct Axis {
        double width, period, tiles;
        std::uint64_t salt;
    };

    void add_axis(std::size_t index, double coordinate, std::uint64_t* sums) const;

    std::vector<Axis> axes_;
    std::vector<std::uint64_t> tiling_salts_;
    Segments segments_;
};

}  // namespace assocmem
