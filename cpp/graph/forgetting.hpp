// The indexes that name the next edge to forget.
#pragma once

#include "graph/edge_queue.hpp"
#include "graph/options.hpp"

namespace assocmem::graph {

// All of it follows from the store and the lifts, so it is built when first needed, and can be
// dropped at any time. The store must report each change.
class Forgetting {
  public:
    Forgetting(const Store& store, const Buffer<ExactSum>& lifts, const Options& options)
        : store_(store), degrees_(store.nodes.id_bound()) {
        if (options.ages()) by_priority_.emplace(store, degrees_, &lifts);
        if (options.threshold || !options.ages()) by_weight_.emplace(store, degrees_, nullptr);
        store.for_each_edge([&](Id, const Edge& edge) { count(edge); });
        store.for_each_edge([&](Id id, const Edge&) { tell(&EdgeQueue::add, id); });
    }
    Forgetting(const Forgetting&) = delete;
    Forgetting& operator=(const Forgetting&) = delete;

    Id degree(Id node) const { return degrees_[node]; }

    void added(Id edge) {
        if (degrees_.size() < store_.nodes.id_bound()) degrees_.resize(store_.nodes.id_bound());
        count(store_.edges[edge]);
        tell(&EdgeQueue::add, edge);
    }

    void removing(Id edge) {
        --degrees_[store_.edges[edge].u];
        --degrees_[store_.edges[edge].v];
        tell(&EdgeQueue::withdraw, edge);
    }

    void prefetch_node(Id node) { tell(&EdgeQueue::prefetch_node, node); }
    void prefetch_heap(Id node) { tell(&EdgeQueue::prefetch_heap, node); }
    void prefetch_fall(Id node) { tell(&EdgeQueue::prefetch_fall, node); }
    void prefetch_victim() { tell(&EdgeQueue::prefetch_victim); }

    void pinned(Id edge) { tell(&EdgeQueue::withdraw, edge); }
    void unpinned(Id edge) { tell(&EdgeQueue::readmit, edge); }
    void edge_fell(Id edge) { tell(&EdgeQueue::edge_fell, edge); }
    void node_fell(Id node) { tell(&EdgeQueue::node_fell, node); }
    void compacted(const Buffer<Id>& new_ids) { tell(&EdgeQueue::renumber, new_ids); }

    // The lightest unpinned edge if it weighs `limit` or less, else `none`.
    Id lightest(double limit) {
        const auto is_light = [&](ExactSum key) { return (key - store_.faded).value() <= limit; };
        return by_weight_ ? by_weight_->least(is_light).edge : none;
    }

    // The unpinned edge of least priority, with that priority as its key.
    Ranked weakest() {
        auto& queue = by_priority_ ? by_priority_ : by_weight_;
        Ranked least = queue.value().least([](ExactSum) { return true; });
        least.key = least.key - store_.faded;
        return least;
    }

  private:
    void count(const Edge& edge) {
        ++degrees_[edge.u];
        ++degrees_[edge.v];
    }

    template <class Method, class... Arguments>
    void tell(Method method, const Arguments&... arguments) {
        if (by_priority_) (*by_priority_.*method)(arguments...);
        if (by_weight_) (*by_weight_.*method)(arguments...);
    }

    const Store& store_;
    std::vector<Id> degrees_;
    std::optional<EdgeQueue> by_priority_;
    std::optional<EdgeQueue> by_weight_;
};

}  // namespace assocmem::graph
