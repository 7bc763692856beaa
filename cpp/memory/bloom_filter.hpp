// A Bloom filter: one bit for each row of a sparse hash.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>

#include "hashing/hash.hpp"

namespace assocmem {

// Any thread may call any method. Bits only ever turn on, so readers take no lock. Writers hold
// theirs for one short chunk, and never while they poll for an interrupt.
class BloomFilter {
  public:
    explicit BloomFilter(std::shared_ptr<const SparseHash> hash);

    const SparseHash& hash() const { return *hash_; }
    std::size_t words() const { return words_.size(); }

    // Refused keys change nothing. An interrupt keeps the keys added so far.
    void add(const Keys& keys);

    // For each key, whether all of its bits are set, or the share of them that is.
    void contains(const Keys& keys, bool* found) const;
    void score(const Keys& keys, double* shares) const;

    // The same for one key of an exact hash, without the costs of a batch.
    void add_digest(std::uint64_t digest);
    bool has_digest(std::uint64_t digest) const;

    // The bit of row i is bit i % 64 of word i / 64. Both take `words()` words.
    void copy_words(std::span<std::uint64_t> out) const;
    void merge_words(std::span<const std::uint64_t> words);

    // The other filter must have an equal hash.
    void merge(const BloomFilter& other);

  private:
    template <class Use>
    void with_entries(const Keys& keys, std::size_t begin, std::size_t end, const Use& use) const;
    template <class Use>
    void count_each(const Keys& keys, const Use& use) const;
    void set_bits(std::span<const Entry> entries);
    template <class WordAt>
    void merge_from(std::size_t count, const WordAt& word_at);

    std::shared_ptr<const SparseHash> hash_;
    Buffer<std::atomic<std::uint64_t>> words_;
    std::mutex writing_;
};

}  // namespace assocmem
