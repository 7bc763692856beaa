#include "hashing/xxh64.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace assocmem {
namespace {

static_assert(std::endian::native == std::endian::little,
              "codes are defined on little-endian words");

constexpr std::uint64_t prime1 = 0x9e3779b185ebca87, prime2 = 0xc2b2ae3d27d4eb4f,
                        prime3 = 0x165667b19e3779f9, prime4 = 0x85ebca77c2b2ae63,
                        prime5 = 0x27d4eb2f165667c5;

template <class Word>
std::uint64_t take(std::span<const std::byte>& input) {
    Word word;
    std::memcpy(&word, input.data(), sizeof word);
    input = input.subspan(sizeof word);
    return word;
}

std::uint64_t round(std::uint64_t accumulator, std::uint64_t word) {
    return std::rotl(accumulator + word * prime2, 31) * prime1;
}

std::uint64_t absorb(std::uint64_t state, std::uint64_t word) {
    return std::rotl(state ^ round(0, word), 27) * prime1 + prime4;
}

std::uint64_t avalanche(std::uint64_t state) {
    state = (state ^ (state >> 33)) * prime2;
    state = (state ^ (state >> 29)) * prime3;
    return state ^ (state >> 32);
}

std::uint64_t take_stripes(std::span<const std::byte>& input, std::uint64_t seed) {
    std::array lanes{seed + prime1 + prime2, seed + prime2, seed, seed - prime1};
    while (input.size() >= 32) {
        for (std::uint64_t& lane : lanes) lane = round(lane, take<std::uint64_t>(input));
    }
    std::uint64_t state = std::rotl(lanes[0], 1) + std::rotl(lanes[1], 7) +
                          std::rotl(lanes[2], 12) + std::rotl(lanes[3], 18);
    for (const std::uint64_t lane : lanes) state = (state ^ round(0, lane)) * prime1 + prime4;
    return state;
}

}  // namespace

// Flattened, so that `input` stays in registers.
[[gnu::flatten]] std::uint64_t xxh64(std::span<const std::byte> input, std::uint64_t seed) {
    const std::size_t length = input.size();
    std::uint64_t state = (length >= 32 ? take_stripes(input, seed) : seed + prime5) + length;
    while (input.size() >= 8) state = absorb(state, take<std::uint64_t>(input));
    if (input.size() >= 4) {
        state = std::rotl(state ^ (take<std::uint32_t>(input) * prime1), 23) * prime2 + prime3;
    }
    while (!input.empty())
        state = std::rotl(state ^ (take<std::uint8_t>(input) * prime5), 11) * prime1;
    return avalanche(state);
}

std::uint64_t xxh64(std::uint64_t word, std::uint64_t seed) {
    return avalanche(absorb(seed + prime5 + sizeof word, word));
}

}  // namespace assocmem
