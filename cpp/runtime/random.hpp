// The generator behind every seed. Its output is part of the saved-file format.
#pragma once

#include <cstdint>

namespace assocmem {

// floor(a * b / 2^64): maps a uniform `a` to a uniform number below `b`.
inline std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
    return static_cast<std::uint64_t>((static_cast<__uint128_t>(a) * b) >> 64);
}

// SplitMix64 (Steele, Lea and Flood, 2014).
class Random {
  public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

    // Takes one word or, in kernels, a vector of them.
    template <class Words>
    [[gnu::always_inline]] static constexpr Words mix(Words bits) {
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }

    std::uint64_t next() { return mix(state_ += increment); }
    std::uint64_t below(std::uint64_t bound) { return multiply_high(next(), bound); }

  private:
    std::uint64_t state_;
};

}  // namespace assocmem
