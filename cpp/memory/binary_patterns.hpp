// Between patterns of 0 and 1 and packed bits: entry i is bit i % 64 of word i / 64.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/input_matrix.hpp"

namespace assocmem {

// Packs `count` bytes into whole words, taking any byte but zero as 1.
void pack_flags(const std::uint8_t* flags, std::size_t count, std::uint64_t* words);

// Packs rows [begin, end) into whole words each. Throws std::invalid_argument, naming the matrix,
// at an entry that is neither 0 nor 1.
void pack_patterns(const InputMatrix& patterns, std::size_t begin, std::size_t end,
                   std::string_view name, std::uint64_t* words);

void unpack_pattern(const std::uint64_t* words, std::size_t count, bool* pattern);

}  // namespace assocmem
