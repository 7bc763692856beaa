#include "tables/static_map.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/table_kernels.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"
#include "tables/peeling.hpp"

namespace assocmem::tables {
namespace {

static_assert(DigestRun::capacity <= TableKernels::run);

// Sets the first bit of each shard, and returns the number of words of all.
std::size_t place_shards(std::span<Shard> shards, std::size_t slot_bits) {
    std::size_t words = 0;
    for (Shard& shard : shards) {
        shard.first_bit = 64 * words;
        words += word_count(shard, slot_bits);
        if (words >> 56 != 0) throw std::invalid_argument("the table is too large");
    }
    return words;
}

bool is_valid(const Shard& shard) {
    return shard.segment_bits <= max_segment_bits && shard.starts > 0 &&
           (shard.starts & low_bits(shard.segment_bits)) == 0;
}

}  // namespace

unsigned shard_bits_for(std::size_t keys) { return std::bit_width(keys / 2'000'000); }

Solution solve(Digests digests, const InputMatrix& values, const ValueCoding& coding,
               std::optional<unsigned> shard_bits) {
    if (values.scalar != coding.scalar() || values.columns != coding.layout().column_count) {
        throw std::invalid_argument("the values must have the type and the width of their coding");
    }
    const unsigned shared_bits = shard_bits.value_or(0);
    const Buffer<Record> records = distinct_records(std::move(digests), values, shared_bits);
    const unsigned own_bits = shard_bits ? 0 : shard_bits_for(records.size());

    Solution solution{records.size(), {}, {}};
    std::vector<std::span<const Record>> parts;
    for (auto begin = records.begin(); parts.size() >> own_bits == 0;) {
        const auto end = std::partition_point(begin, records.end(), [&](const Record& record) {
            return top_bits(record.low, own_bits) == parts.size();
        });
        parts.emplace_back(begin, end);
        solution.shards.push_back(shard_for(parts.back().size()));
        begin = end;
    }
    solution.words = Storage<std::uint64_t>(place_shards(solution.shards, coding.layout().bits));
    parallel_for(parts.size(), 1, [&](std::size_t index, std::size_t) {
        solve_shard(solution.shards[index], shared_bits + own_bits, parts[index], values, coding,
                    solution.words.data());
    });
    return solution;
}

StaticMap::StaticMap(Solution solution, ValueCoding coding, std::uint64_t seed,
                     std::optional<LabelList> labels)
    : digest_(seed),
      solution_(std::move(solution)),
      coding_(std::move(coding)),
      labels_(std::move(labels)),
      view_{solution_.words.data(), solution_.shards.data(),
            static_cast<unsigned>(std::countr_zero(solution_.shards.size())), coding_.layout()} {
    if (!std::has_single_bit(solution_.shards.size()) ||
        !std::ranges::all_of(solution_.shards, is_valid) ||
        place_shards(solution_.shards, view_.slot.bits) != solution_.words.size()) {
        throw std::invalid_argument("the shards do not match the table's words");
    }
    if (!labels_) return;
    const Column& indices = first_column_;
    const bool in_range =
        indices.base == 0 && indices.shift == 0 && indices.largest_code < labels_->size();
    if (scalar() != Scalar::uint32 || width() != 1 || (size() > 0 && !in_range)) {
        throw std::invalid_argument("the values do not match the labels");
    }
}

bool StaticMap::read_wide(const std::uint64_t (&places)[arity], std::uint64_t check,
                          std::uint64_t& value) const {
    const auto window = [&](unsigned at) {
        std::uint64_t bits = 0;
        for (const std::uint64_t place : places) bits ^= read_window(view_.words, place + at);
        return bits;
    };
    const auto field = [&](unsigned at, unsigned bits) {
        return bits <= window_bits ? window(at) : (window(at) & 0xffffffff) | window(at + 32) << 32;
    };
    const unsigned check_bits = view_.slot.check_bits;
    value = decode(first_column_, field(check_bits, first_column_.bits) & code_mask_);
    return ((field(0, check_bits) ^ check) & check_mask_) == 0 && size() > 0;
}

void StaticMap::look_up(const DigestRun& keys, bool* found, void* values,
                        const void* fallback) const {
    if (size() > 0) {
        return kernels<TableKernels>().look_up(view_, keys.low.data(), keys.high.data(), keys.count,
                                               found, values, fallback);
    }
    std::fill_n(found, keys.count, false);
    for (std::size_t key = 0; values != nullptr && key < keys.count; ++key) {
        char* row = static_cast<char*>(values) + key * row_bytes();
        fallback != nullptr ? std::memcpy(row, fallback, row_bytes())
                            : std::memset(row, 0, row_bytes());
    }
}

}  // namespace assocmem::tables
