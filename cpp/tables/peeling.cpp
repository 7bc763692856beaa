#include "tables/peeling.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "runtime/interrupt.hpp"

namespace assocmem::tables {
namespace {

using std::size_t, std::uint32_t, std::uint64_t;

// Keys are taken in batches, so that their cache misses overlap.
constexpr size_t batch = 64;

constexpr int max_attempts = 1000;

// A peeled key is its record's index times four, plus which of its slots is its own.
using Peeled = uint32_t;

// Repeatedly removes a key that is alone in one of its slots. Returns whether all keys went.
bool peel(const Shard shard, unsigned shard_bits, std::span<const Record> records,
          Buffer<Peeled>& order) {
    // A slot's cell has the number of its keys in the low byte, and the sum of their indices above.
    Buffer<uint32_t> cell_buffer(slot_count(shard), 0);
    uint32_t* const cells = cell_buffer.data();
    const auto is_single = [](uint32_t cell) { return (cell & 0xff) == 1; };
    uint32_t all_cells = 0, term = 1;
    for (const Record& record : records) {
        uint64_t slots[arity];
        find_slots<uint64_t>(shard, shard_bits, record.low, record.high, slots);
        for (const uint64_t slot : slots) all_cells |= cells[slot] += term;
        term += 0x100;
    }
    if ((all_cells & 0x80) != 0) return false;  // a count might have overflowed

    // Each slot enters the queue once at most. The order overwrites the part that has left it.
    order.resize(cell_buffer.size() + 1);
    uint32_t* const queue = order.data();
    size_t head = 0, tail = 0, peeled = 0;
    for (uint32_t slot = 0; slot < cell_buffer.size(); ++slot) {
        queue[tail] = slot;
        tail += is_single(cells[slot]);
    }
    while (head < tail) {
        std::array<uint32_t, batch> own, index;
        size_t count = 0;
        for (const size_t end = std::min(head + batch, tail); head < end; ++head) {
            const uint32_t cell = cells[queue[head]];
            own[count] = queue[head];
            index[count] = cell >> 8;
            __builtin_prefetch(records.data() + (cell >> 8));
            count += is_single(cell);
        }
        uint64_t slots[batch][arity];
        for (size_t i = 0; i < count; ++i) {
            const Record& record = records[index[i]];
            find_slots<uint64_t>(shard, shard_bits, record.low, record.high, slots[i]);
            for (const uint64_t slot : slots[i]) __builtin_prefetch(cells + slot, 1);
        }
        for (size_t i = 0; i < count; ++i) {
            if (!is_single(cells[own[i]])) continue;  // it left by another slot of this batch
            const auto first = static_cast<uint32_t>(slots[i][0]);
            queue[peeled++] =
                index[i] * 4 + (own[i] >> shard.segment_bits) - (first >> shard.segment_bits);
            for (const uint64_t slot : slots[i]) {
                queue[tail] = static_cast<uint32_t>(slot);
                tail += is_single(cells[slot] -= index[i] << 8 | 1);
            }
        }
    }
    order.resize(peeled);
    return peeled == records.size();
}

// What the slots of a batch of keys must give: each key's check and codes, cut into windows.
class Targets {
  public:
    explicit Targets(size_t slot_bits) : windows_((slot_bits / window_bits + 3) * batch) {}

    uint64_t at(size_t window, size_t key) const { return windows_[window * batch + key]; }

    void restart() {
        std::fill_n(windows_.begin(), batch, 0);
        bits_ = 0;
    }

    // Bits above `window_bits` of a window are left for the reader to mask.
    void append(std::span<const uint64_t> fields, unsigned bits) {
        uint64_t* window = &windows_[bits_ / window_bits * batch];
        const unsigned used = bits_ % window_bits;
        for (size_t key = 0; key < fields.size(); ++key) window[key] |= fields[key] << used;
        for (unsigned done = window_bits - used; done <= bits; done += window_bits) {
            window += batch;
            for (size_t key = 0; key < fields.size(); ++key) {
                window[key] = fields[key] >> 1 >> (done - 1);
            }
        }
        bits_ += bits;
    }

  private:
    Buffer<uint64_t> windows_;
    size_t bits_ = 0;
};

void toggle_window(uint64_t* words, uint64_t place, uint64_t bits) {
    char* bytes = reinterpret_cast<char*>(words) + place / 8;
    uint64_t window;
    std::memcpy(&window, bytes, sizeof window);
    window ^= bits << place % 8;
    std::memcpy(bytes, &window, sizeof window);
}

// In the reverse order of peeling, each key sets its own slot, which no earlier key has read.
void assign(const Shard shard, unsigned shard_bits, std::span<const Record> records,
            std::span<const Peeled> order, const InputMatrix& values, const ValueCoding& coding,
            uint64_t* words) {
    const TableView table{words, nullptr, shard_bits, coding.layout()};
    const SlotLayout slot = table.slot;
    const uint64_t check_mask = low_bits(slot.check_bits);
    const size_t poll_every = std::bit_ceil((size_t{1} << 16) / slot.column_count + batch);
    Targets targets(slot.bits);
    for (size_t done = 0; done < order.size(); done += batch) {
        const size_t count = std::min(batch, order.size() - done), last = order.size() - 1 - done;
        uint64_t places[batch][arity];
        std::array<uint64_t, batch> own, fields;
        std::array<uint32_t, batch> rows;
        for (size_t i = 0; i < count; ++i) {
            if (last - i >= batch) __builtin_prefetch(&records[order[last - i - batch] / 4]);
            const Record& record = records[order[last - i] / 4];
            __builtin_prefetch(values.address(record.row, 0));
            rows[i] = record.row;
            fields[i] = check_of(record.low, record.high) & check_mask;
            find_places<uint64_t>(table, shard, record.low, record.high, places[i]);
            for (const uint64_t place : places[i]) __builtin_prefetch(words + place / 64, 1);
            own[i] = places[i][order[last - i] % 4];
        }
        targets.restart();
        targets.append({fields.data(), count}, slot.check_bits);
        for (size_t column = 0; column < slot.column_count; ++column) {
            coding.encode(values, column, {rows.data(), count}, fields.data());
            targets.append({fields.data(), count}, slot.columns[column].bits);
        }
        for (size_t window = 0, at = 0; at < slot.bits; ++window, at += window_bits) {
            const uint64_t mask = low_bits(std::min<size_t>(window_bits, slot.bits - at));
            for (size_t i = 0; i < count; ++i) {
                uint64_t missing = targets.at(window, i);
                for (const uint64_t place : places[i]) missing ^= read_window(words, place + at);
                toggle_window(words, own[i] + at, missing & mask);
            }
        }
        if (((done + batch) & (poll_every - 1)) == 0) poll_interrupt();
    }
}

}  // namespace

// Integers alone decide, so that every platform builds the same table.
Shard shard_for(size_t keys) {
    if (keys > max_shard_keys)
        throw std::runtime_error("the keys crowd one shard: change the seed");
    // For keys of each bit width: the segment's bits, and slots for 1,000 keys.
    struct Size {
        uint32_t segment_bits, slots;
    };
    static constexpr std::array<Size, 21> sizes{
        {{1, 4000}, {1, 4000}, {1, 4000}, {1, 3000}, {1, 2400},  {2, 2000},  {2, 1750},
         {3, 1600}, {4, 1500}, {4, 1420}, {5, 1350}, {6, 1300},  {6, 1260},  {7, 1220},
         {8, 1190}, {8, 1165}, {9, 1145}, {9, 1125}, {10, 1110}, {11, 1092}, {12, 1075}}};
    const Size size = sizes[std::min<size_t>(std::bit_width(keys), sizes.size() - 1)];
    const size_t segments = ceil_div(keys * size.slots, size_t{1000} << size.segment_bits);
    const size_t starts = (std::max(segments, arity) - (arity - 1)) << size.segment_bits;
    return {0, 1, static_cast<uint32_t>(starts), size.segment_bits};
}

size_t slot_count(const Shard& shard) { return shard.starts + ((arity - 1) << shard.segment_bits); }

size_t word_count(const Shard& shard, size_t slot_bits) {
    return ceil_div(slot_count(shard) * slot_bits, 64) + 1;
}

void solve_shard(Shard& shard, unsigned shard_bits, std::span<const Record> records,
                 const InputMatrix& values, const ValueCoding& coding, uint64_t* table) {
    Buffer<Peeled> order;
    Random random(0);
    for (int attempt = 1; !peel(shard, shard_bits, records, order); ++attempt) {
        if (attempt == max_attempts) throw std::runtime_error("peeling failed: change the seed");
        shard.multiplier = random.next() | 1;
        poll_interrupt();
    }
    std::fill_n(table + shard.first_bit / 64, word_count(shard, coding.layout().bits), 0);
    assign(shard, shard_bits, records, order, values, coding, table);
}

}  // namespace assocmem::tables
