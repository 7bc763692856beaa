// Finds the least edge exactly, while phases move all the edges of a node at once.
#pragma once

#include <cmath>

#include "graph/heap.hpp"
#include "graph/store.hpp"

namespace assocmem::graph {

// Orders the unpinned edges by weight + faded + lift, where the lifts are optional.
//
// Each edge is filed in the heap of its busier end, the owner, under a key that leaves out the
// owner's offset. So a hub moves all its edges by moving its one entry in the heap of owners. The
// other end is the edge's guest.
//
// Every stored key is a lower bound. A rise therefore costs nothing until the key reaches the
// top, and only a fall has to be passed on at once.
class EdgeQueue {
  public:
    // The arguments must outlive the queue. It starts empty.
    EdgeQueue(const Store& store, const std::vector<Id>& degrees, const Buffer<ExactSum>* lifts)
        : store_(store), degrees_(degrees), lifts_(lifts) {}

    // Takes in an edge that is newer than all it has seen.
    void add(Id edge);

    // For an edge that is pinned or about to go, and for one that was unpinned.
    void withdraw(Id edge);
    void readmit(Id edge);

    void edge_fell(Id edge);
    void node_fell(Id node);

    // The least edge with its true key, or an entry with no edge if `is_wanted` refuses a lower
    // bound of that key.
    template <class IsWanted>
    Ranked least(const IsWanted& is_wanted) {
        while (!owners_.entries.empty() && is_wanted(owners_.entries[0].key)) {
            if (confirm_top()) return owners_.entries[0];
        }
        return {{}, none, none};
    }

    // Follows `Store::compact`.
    void renumber(const Buffer<Id>& new_ids);

  private:
    struct Filing {
        Id position = none;  // in the owner's heap
        Id owner = none;
        Id next_of_guest = none;
    };

    struct Desk {
        Heap owned;                   // `node` of an entry is the guest
        Id position = none;           // in the heap of owners
        Id first_as_guest = none;     // removed edges stay in this list until it is next walked
        double keyed_at = -HUGE_VAL;  // no key counts on a higher offset of this guest
    };

    auto edge_placed() {
        return [this](const Ranked& entry, Id at) { filings_[entry.edge].position = at; };
    }
    auto owner_placed() {
        return [this](const Ranked& entry, Id at) { desks_[entry.node].position = at; };
    }

    Ranked keyed(Id edge, Id guest);
    bool should_take_over(Id guest, Id owner) const {
        return degrees_[guest] > 2 * degrees_[owner];
    }
    void assign(Id edge, Id owner);
    void announce(Id owner);
    void visit_as_guest(Id node);
    bool confirm_top();

    const Store& store_;
    const std::vector<Id>& degrees_;
    const Buffer<ExactSum>* lifts_;
    Buffer<Filing> filings_;   // by edge
    std::vector<Desk> desks_;  // by node
    Heap owners_;
};

}  // namespace assocmem::graph
