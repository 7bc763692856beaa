// Nodes and edges, with weights that follow their nodes without being touched.
#pragma once

#include <unordered_map>

#include "graph/storage/nodes.hpp"
#include "runtime/interrupt.hpp"

namespace assocmem::graph {

// Its weight is base + offset of u + offset of v - faded.
struct Edge {
    Id u;
    Id v : 31;
    Id is_pinned : 1;
    ExactSum base;

    bool is_removed() const { return u == none; }
    Id other(Id end) const { return u ^ v ^ end; }
};

// Whether recall walks along an edge. The bound keeps a division by the weight finite.
inline bool is_passable(double weight) { return weight > 1e-300; }

// For loops whose steps take nanoseconds.
inline void poll_at(std::size_t step) {
    if (step % 16384 == 16383) poll_interrupt();
}

// Moves the records of an array that runs beside the edges to their ids after `Store::compact`.
// A gap has the new id of the next edge, which overwrites it.
template <class Records>
void close_gaps(Records& records, const Buffer<Id>& new_ids, std::size_t count) {
    for (std::size_t id = 0; id < records.size(); ++id) records[new_ids[id]] = records[id];
    records.resize(count);
}

// Edges lie in the order of their creation, so an id is also an age. A removed edge leaves a gap
// until `compact`.
class Store {
  public:
    Nodes nodes;
    Buffer<Edge> edges;
    std::unordered_map<Id, ExactSum> pins;  // the least that each pinned edge reads
    ExactSum faded{};
    double growth = 1;         // what a weight or mass that reads 1 is stored as
    bool has_offsets = false;  // if not, all are 0, and a weight needs no look at the nodes

    std::size_t num_edges() const { return edges.size() - gaps_; }

    Id find_edge(Id u, Id v, std::uint32_t hash) const {
        return table_.find(hash, [&](Id id) {
            const Edge& edge = edges[id];
            return (edge.other(u) == v) & ((edge.u == u) | (edge.u == v));
        });
    }
    Id find_edge(Id u, Id v) const { return find_edge(u, v, edge_hash(u, v)); }
    Id find_edge(Label u, Label v) const;

    // Throws NotFound.
    Id edge_at(Label u, Label v) const;

    // The sum of the ends' hashes, so it is known before the ends are found.
    static std::uint32_t edge_hash(const Lookup& u, const Lookup& v) { return u.hash + v.hash; }
    std::uint32_t edge_hash(Id u, Id v) const {
        return nodes.hash(nodes[u].key) + nodes.hash(nodes[v].key);
    }

    bool has_room(std::size_t count) const {
        return edges.size() + count <= edges.capacity() && num_edges() + count <= table_.capacity();
    }

    // Makes room for `count` more edges. `expected` more are likely to follow.
    void reserve_edges(std::size_t count, std::size_t expected = 0) {
        if (!has_room(count)) grow(count, expected);
    }

    // Needs room, and a pair that has no edge.
    Id add_edge(Id u, Id v, std::uint32_t hash, ExactSum base) {
        const auto id = static_cast<Id>(edges.size());
        if (!degrees_.empty()) degrees_.resize(nodes.id_bound());
        edges.emplace_back() = {u, v, false, base};
        table_.insert(hash, id);
        if (!degrees_.empty()) count_ends(u, v);
        return id;
    }

    // Degrees are counted from the first call on, so a graph that only grows has no such cost.
    void count_degrees();
    Id degree(Id node) const { return degrees_[node]; }
    void prefetch_degree(Id node) const { prefetch_line(degrees_.data() + node); }

    // Needs the degrees.
    void remove_edge(Id id) noexcept;

    // Moves the offsets and `faded` into the bases. No weight changes.
    void fold_offsets() noexcept;

    void append_ends(Id id, EdgeLabels& labels) const {
        labels.us.push_back(nodes.label(edges[id].u));
        labels.vs.push_back(nodes.label(edges[id].v));
    }

    void prefetch_slot(std::uint32_t hash) const { table_.prefetch_slot(hash); }
    void prefetch_edge(std::uint32_t hash) const {
        prefetch_line(edges.data() + table_.guess(hash));
    }

    ExactSum offsets(Id u, Id v) const { return nodes[u].offset + nodes[v].offset; }

    // What turns the base of an edge between u and v into its weight.
    ExactSum shift(Id u, Id v) const { return (has_offsets ? offsets(u, v) : ExactSum{}) - faded; }

    ExactSum exact_weight(Id id) const {
        const Edge& edge = edges[id];
        const ExactSum weight = edge.base + shift(edge.u, edge.v);
        return edge.is_pinned ? held_by_pin(id, weight) : weight;
    }
    double weight(Id id) const { return exact_weight(id).value(); }

    // Calls visit(id, edge), oldest first. May be interrupted.
    template <class Visit>
    void for_each_edge(const Visit& visit) const {
        for (Id id = 0; id < edges.size(); ++id) {
            poll_at(id);
            if (!edges[id].is_removed()) visit(id, edges[id]);
        }
    }

    // The same, with a call of look_ahead(edge) some edges earlier, to prefetch.
    template <class LookAhead, class Visit>
    void for_each_edge(const LookAhead& look_ahead, const Visit& visit) const {
        for_each_edge([&](Id id, const Edge& edge) {
            if (id + 24 < edges.size() && !edges[id + 24].is_removed()) look_ahead(edges[id + 24]);
            visit(id, edge);
        });
    }

    // True once there are enough gaps to pay for a pass over everything.
    bool wants_compacting() const { return gaps_ > std::max(num_edges(), nodes.id_bound()) + 16; }

    // Closes the gaps. Returns, for each old id, the number of edges that were before it.
    Buffer<Id> compact();

  private:
    void grow(std::size_t count, std::size_t expected);
    ExactSum held_by_pin(Id id, ExactSum weight) const;
    void count_ends(Id u, Id v) {
        ++degrees_[u];
        ++degrees_[v];
    }

    IndexTable table_;
    std::vector<Id> degrees_;
    std::size_t gaps_ = 0;
};

}  // namespace assocmem::graph
