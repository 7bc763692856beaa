// A hash table of positions in an array, whose records hold the keys.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "runtime/buffer.hpp"
#include "runtime/prefetch.hpp"

namespace assocmem::graph {

using Id = std::uint32_t;
inline constexpr Id none = ~Id{0};

// Linear probing from the top bits of a stored hash, so that growing and erasing read no record.
class IndexTable {
  public:
    template <class Matches>
    Id find(std::uint32_t hash, const Matches& matches) const {
        for (std::size_t place = home(hash);; place = next(place)) {
            const Slot slot = slots_[place];
            if (slot.id == none || (slot.hash == hash && matches(slot.id))) return slot.id;
        }
    }

    // Needs room, from `reserve`.
    void insert(std::uint32_t hash, Id id) {
        std::size_t place = home(hash);
        while (slots_[place].id != none) place = next(place);
        slots_[place] = {hash, id};
    }

    void erase(std::uint32_t hash, Id id) {
        std::size_t hole = home(hash);
        while (slots_[hole].id != id) hole = next(hole);
        for (std::size_t place = next(hole); slots_[place].id != none; place = next(place)) {
            if (((place - home(slots_[place].hash)) & mask_) >= ((place - hole) & mask_)) {
                slots_[hole] = slots_[place];
                hole = place;
            }
        }
        slots_[hole] = empty;
    }

    std::size_t capacity() const { return (mask_ + 1) / 8 * 5; }

    void reserve(std::size_t count) {
        if (count > capacity()) resize(count);
    }

    // Replaces each of the `count` ids by its entry in `new_ids`.
    void renumber(const Buffer<Id>& new_ids, std::size_t count) {
        if (count < capacity() / 8) resize(2 * count + 1);
        for (Slot& slot : slots_) {
            const Id if_empty = -Id{slot.id == none};
            slot.id = new_ids[slot.id & ~if_empty] | if_empty;
        }
    }

    // A probe may run on into the next cache line.
    void prefetch_slot(std::uint32_t hash) const {
        prefetch_line(&slots_[home(hash)]);
        prefetch_line(&slots_[(home(hash) + 3) & mask_]);
    }

    // What `find` will probably return, or 0: good enough to prefetch the record.
    Id guess(std::uint32_t hash) const {
        const Slot first = slots_[home(hash)], second = slots_[next(home(hash))];
        return (first.id & -Id{first.hash == hash}) | (second.id & -Id{second.hash == hash});
    }

  private:
    struct Slot {
        std::uint32_t hash;
        Id id;
    };
    static constexpr Slot empty{0, none};

    std::size_t home(std::uint32_t hash) const { return hash >> shift_; }
    std::size_t next(std::size_t place) const { return (place + 1) & mask_; }

    [[gnu::noinline]] void resize(std::size_t count) {
        Buffer<Slot> old(std::bit_ceil(ceil_div(count, 5) * 8), empty);
        slots_.swap(old);
        mask_ = slots_.size() - 1;
        shift_ = 32 - std::countr_zero(slots_.size());
        // Packing first spares the loop below a branch that cannot be predicted.
        std::size_t used = 0;
        for (const Slot slot : old) {
            old[used] = slot;
            used += slot.id != none;
        }
        for (std::size_t index = 0; index < used; ++index) insert(old[index].hash, old[index].id);
    }

    Buffer<Slot> slots_ = Buffer<Slot>(8, empty);
    std::size_t mask_ = 7;
    int shift_ = 29;
};

}  // namespace assocmem::graph
