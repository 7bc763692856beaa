// A graph's nodes and weighted neighbours, for algorithms that only read it.
#pragma once

#include "graph/storage/adjacency.hpp"

namespace assocmem::graph {

// Valid within `MassGraph::read`. Ids are dense, and that of a removed node is used again. In a
// graph with a half-life, all weights and masses here have one arbitrary factor in common.
class View {
  public:
    View(const Store& store, const Adjacency& adjacency) : store_(store), adjacency_(adjacency) {}

    // `none` for a name that is no node.
    Id find(Label label) const { return store_.nodes.find(label); }
    Label label(Id node) const { return store_.nodes.label(node); }
    std::size_t id_bound() const { return store_.nodes.id_bound(); }
    std::size_t num_nodes() const { return store_.nodes.size(); }

    // May list ids that are free, too.
    std::span<const Id> oldest_first(AgeOrder& order) const { return store_.nodes.update(order); }
    bool is_older(Id node, Id other) const { return store_.nodes.is_older(node, other); }

    // Oldest edge first.
    std::span<const Neighbor> neighbors(Id node) const { return adjacency_.neighbors(node); }
    const Adjacency::Row& row(Id node) const { return adjacency_.row(node); }
    Id degree(Id node) const { return row(node).size; }
    double strength(Id node) const { return row(node).strength; }
    bool is_stronger(Id node, Id other) const {
        return strength(node) == strength(other) ? is_older(node, other)
                                                 : strength(node) > strength(other);
    }
    const StrengthIndex& by_strength() const { return adjacency_.by_strength(); }
    double mass(Id node) const { return store_.nodes[node].mass; }

    // To the last bit, or 0 if there is no such edge.
    double weight(Id u, Id v) const {
        const Id edge = store_.find_edge(u, v);
        return edge == none ? 0 : store_.weight(edge);
    }

  private:
    const Store& store_;
    const Adjacency& adjacency_;
};

}  // namespace assocmem::graph
