// A Bloom filter: one bit for each row of a sparse hash.
#pragma once

#include <memory>
#include <span>

#include "hashing/block_hash.hpp"
#include "kernels/bloom_kernels.hpp"
#include "runtime/lock.hpp"
#include "runtime/storage.hpp"
#include "runtime/target.hpp"

namespace assocmem {

// Any thread may call any method. Writers take turns. Readers take no lock: bits only ever turn on,
// so any mixture of a word's older and newer bytes has every key whose `add` has returned.
class BloomFilter {
  public:
    explicit BloomFilter(const std::shared_ptr<const SparseHash>& hash);
    // The bit of row i is bit i % 64 of word i / 64.
    BloomFilter(std::shared_ptr<const SparseHash> hash, Storage<std::uint64_t> words);

    const SparseHash& hash() const { return *hash_; }
    std::size_t words() const { return words_.size(); }

    // Refused keys change nothing. An interrupt keeps the keys added so far.
    void add(const Keys& keys);

    // For each key, whether all of its bits are set, or the share of them that is.
    void contains(const Keys& keys, bool* found) const;
    void score(const Keys& keys, double* shares) const;

    // For one key of an exact hash, given as to `digest`, without the costs of a batch.
    template <class Content, class Kind>
    [[gnu::always_inline]] std::uint64_t digest_of(Content content, Kind kind) const {
        return blocked_ != nullptr ? (*blocked_->quick_digest())(content, kind).low
                                   : digest(content, kind);
    }
    bool has_digest(std::uint64_t digest) const {
        if (blocked_ == nullptr) return has_entries(digest);
        return kernels_.has_one(blocked_->layout(), words_.data(), digest);
    }
    // It takes no lock, which would cost more than the rest: the caller keeps other writers out.
    void add_digest(std::uint64_t digest) {
        if (blocked_ == nullptr) return set_entries(digest);
        kernels_.add_one(blocked_->layout(), words_.data(), digest);
    }

    void copy_words(std::span<std::uint64_t> out) const;

    // The other filter must have an equal hash.
    void merge(const BloomFilter& other);

  private:
    template <class Use>
    void with_entries(const Keys& keys, std::size_t begin, std::size_t end, const Use& use) const;
    template <class Use>
    void count_each(const Keys& keys, const Use& use) const;
    void set_bits(std::span<const Entry> entries);
    void set_entries(std::uint64_t digest);
    bool has_entries(std::uint64_t digest) const;

    std::shared_ptr<const SparseHash> hash_;
    const BlockHash* blocked_;  // the hash, if it is of that kind
    Storage<std::uint64_t> words_;
    const BloomKernels& kernels_ = kernels<BloomKernels>();
    Lock writing_;
};

}  // namespace assocmem
