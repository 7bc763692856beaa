// The nodes by their strength, which is the sum of their positive weights.
#pragma once

#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <vector>

#include "graph/storage/index_table.hpp"

namespace assocmem::graph {

// The exponent field of a number that is 0 or more, and the least number that has a given one.
inline constexpr unsigned octaves = 2048;
inline unsigned octave_of(double value) {
    return static_cast<unsigned>(std::bit_cast<std::uint64_t>(value) >> 52);
}
inline double octave_floor(unsigned octave) {
    return std::bit_cast<double>(std::uint64_t{octave} << 52);
}

// Buckets by powers of two. Nodes of strength 0 are in none.
class StrengthIndex {
  public:
    struct Bucket {
        std::vector<Id> nodes;
        // The leading 32 bits of the strengths. A sum of integers does not depend on its history.
        std::uint64_t mantissas = 0;
    };

    // By octave, strongest first.
    const auto& buckets() const { return buckets_; }

    void resize(std::size_t nodes) { positions_.resize(nodes); }

    void change(Id node, double before, double after) {
        if (before > 0 && octave_of(before) == octave_of(after)) {
            buckets_[octave_of(after)].mantissas += mantissa(after) - mantissa(before);
            return;
        }
        if (before > 0) {
            Bucket& bucket = buckets_[octave_of(before)];
            bucket.mantissas -= mantissa(before);
            positions_[bucket.nodes.back()] = positions_[node];
            bucket.nodes[positions_[node]] = bucket.nodes.back();
            bucket.nodes.pop_back();
            if (bucket.nodes.empty()) buckets_.erase(octave_of(before));
        }
        if (after > 0) {
            Bucket& bucket = buckets_[octave_of(after)];
            bucket.mantissas += mantissa(after);
            positions_[node] = static_cast<Id>(bucket.nodes.size());
            bucket.nodes.push_back(node);
        }
    }

    // The sum of all strengths.
    double volume() const {
        double sum = 0;
        for (const auto& [octave, bucket] : buckets_) {
            sum += static_cast<double>(bucket.mantissas) * 0x1p-31 * octave_floor(octave);
        }
        return sum;
    }

  private:
    static std::uint64_t mantissa(double value) {
        return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value) >> 21) | 1U << 31;
    }

    std::map<unsigned, Bucket, std::greater<>> buckets_;
    Buffer<Id> positions_;  // by node, in its bucket
};

}  // namespace assocmem::graph
