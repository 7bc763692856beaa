// A fixed table from exact keys to values, which keeps no key: a Bloomier filter.
#pragma once

#include <optional>
#include <vector>

#include "runtime/storage.hpp"
#include "tables/labels.hpp"
#include "tables/records.hpp"
#include "tables/value_coding.hpp"

namespace assocmem::tables {

// Shards follow each other in `words`, and the top bits of a digest choose among them.
struct Solution {
    std::size_t keys = 0;
    std::vector<Shard> shards;
    Storage<std::uint64_t> words;
};

// Enough that a shard has from one to two million keys: more would spill from the cache while it
// is solved, and fewer would need more spare slots.
unsigned shard_bits_for(std::size_t keys);

// Solves a whole table, or the one shard of a table with `shard_bits` that all the digests are in.
// Throws Clash. The result does not depend on the number of threads.
Solution solve(Digests digests, const InputMatrix& values, const ValueCoding& coding,
               std::optional<unsigned> shard_bits = std::nullopt);

// It never changes, so any thread may use it.
class StaticMap {
  public:
    // Places the shards, and throws std::invalid_argument unless they fill the words exactly.
    StaticMap(Solution solution, ValueCoding coding, std::uint64_t seed,
              std::optional<LabelList> labels = std::nullopt);
    StaticMap(const StaticMap&) = delete;
    StaticMap& operator=(const StaticMap&) = delete;

    std::size_t size() const { return solution_.keys; }
    const Solution& solution() const { return solution_; }
    const QuickDigest& digest() const { return digest_; }
    Scalar scalar() const { return coding_.scalar(); }
    std::size_t width() const { return view_.slot.column_count; }
    std::size_t row_bytes() const { return width() * view_.slot.item_size; }

    // With labels, a value is the uint32 index of one.
    const LabelList* labels() const { return labels_ ? &*labels_ : nullptr; }

    // Writes whether each key passes its check. Unless `values` is null, also writes a row for each
    // key: its value, or if it does not pass, the row `fallback`, or zeros if that is null.
    void look_up(const DigestRun& keys, bool* found, void* values, const void* fallback) const;

    // The same for one key and the first number of its value, in the low bits of a word.
    [[gnu::always_inline]] bool look_up(Digest key, std::uint64_t& value) const {
        std::uint64_t places[arity];
        const Shard& shard = view_.shards[top_bits(key.low, view_.shard_bits)];
        find_places<std::uint64_t>(view_, shard, key.low, key.high, places);
        const std::uint64_t check = check_of(key.low, key.high);
        if (view_.slot.bits > window_bits) return read_wide(places, check, value);
        std::uint64_t slot = 0;
        for (const std::uint64_t place : places) slot ^= read_window(view_.words, place);
        value = decode(first_column_, slot >> view_.slot.check_bits & code_mask_);
        return ((slot ^ check) & check_mask_) == 0 && size() > 0;
    }

  private:
    bool read_wide(const std::uint64_t (&places)[arity], std::uint64_t check,
                   std::uint64_t& value) const;

    QuickDigest digest_;
    Solution solution_;
    ValueCoding coding_;
    std::optional<LabelList> labels_;
    TableView view_;
    Column first_column_ = view_.slot.columns[0];
    std::uint64_t check_mask_ = low_bits(view_.slot.check_bits);
    std::uint64_t code_mask_ = low_bits(first_column_.bits);
};

}  // namespace assocmem::tables
