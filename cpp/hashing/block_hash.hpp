// A sparse hash of exact keys whose entries share a few cache lines, for blocked Bloom filters
// (Putze, Sanders and Singler, 2007).
#pragma once

#include "hashing/hash.hpp"
#include "hashing/quick_digest.hpp"
#include "kernels/block_layout.hpp"

namespace assocmem {

class BlockHash final : public SparseHash {
  public:
    // Each key has `active / blocks` entries in each of `blocks` blocks.
    BlockHash(std::size_t size, std::size_t active, std::size_t blocks, std::uint64_t seed);

    const BlockLayout& layout() const { return layout_; }
    const QuickDigest* quick_digest() const override { return &digest_; }
    bool segmented() const override { return false; }

    void encode(const Keys& keys, std::size_t begin, std::size_t end,
                Entry* entries) const override;

    // Calls use(first key, digests) on runs that cover the keys [begin, end).
    template <class Use>
    void for_each_run(const Keys& keys, std::size_t begin, std::size_t end, const Use& use) const {
        DigestRun run;
        for (; begin < end; begin += DigestRun::capacity) {
            use(begin, digests(keys, begin, std::min(begin + DigestRun::capacity, end), run));
        }
    }

  private:
    std::span<const std::uint64_t> digests(const Keys& keys, std::size_t begin, std::size_t end,
                                           DigestRun& room) const;

    BlockLayout layout_{};
    QuickDigest digest_;
};

}  // namespace assocmem
