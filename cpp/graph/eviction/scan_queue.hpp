// Finds the least edge exactly, while keeping only the edges near the front in order.
#pragma once

#include "graph/eviction/heap.hpp"
#include "graph/storage/store.hpp"

namespace assocmem::graph {

// A scan of all edges sorts those up to a horizon, the candidates. The rest cost nothing until the
// candidates run out, and the next scan is due.
//
// Every stored key is a lower bound, so a rise costs nothing until its edge reaches the front.
// When a node's offset falls, its least candidate enters a heap on behalf of them all. The other
// edges can have come below the horizon by at most twice the furthest fall of any node.
class ScanQueue {
  public:
    // The arguments must outlive the queue.
    ScanQueue(const Store& store, const Buffer<ExactSum>* inflations)
        : store_(store), inflations_(inflations) {}

    void add(Id edge) { edge_fell(edge); }
    void withdraw(Id /*edge*/) {}
    void readmit(Id edge) { edge_fell(edge); }
    void edge_rose() { earn(event_allowance); }
    void edge_fell(Id edge);
    void node_fell(Id node, double amount);
    void renumber(const Buffer<Id>& /*new_ids*/) { is_scanned_ = false; }

    Ranked least(double limit);

    // True once scans and stale keys have cost much more than the events allow.
    bool is_thrashing() const { return debt_ > 64 * store_.edges.size() + 4096; }

    void prefetch_node(Id node) const {
        if (is_linked_) prefetch_line(nodes_.data() + node);
    }
    void prefetch_event(Id /*u*/, Id /*v*/, bool /*falls*/) const {}
    void prefetch_victim() const {}

  private:
    // Work is counted in edges scanned.
    static constexpr std::size_t event_allowance = 128;
    static constexpr std::size_t rekeying_cost = 32;
    static constexpr std::size_t sorting_cost = 12;

    struct NodeState {
        Id first_link = none;
        Id position = none;  // in `fallen_`
        double fall = 0;     // since the scan
    };

    // A candidate at a node. A node's links lie together, but for those of arrivals.
    struct Link {
        double base;  // a lower bound of its key, without the offsets
        Id edge;
        Id other;
        Id next;
    };

    void earn(std::size_t work) { debt_ -= std::min(debt_, work); }

    bool is_queued(Id edge) const {
        return !store_.edges[edge].is_removed() && !store_.edges[edge].is_pinned;
    }
    Ranked ranked(Id edge) const;
    bool is_within_horizon(const Ranked& entry) const;

    void prefetch_record(Id edge) const;
    void prefetch_ends(Id edge) const;

    void scan();
    void choose_share();
    void choose_horizon();
    void sort_candidates();
    void advance();
    double base_of(Id edge) const;
    void link(Id edge);
    void link_candidates();
    void requeue(Id node);

    const Store& store_;
    const Buffer<ExactSum>* inflations_;
    bool is_scanned_ = false;
    bool is_linked_ = false;  // the candidates are listed by node, as from the first fall
    Ranked horizon_{};
    double furthest_fall_ = 0;
    Buffer<Ranked> sorted_, unsorted_;
    std::size_t next_ = 0;  // in `sorted_`
    Heap arrivals_;         // candidates that came or moved after the scan
    Heap fallen_;           // the least candidate at each node that fell
    std::vector<NodeState> nodes_;
    Buffer<Link> links_;

    std::size_t share_ = 8;   // one edge in this many is a candidate
    std::size_t room_ = 0;    // for arrivals, before the next scan
    std::size_t upkeep_ = 0;  // the work on the candidates since the scan
    std::size_t debt_ = 0;
    Random random_{0};
};

}  // namespace assocmem::graph
