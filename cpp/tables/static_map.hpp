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
    // key: its value, or if it does not pass, the row `fallback`.
    void look_up(const DigestRun& keys, bool* found, void* values, const void* fallback) const;

    // The same for one key of a map of width 1, whose value comes in the low bits of a word.
    [[gnu::always_inline]] bool look_up(Digest key, std::uint64_t& value) const {
        std::uint64_t places[arity];
        const Shard& shard = view_.shards[top_bits(key.low, view_.shard_bits)];
        find_places<std::uint64_t>(view_, shard, key.low, key.high, places);
        const auto window = [&](unsigned at) {
            std::uint64_t bits = 0;
            for (const std::uint64_t place : places) bits ^= read_window(view_.words, place + at);
            return bits;
        };
        const std::uint64_t first = window(0);
        const auto field = [&](unsigned at, unsigned bits) {
            if (at + bits <= window_bits) return first >> at & low_bits(bits);
            if (bits <= window_bits) return window(at) & low_bits(bits);
            return ((window(at) & 0xffffffff) | window(at + 32) << 32) & low_bits(bits);
        };
        const unsigned check_bits = view_.slot.check_bits;
        const Column& column = view_.slot.columns[0];
        value = decode(column, field(check_bits, column.bits));
        const std::uint64_t check = check_of<std::uint64_t>(key.low, key.high);
        return field(0, check_bits) == (check & low_bits(check_bits)) && size() > 0;
    }

  private:
    QuickDigest digest_;
    Solution solution_;
    ValueCoding coding_;
    std::optional<LabelList> labels_;
    TableView view_;
};

}  // namespace assocmem::tables
