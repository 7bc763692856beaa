// A min-heap whose entries can be found again and changed.
#pragma once

#include <vector>

#include "graph/storage/exact_sum.hpp"
#include "graph/storage/index_table.hpp"

namespace assocmem::graph {

// Ordered by key, and among equal keys by the age of the edge.
struct Ranked {
    ExactSum key;
    Id edge;
    Id node;

    bool operator<(const Ranked& other) const {
        const double difference = (key - other.key).value();
        if (difference == 0) [[unlikely]] {
            return edge < other.edge;
        }
        return difference < 0;
    }
};

// Each change calls placed(entry, position) for the entries that it moves.
class Heap {
  public:
    static constexpr std::size_t arity = 4;

    std::vector<Ranked> entries;

    template <class Placed>
    void push(const Ranked& entry, const Placed& placed) {
        entries.emplace_back();
        rise(entries.size() - 1, entry, placed);
    }

    template <class Placed>
    void replace(std::size_t position, const Ranked& entry, const Placed& placed) {
        if (position > 0 && entry < entries[parent(position)]) return rise(position, entry, placed);
        sink(position, entry, placed);
    }

    // Gives memory back, but keeps room for `spare` entries.
    template <class Placed>
    void erase(std::size_t position, const Placed& placed, std::size_t spare = 4) {
        const Ranked last = entries.back();
        entries.pop_back();
        if (position < entries.size()) replace(position, last, placed);
        if (entries.capacity() > 4 * entries.size() + spare) entries.shrink_to_fit();
    }

  private:
    static std::size_t parent(std::size_t position) { return (position - 1) / arity; }

    template <class Placed>
    void put(std::size_t position, const Ranked& entry, const Placed& placed) {
        entries[position] = entry;
        placed(entry, static_cast<Id>(position));
    }

    template <class Placed>
    void rise(std::size_t position, const Ranked& entry, const Placed& placed) {
        for (; position > 0 && entry < entries[parent(position)]; position = parent(position)) {
            put(position, entries[parent(position)], placed);
        }
        put(position, entry, placed);
    }

    template <class Placed>
    void sink(std::size_t position, const Ranked& entry, const Placed& placed) {
        for (std::size_t first = 0; (first = position * arity + 1) < entries.size();) {
            const std::size_t child = least_child(first);
            if (!(entries[child] < entry)) break;
            put(position, entries[child], placed);
            position = child;
        }
        put(position, entry, placed);
    }

    // In arithmetic, as no branch here could be predicted.
    std::size_t least_child(std::size_t first) const {
        const auto lesser = [&](std::size_t a, std::size_t b) {
            return a + ((b - a) & -std::size_t{entries[b] < entries[a]});
        };
        if (first + arity <= entries.size()) {
            return lesser(lesser(first, first + 1), lesser(first + 2, first + 3));
        }
        std::size_t least = first;
        for (std::size_t child = first + 1; child < entries.size(); ++child) {
            least = lesser(least, child);
        }
        return least;
    }
};

}  // namespace assocmem::graph
