#pragma once

#include <cstdint>
#include <vector>

#include "hashing/hash.hpp"
#include "runtime/random.hpp"

namespace assocmem {

// Cuts the rows into one near-equal segment per entry of a code. Rows are then distinct without
// retries, and the solver can work on one cache-sized segment at a time.
class Segments {
  public:
    Segments(std::size_t size, std::size_t count) : starts_(count + 1) {
        for (std::size_t i = 0; i <= count; ++i) starts_[i] = i * size / count;
    }

    // The signed row of `segment` that the uniform `bits` choose.
    Entry pick(std::size_t segment, std::uint64_t bits) const {
        const std::uint64_t start = starts_[segment], length = starts_[segment + 1] - start;
        return make_entry(start + multiply_high(bits, length), (bits & 1) != 0);
    }

    const std::uint64_t* starts() const { return starts_.data(); }

  private:
    std::vector<std::uint64_t> starts_;
};

}  // namespace assocmem
