// Where a BlockHash puts a key's entries. This is part of the saved-file format.
//
// A block is a cache line: eight lanes of 64 rows. A key has one block in each segment of the rows,
// and there one row in each of a few cyclically consecutive lanes. One word chooses all that: its
// lowest 48 bits are the place in each lane, the next 3 the first lane, and the next 8 the signs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/random.hpp"

namespace assocmem {

struct BlockLayout {
    static constexpr std::size_t lanes = 8, rows = 64 * lanes;
    static constexpr unsigned first_lane_at = 48, signs_at = 51;

    // For each first lane, 1 in the lanes that a key uses, and else 0.
    alignas(64) std::uint64_t used_lanes[lanes][lanes];
    std::uint64_t segments, segment_blocks;

    // The functions take one word or, in kernels, a vector of them. The first segment's word is the
    // key's digest.
    template <class Words>
    [[gnu::always_inline]] static Words next_word(Words word) {
        return Random::mix(word + Random::increment);
    }

    // `multiply_high` of a scrambled word and the segment's length, which is below 2^32.
    template <class Words>
    [[gnu::always_inline]] static Words block_in(std::uint64_t length, Words word) {
        const Words bits = word * 0xd6e8feb86659fd93;
        if constexpr (sizeof bits == sizeof length) {
            return static_cast<std::uint64_t>(static_cast<__uint128_t>(bits) * length >> 64);
        } else {
            return ((bits >> 32) * length + ((bits & 0xffffffff) * length >> 32)) >> 32;
        }
    }
};

}  // namespace assocmem
