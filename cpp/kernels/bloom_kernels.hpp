// A Bloom filter on a BlockHash, a whole block at a time.
#pragma once

#include "kernels/block_layout.hpp"

namespace assocmem {

// `bits` start on a cache line. A batch is at most `run` digests.
struct BloomKernels {
    static constexpr std::size_t run = 256;

    void (*add)(const BlockLayout& layout, std::uint64_t* bits, const std::uint64_t* digests,
                std::size_t count);
    void (*contains)(const BlockLayout& layout, const std::uint64_t* bits,
                     const std::uint64_t* digests, std::size_t count, bool* found);

    void (*add_one)(const BlockLayout& layout, std::uint64_t* bits, std::uint64_t digest);
    bool (*has_one)(const BlockLayout& layout, const std::uint64_t* bits, std::uint64_t digest);

    static const BloomKernels baseline, avx2, avx512;
};

}  // namespace assocmem
