// Where a key's bits lie in a static map: a 4-wise binary fuse layout (Graf and Lemire, 2022) in
// each of its shards. This is part of the saved-file format.
//
// `Words` are one word or, in kernels, a vector of them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace assocmem::tables {

inline constexpr std::size_t arity = 4;
inline constexpr unsigned max_segment_bits = 13;

// An unaligned load of eight bytes holds at least this many bits from any bit onwards.
inline constexpr unsigned window_bits = 57;

struct Shard {
    std::uint64_t first_bit;
    std::uint64_t multiplier;  // odd, and another for each attempt at peeling
    std::uint32_t starts;      // the slots of all segments but the last three
    std::uint32_t segment_bits;
};

// A value is `base + (code << shift)` in the bits of its type, and its code takes `bits` bits.
struct Column {
    std::uint64_t base, largest_code;
    unsigned shift, bits;
};

// A slot is `check_bits` bits of check and then the code of each column, with no padding.
struct SlotLayout {
    const Column* columns;
    std::size_t column_count, item_size, bits;
    unsigned check_bits;
};

struct TableView {
    const std::uint64_t* words;
    const Shard* shards;
    unsigned shard_bits;
    SlotLayout slot;
};

[[gnu::always_inline]] inline std::uint64_t low_bits(unsigned count) {
    return count < 64 ? (std::uint64_t{1} << count) - 1 : ~std::uint64_t{0};
}

// The top `count` bits, of 0 to 63.
[[gnu::always_inline]] inline std::uint64_t top_bits(std::uint64_t word, unsigned count) {
    return word >> 1 >> (63 - count);
}

// One slot in each of four consecutive segments. With a multiplier of 1, the first slot rises with
// `low`, so keys that are sorted by digest are solved within the cache.
template <class Words>
[[gnu::always_inline]] inline void find_slots(const Shard& shard, unsigned shard_bits, Words low,
                                              Words high, Words (&slots)[arity]) {
    const std::uint64_t length = std::uint64_t{1} << shard.segment_bits, mask = length - 1;
    const Words place = (low << shard_bits) * shard.multiplier;
    const Words offsets = (place + high) * 0x9e3779b97f4a7c15;
    slots[0] = (place >> 32) * std::uint64_t{shard.starts} >> 32;
    slots[1] = (slots[0] + length) ^ (offsets >> 51 & mask);
    slots[2] = (slots[0] + 2 * length) ^ (offsets >> 38 & mask);
    slots[3] = (slots[0] + 3 * length) ^ (offsets >> 25 & mask);
}

// The same as the places of their first bits in the table.
template <class Words>
[[gnu::always_inline]] inline void find_places(const TableView& table, const Shard& shard,
                                               Words low, Words high, Words (&places)[arity]) {
    find_slots(shard, table.shard_bits, low, high, places);
#pragma GCC unroll 4
    for (Words& place : places) place = place * std::uint64_t{table.slot.bits} + shard.first_bit;
}

// A key's check is the lowest `check_bits` bits of this.
[[gnu::always_inline]] inline std::uint64_t check_of(std::uint64_t low, std::uint64_t high) {
    return high | (low * 0xc2b2ae3d27d4eb4f & 0xffffffff00000000);
}

// The bits from `place` onwards, of which the lowest `window_bits` are sure to be right.
[[gnu::always_inline]] inline std::uint64_t read_window(const std::uint64_t* words,
                                                        std::uint64_t place) {
    std::uint64_t window;
    __builtin_memcpy(&window, reinterpret_cast<const char*>(words) + place / 8, sizeof window);
    return window >> place % 8;
}

// Unknown keys can give any code, and must still give a value of the column's range.
[[gnu::always_inline]] inline std::uint64_t decode(const Column& column, std::uint64_t code) {
    return column.base +
           ((code < column.largest_code ? code : column.largest_code) << column.shift);
}

}  // namespace assocmem::tables
