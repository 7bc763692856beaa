// Finds the least edge exactly, while phases move all the edges of a node at once.
#pragma once

#include <cmath>

#include "graph/owner_queue.hpp"
#include "graph/store.hpp"

namespace assocmem::graph {

// Orders the unpinned edges by weight + faded + lift, where the lifts are optional.
//
// Each edge is filed in the heap of its busier end, the owner, under a key that leaves out the
// owner's offset. So a hub moves all its edges by moving its one entry in the queue of owners. The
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
        while (const Ranked* top = owners_.top([&](Id owner) { wake(owner); })) {
            const Ranked entry = *top;
            if (!is_wanted(entry.key)) break;
            if (confirm(entry)) return entry;
        }
        return {{}, none, none};
    }

    // Any id will do.
    void prefetch_node(Id node) const {
        prefetch(desks_.data() + node);
        prefetch(degrees_.data() + node);
        owners_.prefetch_place(node);
    }
    void prefetch_heap(Id node) const;
    void prefetch_fall(Id node) const;
    void prefetch_victim() const;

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
        Id first_as_guest = none;     // removed edges stay in this list until it is next walked
        float keyed_at = -HUGE_VALF;  // no key counts on a higher offset of this guest
    };

    auto edge_placed() {
        return [this](const Ranked& entry, Id at) { filings_[entry.edge].position = at; };
    }

    Ranked keyed(Id edge, Id guest);
    bool should_take_over(Id guest, Id owner) const {
        return degrees_[guest] > 2 * degrees_[owner];
    }
    void assign(Id edge, Id owner);
    void announce(Id owner);
    void visit_as_guest(Id node);
    void prefetch_edge(Id edge) const;
    void wake(Id owner);
    bool confirm(const Ranked& top);

    const Store& store_;
    const std::vector<Id>& degrees_;
    const Buffer<ExactSum>* lifts_;
    Buffer<Filing> filings_;  // by edge
    Buffer<Desk> desks_;      // by node
    OwnerQueue owners_;
};

}  // namespace assocmem::graph
