// Finds the least edge exactly, while phases move all the edges of a node at once.
#pragma once

#include <cmath>

#include "graph/eviction/owner_queue.hpp"
#include "graph/storage/store.hpp"

namespace assocmem::graph {

// Each edge is in the heap of its busier end, the owner, under a key that leaves out the owner's
// offset. So a hub moves all its edges by moving its one entry in the queue of owners. To the other
// end the edge is foreign.
//
// Every stored key is a lower bound. A rise therefore costs nothing until the key reaches the
// top, and only a fall has to be passed on at once.
class GroupedQueue {
  public:
    // The arguments must outlive the queue.
    GroupedQueue(const Store& store, const Buffer<ExactSum>* inflations)
        : store_(store), inflations_(inflations) {
        store.for_each_edge([&](Id id, const Edge&) { add(id); });
    }

    // Takes in an edge that is newer than all it has seen.
    void add(Id edge);

    // For an edge that is pinned or about to go, and for one that was unpinned.
    void withdraw(Id edge);
    void readmit(Id edge);

    void edge_rose() {}
    void edge_fell(Id edge);
    void node_fell(Id node, double amount);

    Ranked least(double limit) {
        while (const Ranked* top = owners_.top([&](Id owner) { unpark(owner); })) {
            const Ranked entry = *top;
            if ((entry.key - store_.faded).value() > limit) break;
            if (confirm(entry)) return entry;
        }
        return {{}, none, none};
    }

    // Any id will do.
    void prefetch_node(Id node) const {
        prefetch_line(groups_.data() + node);
        owners_.prefetch_place(node);
    }
    void prefetch_event(Id u, Id v, bool falls) const;
    void prefetch_victim() const;

    // Follows `Store::compact`.
    void renumber(const Buffer<Id>& new_ids);

  private:
    struct Handle {
        Id position = none;  // in the owner's heap
        Id owner = none;
        Id next_foreign = none;
    };

    struct Group {
        Heap owned;                   // `node` of an entry is the other end
        Id first_foreign = none;      // removed edges stay in this list until it is next walked
        double keyed_at = -HUGE_VAL;  // no foreign key counts on a higher offset of this node
    };

    auto edge_placed() {
        return [this](const Ranked& entry, Id at) { handles_[entry.edge].position = at; };
    }

    Ranked keyed(Id edge, Id other);
    bool should_take_over(Id other, Id owner) const {
        return store_.degree(other) > 2 * store_.degree(owner);
    }
    void assign(Id edge, Id owner);
    void requeue(Id owner);
    void rekey_foreign_edges(Id node);
    void prefetch_edge(Id edge) const;
    void prefetch_heap(Id node) const;
    void unpark(Id owner);
    bool confirm(const Ranked& top);

    const Store& store_;
    const Buffer<ExactSum>* inflations_;
    Buffer<Handle> handles_;  // by edge
    Buffer<Group> groups_;    // by node
    OwnerQueue owners_;
};

}  // namespace assocmem::graph
