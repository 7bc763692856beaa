// The index that names the next edge to forget.
#pragma once

#include <memory>
#include <optional>

#include "graph/eviction/grouped_queue.hpp"
#include "graph/eviction/scan_queue.hpp"
#include "graph/options.hpp"

namespace assocmem::graph {

// The unpinned edges, by weight + faded + inflation, where the inflations are optional.
//
// A ScanQueue is several times the quicker, unless a hub keeps moving many edges near the front.
// Then a GroupedQueue takes over. Both are exact, so the choice never shows in a result.
class EvictionQueue {
  public:
    EvictionQueue(const Store& store, const Buffer<ExactSum>* inflations)
        : store_(store), inflations_(inflations), scanning_(std::in_place, store, inflations) {}

    template <class Call>
    void visit(const Call& call) {
        if (scanning_) return call(*scanning_);
        call(*grouped_);
    }

    // The least edge, or an entry with no edge if its key less `faded` is above `limit`.
    Ranked least(double limit) {
        if (scanning_ && scanning_->is_thrashing()) {
            scanning_.reset();
            grouped_ = std::make_unique<GroupedQueue>(store_, inflations_);
        }
        return scanning_ ? scanning_->least(limit) : grouped_->least(limit);
    }

  private:
    const Store& store_;
    const Buffer<ExactSum>* inflations_;
    std::optional<ScanQueue> scanning_;
    std::unique_ptr<GroupedQueue> grouped_;
};

// All of it follows from the store and the inflations, so it is built when first needed, and can
// be dropped at any time. The store must count degrees, and each change must be reported.
class EvictionIndex {
  public:
    EvictionIndex(const Store& store, const Buffer<ExactSum>& inflations, const Options& options)
        : store_(store) {
        queues_.reserve(2);
        if (options.threshold || !options.ages()) queues_.emplace_back(store, nullptr);
        if (options.ages()) queues_.emplace_back(store, &inflations);
    }

  private:
    template <class Call>
    void notify(const Call& call) {
        for (EvictionQueue& queue : queues_) queue.visit(call);
    }

  public:
    void added(Id edge) {
        notify([&](auto& queue) { queue.add(edge); });
    }

    // For an edge that is pinned or about to go, and for one that was unpinned.
    void withdraw(Id edge) {
        notify([&](auto& queue) { queue.withdraw(edge); });
    }
    void readmit(Id edge) {
        notify([&](auto& queue) { queue.readmit(edge); });
    }

    void edge_rose() {
        notify([&](auto& queue) { queue.edge_rose(); });
    }
    void edge_fell(Id edge) {
        notify([&](auto& queue) { queue.edge_fell(edge); });
    }
    void node_fell(Id node, double amount) {
        notify([&](auto& queue) { queue.node_fell(node, amount); });
    }
    void compacted(const Buffer<Id>& new_ids) {
        notify([&](auto& queue) { queue.renumber(new_ids); });
    }

    // Any ids will do.
    void prefetch_node(Id node) {
        store_.prefetch_degree(node);
        notify([&](auto& queue) { queue.prefetch_node(node); });
    }
    void prefetch_event(Id u, Id v, bool falls) {
        notify([&](auto& queue) { queue.prefetch_event(u, v, falls); });
    }
    void prefetch_victim() {
        queues_.back().visit([](auto& queue) { queue.prefetch_victim(); });
    }

    // The lightest unpinned edge if it weighs `limit` or less, else `none`.
    Id lightest(double limit) { return queues_.front().least(limit).edge; }

    // The unpinned edge of least priority, with that priority as its key.
    Ranked weakest() {
        Ranked least = queues_.back().least(HUGE_VAL);
        least.key = least.key - store_.faded;
        return least;
    }

  private:
    const Store& store_;
    std::vector<EvictionQueue> queues_;  // by weight, then by priority; one if they are the same
};

}  // namespace assocmem::graph
