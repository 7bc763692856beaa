#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace assocmem {

// XXH64, as in Yann Collet's "xxHash fast digest algorithm" specification.
std::uint64_t xxh64(std::span<const std::byte> input, std::uint64_t seed);

// The same for the eight little-endian bytes of `word`.
std::uint64_t xxh64(std::uint64_t word, std::uint64_t seed);

}  // namespace assocmem
