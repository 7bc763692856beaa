// The keys of a static map under construction: digested, roughly sorted and without repeats.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "hashing/quick_digest.hpp"
#include "runtime/buffer.hpp"

namespace assocmem::tables {

// The digests of all keys, in the order of their values.
struct Digests {
    explicit Digests(std::size_t count);
    void write(std::size_t first, const DigestRun& run);

    Buffer<std::uint64_t> low;
    Buffer<std::uint32_t> high;
};

struct Record {
    std::uint64_t low;
    std::uint32_t high, row;
};

// Two rows have one digest and different values. Their keys are equal, or need another seed.
struct Clash : std::runtime_error {
    Clash(std::size_t earlier, std::size_t later)
        : std::runtime_error("two values have one digest"), first(earlier), second(later) {}

    std::size_t first, second;
};

// Keeps the first row of each digest, or throws Clash. All digests have their top `shared_bits` in
// common. The records come in the order of the next bits, in buckets that are smaller than a shard.
Buffer<Record> distinct_records(Digests digests, const InputMatrix& values, unsigned shared_bits);

}  // namespace assocmem::tables
