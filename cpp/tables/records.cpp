#include "tables/records.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "runtime/parallel.hpp"
#include "tables/value_coding.hpp"

namespace assocmem::tables {
namespace {

// More buckets would have more open cache lines than the second-level cache keeps.
constexpr unsigned max_bucket_bits = 12;
constexpr std::size_t bucket_size = 4096;

std::size_t checked_count(std::size_t count) {
    if (count >> 32 != 0) {
        throw std::invalid_argument("one call takes fewer than 2**32 keys: use assocmem.dask");
    }
    return count;
}

// A stable counting sort by the top bits of the digests. Returns where each bucket ends.
std::vector<std::uint32_t> sort_into_buckets(const Digests& digests, unsigned shared_bits,
                                             Buffer<Record>& records) {
    const std::size_t count = records.size();
    const unsigned bits = std::min<unsigned>(std::bit_width(count / bucket_size), max_bucket_bits);
    const std::size_t buckets = std::size_t{1} << bits, part_size = std::size_t{1} << 20;
    const auto bucket_of = [=](std::uint64_t low) { return top_bits(low << shared_bits, bits); };
    const std::uint64_t* low = digests.low.data();
    const std::uint32_t* high = digests.high.data();
    Record* sorted = records.data();
    if (buckets == 1) {
        for (std::uint32_t row = 0; row < count; ++row) sorted[row] = {low[row], high[row], row};
        return {static_cast<std::uint32_t>(count)};
    }

    // For each part of the rows and each bucket: the count, and then the next free place.
    std::vector<std::uint32_t> places(ceil_div(count, part_size) * buckets);
    parallel_for(count, part_size, [=, &places](std::size_t begin, std::size_t end) {
        std::uint32_t* counts = &places[begin / part_size * buckets];
        for (std::size_t row = begin; row < end; ++row) ++counts[bucket_of(low[row])];
    });
    std::vector<std::uint32_t> ends(buckets);
    std::uint32_t total = 0;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
        for (std::size_t at = bucket; at < places.size(); at += buckets) {
            total += std::exchange(places[at], total);
        }
        ends[bucket] = total;
    }
    parallel_for(count, part_size, [=, &places](std::size_t begin, std::size_t end) {
        std::uint32_t* next = &places[begin / part_size * buckets];
        for (std::size_t row = begin; row < end; ++row) {
            Record* place = sorted + next[bucket_of(low[row])]++;
            __builtin_prefetch(place + 4, 1);
            *place = {low[row], high[row], static_cast<std::uint32_t>(row)};
        }
    });
    return ends;
}

struct Kept {
    std::size_t count = 0;
    std::optional<Clash> clash;
};

// Moves the first record of each digest to the front of the bucket.
Kept drop_repeats(std::span<Record> bucket, const InputMatrix& values) {
    // Linear probing, sparse enough that the first place is nearly always free.
    const unsigned bits = std::bit_width(bucket.size()) + (bucket.size() < 1 << 16 ? 2 : 1);
    const std::uint64_t mask = low_bits(bits);
    Buffer<std::uint32_t> seen(mask + 1, 0);  // places in the bucket, plus one
    std::uint32_t kept = 0;
    for (const Record record : bucket) {
        std::size_t at = record.low & mask;
        for (; seen[at] != 0; at = (at + 1) & mask) {
            const Record& other = bucket[seen[at] - 1];
            if (other.low == record.low && other.high == record.high) break;
        }
        if (seen[at] == 0) {
            bucket[kept] = record;
            seen[at] = ++kept;
        } else if (const std::uint32_t row = bucket[seen[at] - 1].row;
                   !same_value(values, row, record.row)) {
            return {kept, Clash(row, record.row)};
        }
    }
    return {kept, std::nullopt};
}

}  // namespace

Digests::Digests(std::size_t count) : low(checked_count(count)), high(count) {}

void Digests::write(std::size_t first, const DigestRun& run) {
    std::copy_n(run.low.data(), run.count, low.data() + first);
    std::transform(run.high.data(), run.high.data() + run.count, high.data() + first,
                   [](std::uint64_t word) { return static_cast<std::uint32_t>(word); });
}

Buffer<Record> distinct_records(Digests digests, const InputMatrix& values, unsigned shared_bits) {
    if (values.rows != digests.low.size()) throw std::invalid_argument("each key needs one value");
    Buffer<Record> records(values.rows);
    const std::vector<std::uint32_t> ends = sort_into_buckets(digests, shared_bits, records);
    digests = Digests(0);

    const auto bucket_at = [&](std::size_t index) {
        const std::size_t begin = index > 0 ? ends[index - 1] : 0;
        return std::span(records).subspan(begin, ends[index] - begin);
    };
    std::vector<Kept> kept(ends.size());
    parallel_for(ends.size(), 8, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) kept[i] = drop_repeats(bucket_at(i), values);
    });

    const Clash* earliest = nullptr;
    std::size_t count = 0;
    for (std::size_t index = 0; index < ends.size(); ++index) {
        const auto& [size, clash] = kept[index];
        if (clash && (earliest == nullptr || clash->second < earliest->second)) earliest = &*clash;
        const Record* source = bucket_at(index).data();
        if (source != records.data() + count) std::copy_n(source, size, records.data() + count);
        count += size;
    }
    if (earliest != nullptr) throw *earliest;
    records.resize(count);
    return records;
}

}  // namespace assocmem::tables
