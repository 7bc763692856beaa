// The quick digest of an integer key, for one word or a vector of them.
#pragma once

#include <cstdint>

#include "runtime/random.hpp"

namespace assocmem {

struct IntegerSalts {
    std::uint64_t natural, negative;
};

// `negative` is all ones for a key below zero. Keys of one sign never share `low`.
template <class Words>
[[gnu::always_inline]] inline void digest_integer(IntegerSalts salts, Words bits, Words negative,
                                                  Words& low, Words& high) {
    low = Random::mix(bits + (salts.natural ^ (negative & salts.negative)));
    high = (low ^ negative) * 0xd6e8feb86659fd93 >> 32;
}

}  // namespace assocmem
