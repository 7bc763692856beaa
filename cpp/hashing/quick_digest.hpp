// A seeded 96-bit digest of exact keys, at one wide multiplication for each 16 bytes. It is part
// of the saved-file format of StaticMap and BlockHash.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "hashing/keys.hpp"
#include "kernels/integer_digest.hpp"

namespace assocmem {

struct Digest {
    std::uint64_t low;
    std::uint32_t high;
};

class QuickDigest {
  public:
    explicit QuickDigest(std::uint64_t seed) {
        Random random(seed);
        integer_salts_ = {random.next(), random.next()};
        for (std::uint64_t& salt : salts_) salt = random.next();
    }

    IntegerSalts integer_salts() const { return integer_salts_; }

    [[gnu::always_inline]] Digest operator()(std::uint64_t bits, bool negative) const {
        std::uint64_t low = 0, high = 0;
        digest_integer(integer_salts_, bits, -std::uint64_t{negative}, low, high);
        return {low, static_cast<std::uint32_t>(high)};
    }

    // Loads overlap instead of looping over a tail, since keys of mixed lengths pay mostly for
    // mispredicted branches.
    [[gnu::always_inline]] Digest operator()(std::span<const std::byte> key, KeyKind kind) const {
        const std::byte* bytes = key.data();
        const std::size_t size = key.size();
        State state{salts_[0], salts_[1]};
        if (size > 16) {
            State other{salts_[2], salts_[3]};  // two chains, whose latencies overlap
            for (std::size_t at = 0; at + 32 < size; at += 32) {
                state.absorb(bytes + at);
                other.absorb(bytes + at + 16);
            }
            state.absorb(bytes + std::max<std::size_t>(size, 32) - 32);
            other.absorb(bytes + size - 16);
            state = {state.x ^ other.x, state.y ^ other.y};
        } else if (size >= 4) {
            const std::size_t step = size / 8 * 4;
            const auto quarter = [bytes](std::size_t at) {
                return read<std::uint32_t>(bytes + at);
            };
            state.absorb(quarter(0) | quarter(step) << 32,
                         quarter(size - 4) | quarter(size - 4 - step) << 32);
        } else if (size > 0) {
            const auto byte = [bytes](std::size_t at) { return read<std::uint8_t>(bytes + at); };
            state.absorb(byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16, 0);
        }
        const std::uint64_t x =
            state.x ^ salts_[4] ^ (size << 3 | static_cast<std::uint64_t>(kind));
        const __uint128_t product = static_cast<__uint128_t>(x) * (state.y ^ salts_[5]);
        const auto lower = static_cast<std::uint64_t>(product);
        return {lower ^ static_cast<std::uint64_t>(product >> 64),
                static_cast<std::uint32_t>(lower >> 32)};
    }

  private:
    struct State {
        std::uint64_t x, y;

        // Adding the factors back keeps one of them when the other is zero.
        [[gnu::always_inline]] void absorb(std::uint64_t first, std::uint64_t second) {
            const std::uint64_t a = x ^ first, b = y ^ second;
            const __uint128_t product = static_cast<__uint128_t>(a) * b;
            x = static_cast<std::uint64_t>(product) + b;
            y = static_cast<std::uint64_t>(product >> 64) + a;
        }
        [[gnu::always_inline]] void absorb(const std::byte* block) {
            absorb(read<std::uint64_t>(block), read<std::uint64_t>(block + 8));
        }
    };

    template <class Word>
    [[gnu::always_inline]] static std::uint64_t read(const std::byte* bytes) {
        Word word;
        std::memcpy(&word, bytes, sizeof word);
        return word;
    }

    IntegerSalts integer_salts_{};
    std::array<std::uint64_t, 6> salts_{};
};

// The digests of a few consecutive keys, which stay in the first-level cache.
struct DigestRun {
    static constexpr std::size_t capacity = 256;

    std::size_t count = 0;
    alignas(64) std::array<std::uint64_t, capacity> low, high;

    // Each replaces the contents with the digests of keys [begin, end).
    void read_integers(const QuickDigest& digest, const InputMatrix& column, std::size_t begin,
                       std::size_t end);
    void read_rows(const QuickDigest& digest, const InputMatrix& rows, std::size_t begin,
                   std::size_t end);

    // `keys.for_each(begin, end, visit)` calls `visit` with the arguments of a QuickDigest.
    template <class Source>
    void read_each(const QuickDigest& digest, const Source& keys, std::size_t begin,
                   std::size_t end) {
        unsigned next = 0;  // of a type that the stores cannot alias
        const auto visit = [this, &next, &digest](auto key, auto kind)
                               __attribute__((always_inline)) {
                                   const Digest result = digest(key, kind);
                                   low[next] = result.low;
                                   high[next++] = result.high;
                               };
        keys.for_each(begin, end, visit);
        count = end - begin;
    }
};

}  // namespace assocmem
