// A hash turns a key into a code: `size` entries in {-1, 0, +1}, `active` of them non-zero.
//
// Hashes never change once built, so any thread may use them. Their codes are part of the
// saved-file format.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hashing/keys.hpp"
#include "runtime/buffer.hpp"

namespace assocmem {

class QuickDigest;

class Hash {
  public:
    virtual ~Hash() = default;

    std::size_t size() const { return size_; }
    std::size_t active() const { return active_; }

    // The length of a key, or 0 for an exact hash, which takes keys of any form.
    std::size_t dim() const { return dim_; }

    // What makes the digests that this hash takes, or null if that is `digest`.
    virtual const QuickDigest* quick_digest() const { return nullptr; }

    // Roughly what hashing one key costs, for cutting a batch into chunks.
    std::size_t nanoseconds(const Keys& keys) const {
        return nanoseconds_ + keys.matrix.columns / 4;
    }

    // How many keys are worth a thread's turn, and are read well together.
    std::size_t grain(const Keys& keys) const;

    // Throws std::invalid_argument unless the keys have this hash's form and length.
    void require_shape(const Keys& keys) const;

  protected:
    Hash(std::size_t dim, std::size_t size, std::size_t active, std::size_t nanoseconds);

  private:
    std::size_t dim_, size_, active_, nanoseconds_;
};

// A dense code is packed: bit i is set for +1 and clear for -1. Bits past `size` are clear.
class DenseHash : public Hash {
  public:
    std::size_t words() const { return ceil_div(size(), 64); }

    // Writes `words()` words for each of the keys [begin, end). Throws if one is not finite.
    virtual void encode(const Keys& keys, std::size_t begin, std::size_t end,
                        std::uint64_t* codes) const = 0;

    // Writes ceil(size / 8) bytes for each key, on all threads.
    void pack(const Keys& keys, std::uint8_t* bytes) const;

  protected:
    DenseHash(std::size_t dim, std::size_t size, std::size_t nanoseconds)
        : Hash(dim, size, size, nanoseconds) {}
};

// A non-zero entry of a sparse code: twice its row, plus one if it is negative.
using Entry = std::uint64_t;

constexpr Entry make_entry(std::uint64_t row, bool negative) {
    return 2 * row + (negative ? 1 : 0);
}
constexpr std::uint64_t row_of(Entry entry) { return entry >> 1; }
constexpr bool is_negative(Entry entry) { return (entry & 1) != 0; }

// A sparse code is `active` entries, in ascending order of their distinct rows.
class SparseHash : public Hash {
  public:
    // Writes `active()` entries for each of the keys [begin, end). Throws if one is not finite.
    virtual void encode(const Keys& keys, std::size_t begin, std::size_t end,
                        Entry* entries) const = 0;

    // Whether the j-th entries of all codes fall in a range of rows that no other entries do.
    virtual bool segmented() const { return true; }

    // Writes `active()` rows and signs for each key, on all threads.
    void list(const Keys& keys, std::int64_t* rows, std::int8_t* signs) const;

  protected:
    using Hash::Hash;
};

}  // namespace assocmem
