// The structured projection of keys, from a seed.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "hashing/keys.hpp"
#include "runtime/buffer.hpp"
#include "transform/structured_projection.hpp"

namespace assocmem {

// What is projected is the key, followed by `bias` unless that is zero.
class Projections {
  public:
    Projections(std::size_t dim, std::size_t count, double bias, std::uint64_t seed);

    // Roughly what `count` projections of one key cost.
    static std::size_t nanoseconds(std::size_t dim, std::size_t count) {
        return 20 + (3 * dim + count) / 12;
    }

    // The keys [first_key, first_key + energies.size()) after one round.
    struct Round {
        std::size_t first_key;
        std::span<const float> energies;  // the squared length of each key's block
        const float* blocks;
        std::size_t first, count;  // which projections these are; the last round may have fewer
    };

    std::size_t block() const { return shape_.block; }

    // Takes the keys [begin, end) through every round, in groups that fit the first-level cache.
    void run(const Keys& keys, std::size_t begin, std::size_t end,
             const std::function<void(const Round&)>& read) const;

    // Packs the signs of all projections as a dense code. Zero counts as positive.
    void signs(const Keys& keys, std::size_t begin, std::size_t end, std::uint64_t* codes) const;

  private:
    float complete(const Keys& keys, std::size_t key, float* block) const;

    std::size_t dim_;
    ProjectionShape shape_;
    double bias_;
    Buffer<float> flips_;  // a block of +-1/sqrt(block) for each round
};

}  // namespace assocmem
