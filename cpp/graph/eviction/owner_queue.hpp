// A priority queue with at most one entry for each node.
#pragma once

#include <cmath>

#include "graph/eviction/heap.hpp"
#include "runtime/random.hpp"

namespace assocmem::graph {

// Only entries up to a horizon are kept in order. The rest are parked: one store, where a heap
// would miss the cache several times. When the near entries run out, one pass moves the horizon
// and lines up the parked nodes within it, which also tells what to prefetch.
class OwnerQueue {
  public:
    void resize(std::size_t nodes);
    bool contains(Id node) const { return positions_[node] != none; }

    bool is_near(Id node) const { return positions_[node] < parked; }

    // The node of the least near entry, or `none`.
    Id likely_top() const { return near_.entries.empty() ? none : near_.entries[0].node; }

    void set(const Ranked& entry);
    void remove(Id node);

    // The least entry, or null. A parked entry has lost its exact key, so `unpark(node)` must `set`
    // it again; the key may have risen.
    template <class Unpark>
    const Ranked* top(const Unpark& unpark) {
        while (true) {
            const bool has_near = !near_.entries.empty();
            if (next_ < line_.size()) {
                // A few are unparked early, which leaves time to prefetch for them.
                const double bound = line_[next_ - std::min<std::size_t>(next_, 3)].bound;
                if (has_near && near_.entries[0].key.value() < bound) break;
                const Id node = line_[next_++].node;
                if (positions_[node] == parked) unpark(node);
            } else if (has_near) {
                break;
            } else if (!move_horizon()) {
                return nullptr;
            }
        }
        return near_.entries.data();
    }

    // The node that will be unparked after `distance` others, or `none`.
    Id upcoming(std::size_t distance) const {
        return next_ + distance < line_.size() ? line_[next_ + distance].node : none;
    }

    void prefetch_place(Id node) const {
        prefetch_line(positions_.data() + node);
        prefetch_line(parked_keys_.data() + node);
    }
    void renumber(const Buffer<Id>& new_ids);

  private:
    static constexpr Id parked = none - 1;

    struct Waiting {
        double bound;  // of this key and of all behind it
        Id node;
    };

    auto placed() {
        return [this](const Ranked& entry, Id at) { positions_[entry.node] = at; };
    }

    void park(Id node, double key);
    void park_all();
    bool move_horizon();
    void line_up(const std::vector<Id>& nodes);

    Heap near_;
    std::vector<Id> positions_;        // by node: in the heap, `parked` or `none`
    std::vector<double> parked_keys_;  // by node; infinite unless it is parked
    std::vector<Waiting> line_;
    std::size_t next_ = 0;
    std::size_t parked_count_ = 0;
    double horizon_ = HUGE_VAL;
    Random random_{0};
};

}  // namespace assocmem::graph
