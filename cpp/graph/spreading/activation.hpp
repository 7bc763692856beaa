// Spreading activation one step at a time, for callers that choose each step's gain themselves.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "graph/view.hpp"

namespace assocmem::graph {

// A value for each node, nearly all of them zero: a sparse accumulator. Clearing it costs only as
// much as filling it did, so one object serves many queries.
template <class T>
class SparseArray {
  public:
    void clear(std::size_t id_bound) {
        for (const Id node : nodes()) values_[node] = T{};
        count_ = 0;
        values_.resize(id_bound);
        nodes_.resize(id_bound + 1);
    }

    T operator[](Id node) const { return values_[node]; }

    // Those whose value is not zero, in the order in which they were reached.
    std::span<const Id> nodes() const { return {nodes_.data(), count_}; }

    // A value that is not zero must not be set back to zero.
    void set(Id node, T value) {
        nodes_[count_] = node;
        count_ += (values_[node] == T{}) & (value != T{});
        values_[node] = value;
    }

  private:
    std::vector<T> values_;
    std::vector<Id> nodes_;
    std::size_t count_ = 0;
};

using Activation = SparseArray<float>;

// Adds gain(neighbor), which must not be negative, to each neighbour of `source`.
template <class Gain>
void spread(const View& view, Id source, Activation& activation, const Gain& gain) {
    for (const Neighbor& neighbor : view.neighbors(source)) {
        activation.set(neighbor.node, activation[neighbor.node] + gain(neighbor));
    }
}

// Returns the `count` best of the active nodes that `admits` lets in, best first. A node scores its
// activation less penalty(node), which must not be negative, and `precedes` orders equal scores.
// These are called only for nodes that are active enough to matter.
template <class Admits, class Penalty, class Precedes>
std::vector<Id> strongest(const Activation& activation, std::size_t count, const Admits& admits,
                          const Penalty& penalty, const Precedes& precedes) {
    struct Entry {
        float score;
        Id node;
    };
    const auto is_better = [&](Entry a, Entry b) {
        return a.score != b.score ? a.score > b.score : precedes(a.node, b.node);
    };
    std::vector<Entry> best;
    float least = -std::numeric_limits<float>::infinity();
    const auto keep_best = [&] {
        if (best.size() <= count) return;
        std::ranges::nth_element(best, best.begin() + std::ptrdiff_t(count), is_better);
        least = best[count].score;
        best.resize(count);
    };
    for (const Id node : activation.nodes()) {
        if (activation[node] < least || !admits(node)) continue;
        best.push_back({activation[node] - penalty(node), node});
        if (best.size() >= 3 * count) keep_best();
    }
    keep_best();
    std::ranges::sort(best, is_better);
    std::vector<Id> nodes;
    nodes.reserve(best.size());
    for (const Entry entry : best) nodes.push_back(entry.node);
    return nodes;
}

}  // namespace assocmem::graph
