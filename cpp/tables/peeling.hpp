// Solves one shard: finds slots whose XOR over each key's four is that key's check and value.
#pragma once

#include <span>

#include "tables/records.hpp"
#include "tables/value_coding.hpp"

namespace assocmem::tables {

inline constexpr std::size_t max_shard_keys = std::size_t{1} << 24;

// The segments for so many keys, at the start of the table and before any attempt.
Shard shard_for(std::size_t keys);

std::size_t slot_count(const Shard& shard);

// With a word to spare, since slots are read and written eight unaligned bytes at a time.
std::size_t word_count(const Shard& shard, std::size_t slot_bits);

// Fills the shard's words of the table, and sets its multiplier.
void solve_shard(Shard& shard, unsigned shard_bits, std::span<const Record> records,
                 const InputMatrix& values, const ValueCoding& coding, std::uint64_t* table);

}  // namespace assocmem::tables
