#include "hashing/tile_hash.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace assocmem {

TileHash::TileHash(std::span<const double> widths, std::span<const double> periods,
                   std::size_t size, std::size_t tilings, std::uint64_t seed)
    : SparseHash(widths.size(), size, tilings, (widths.size() + 2) * (tilings + 10)),
      tiling_salts_(tilings),
      segments_(size, tilings) {
    if (periods.size() != widths.size()) {
        throw std::invalid_argument("periods must have one entry for each of the widths");
    }
    Random random(seed);
    for (std::size_t i = 0; i < widths.size(); ++i) {
        const double tiles = std::max(1.0, std::round(periods[i] / widths[i]));
        if (tiles > 0x1p52) throw std::invalid_argument("periods must span at most 2**52 widths");
        const double width = periods[i] > 0 ? periods[i] / tiles : widths[i];
        axes_.push_back({width, periods[i], tiles, random.next()});
    }
    for (std::uint64_t& salt : tiling_salts_) salt = random.next();
}

// Adds, for each tiling, a hash of the tile that holds `coordinate` on one axis. Tiling j is
// shifted by j (2 index + 1) / tilings of a tile, so a point is in tile t or t + 1 of each.
void TileHash::add_axis(std::size_t index, double coordinate, std::uint64_t* sums) const {
    const Axis& axis = axes_[index];
    const std::size_t tilings = active();
    const bool wraps = axis.period > 0;
    const double position = (wraps ? std::fmod(coordinate, axis.period) : coordinate) / axis.width;

    // Tile numbers stay floating-point, so none is too large. Past even that range, the coordinate
    // names its own tile.
    const bool in_range = std::isfinite(position);
    const double tile = in_range ? std::floor(position) : coordinate;
    const double fraction = in_range ? position - tile : 0;
    const std::size_t step =
        std::min(tilings - 1, static_cast<std::size_t>(fraction * static_cast<double>(tilings)));
    const auto hashed = [&](double number) {
        if (wraps) number -= axis.tiles * std::floor(number / axis.tiles);
        return Random::mix(std::bit_cast<std::uint64_t>(number + 0.0) ^ axis.salt) +
               (in_range ? 0 : 1);
    };
    const std::array tiles{hashed(tile), hashed(tile + 1)};

    const std::size_t shift = (2 * index + 1) % tilings;
    for (std::size_t tiling = 0, offset = 0; tiling < tilings; ++tiling) {
        sums[tiling] += tiles[step + offset >= tilings ? 1 : 0];
        offset += shift;
        offset -= offset >= tilings ? tilings : 0;
    }
}

void TileHash::encode(const Keys& keys, std::size_t begin, std::size_t end, Entry* entries) const {
    const std::size_t tilings = active();
    std::vector<double> point(dim());
    for (std::size_t key = begin; key < end; ++key, entries += tilings) {
        keys.matrix.read(key, key + 1, point.data());
        std::ranges::copy(tiling_salts_, entries);
        for (std::size_t axis = 0; axis < point.size(); ++axis) {
            if (!std::isfinite(point[axis])) keys.require_finite();
            add_axis(axis, point[axis], entries);
        }
        for (std::size_t tiling = 0; tiling < tilings; ++tiling) {
            entries[tiling] = segments_.pick(tiling, Random::mix(entries[tiling]));
        }
    }
}

}  // namespace assocmem
