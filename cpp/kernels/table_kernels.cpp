#include "kernels/table_kernels.hpp"

#include "simd/words.hpp"

namespace assocmem {
namespace {

using std::size_t, std::uint64_t;
using tables::arity, tables::low_bits, tables::TableView, tables::window_bits;

constexpr size_t run = TableKernels::run;
constexpr uint64_t window_mask = (uint64_t{1} << window_bits) - 1;

void digest_run(IntegerSalts salts, const void* integers, size_t count, bool is_signed,
                uint64_t* low, uint64_t* high) {
    const auto* bytes = static_cast<const char*>(integers);
    const uint64_t sign = is_signed ? 1 : 0;
    for_each_words(count, [=]<class Words>(size_t i, Words) ASSOCMEM_INLINE_LAMBDA {
        // Hardware prefetching does not follow short runs with other work between them.
        if (sizeof(Words) > 8 || i % 8 == 0) __builtin_prefetch(bytes + 8 * (i + run));
        const auto bits = load_words<Words>(bytes + 8 * i);
        Words first, second;
        digest_integer<Words>(salts, bits, -(bits >> 63 & sign), first, second);
        store(low + i, first);
        store(high + i, second);
    });
}

// Reads the fields of a run's slots in order, each as the XOR over a key's four slots.
class FieldReader {
  public:
    FieldReader(const TableView& view, const uint64_t* low, const uint64_t* high, size_t count)
        : words_(view.words), count_(count) {
        const TableView table = view;  // a copy, which no store can change
        if (table.shard_bits == 0) {
            const tables::Shard shard = table.shards[0];
            for_each_words(count, [&]<class Words>(size_t i, Words) ASSOCMEM_INLINE_LAMBDA {
                Words places[arity];
                find_places(table, shard, load_words<Words>(low + i), load_words<Words>(high + i),
                            places);
                keep(i, places);
            });
        } else {
            // A table of several shards is larger than the near caches.
            for (size_t i = 0; i < count; ++i) {
                uint64_t places[arity];
                const tables::Shard& shard =
                    table.shards[tables::top_bits(low[i], table.shard_bits)];
                find_places(table, shard, low[i], high[i], places);
                keep(i, places);
                for (const uint64_t place : places) __builtin_prefetch(words_ + place / 64);
            }
        }
        read_windows();
    }

    // The next `bits` bits are `low_bits(bits) & field.words[key] >> field.shift`.
    struct Field {
        const uint64_t* words;
        unsigned shift;
    };

    Field next(unsigned bits) {
        const unsigned start = used_;
        const size_t count = count_;
        used_ += bits;
        if (used_ <= window_bits) return {windows_, start};
        for (size_t i = 0; i < count; ++i) joined_[i] = (windows_[i] & window_mask) >> start;
        for (unsigned done = window_bits - start; done < bits; done += window_bits) {
            advance();
            for (size_t i = 0; i < count; ++i) joined_[i] |= (windows_[i] & window_mask) << done;
        }
        return {joined_, 0};
    }

  private:
    template <class Words>
    ASSOCMEM_INLINE void keep(size_t key, const Words (&places)[arity]) {
        ASSOCMEM_UNROLL
        for (size_t j = 0; j < arity; ++j) {
            store(places_[j] + key, places[j]);
            store(bytes_[j] + key, places[j] >> 3);
        }
    }

    void advance() {
        for_each_words(count_, [&]<class Words>(size_t i, Words) ASSOCMEM_INLINE_LAMBDA {
            Words places[arity];
            ASSOCMEM_UNROLL
            for (size_t j = 0; j < arity; ++j) {
                places[j] = load_words<Words>(places_[j] + i) + uint64_t{window_bits};
            }
            keep(i, places);
        });
        used_ -= window_bits;
        read_windows();
    }

    void read_windows() {
        const uint64_t* words = words_;
        for_each_words(count_, [&]<class Words>(size_t i, Words window) ASSOCMEM_INLINE_LAMBDA {
            ASSOCMEM_UNROLL
            for (size_t j = 0; j < arity; ++j) {
                window ^= gather_words<Words>(words, bytes_[j] + i) >>
                          (load_words<Words>(places_[j] + i) & 7);
            }
            store(windows_ + i, window);
        });
    }

    const uint64_t* words_;
    size_t count_;
    unsigned used_ = 0;                                            // bits of the current windows
    alignas(64) uint64_t places_[arity][run], bytes_[arity][run];  // in bits, and in whole bytes
    alignas(64) uint64_t windows_[run], joined_[run];
};

template <class Item>
void write_values(const tables::SlotLayout& slot, FieldReader& reader, size_t count,
                  const std::uint8_t* __restrict found, Item* __restrict values,
                  const Item* fallback) {
    const size_t width = slot.column_count;
    for (size_t index = 0; index < width; ++index) {
        const tables::Column column = slot.columns[index];
        const FieldReader::Field field = reader.next(column.bits);
        const uint64_t mask = low_bits(column.bits);
        const Item otherwise = fallback != nullptr ? fallback[index] : 0;
        const auto value = [=](size_t i) ASSOCMEM_INLINE_LAMBDA {
            const auto item =
                static_cast<Item>(decode(column, field.words[i] >> field.shift & mask));
            const auto keep = static_cast<Item>(-uint64_t{found[i]});
            return static_cast<Item>((item & keep) | (otherwise & ~keep));
        };
        if (width == 1) {
            for (size_t i = 0; i < count; ++i) values[i] = value(i);
        } else {
            for (size_t i = 0; i < count; ++i) values[i * width + index] = value(i);
        }
    }
}

void look_up_run(const TableView& table, const uint64_t* low, const uint64_t* high, size_t count,
                 bool* found, void* values, const void* fallback) {
    FieldReader reader(table, low, high, count);
    const FieldReader::Field check = reader.next(table.slot.check_bits);
    const uint64_t mask = low_bits(table.slot.check_bits);
    auto* __restrict passes = reinterpret_cast<std::uint8_t*>(found);
    for (size_t i = 0; i < count; ++i) {
        const uint64_t wanted = mask >> 32 == 0 ? high[i] : tables::check_of(low[i], high[i]);
        passes[i] = ((check.words[i] >> check.shift ^ wanted) & mask) == 0 ? 1 : 0;
    }
    if (values == nullptr) return;
    const auto write = [&]<class Item>(Item) {
        write_values(table.slot, reader, count, passes, static_cast<Item*>(values),
                     static_cast<const Item*>(fallback));
    };
    if (table.slot.item_size == 1) write(std::uint8_t{});
    if (table.slot.item_size == 2) write(std::uint16_t{});
    if (table.slot.item_size == 4) write(std::uint32_t{});
    if (table.slot.item_size == 8) write(uint64_t{});
}

}  // namespace

const TableKernels TableKernels::ASSOCMEM_TARGET = {digest_run, look_up_run};

}  // namespace assocmem
