#include "graph/storage/store.hpp"

namespace assocmem::graph {

Id Store::find_edge(Label u, Label v) const {
    const Lookup first = nodes.lookup(u), second = nodes.lookup(v);
    const Id a = nodes.find(first), b = nodes.find(second);
    return a == none || b == none ? none : find_edge(a, b, edge_hash(first, second));
}

Id Store::edge_at(Label u, Label v) const {
    const Id first = nodes.at(u);
    const Id id = find_edge(first, nodes.at(v));
    if (id == none) {
        throw NotFound("the graph has no edge between " + u.quoted() + " and " + v.quoted());
    }
    return id;
}

void Store::grow(std::size_t count, std::size_t expected) {
    if (num_edges() + count > max_count) {
        throw std::overflow_error("a graph holds at most 10^9 edges");
    }
    // A forecast saves copying, but may be wrong, so it is approached in steps. Room for edges
    // costs nothing until it is used, while a table is written in full.
    const std::size_t needed = edges.size() + count;
    if (needed > edges.capacity()) {
        std::size_t goal = needed + expected;
        while (goal > 16 * needed) goal /= 8;
        edges.reserve(std::max(2 * edges.size(), goal));
    }
    const std::size_t held = num_edges() + count;
    if (held > table_.capacity()) table_.reserve(expected > 8 * held ? 2 * held : held);
}

void Store::count_degrees() {
    if (!degrees_.empty()) return;
    degrees_.resize(nodes.id_bound() + 1);
    for (const Edge& edge : edges) {
        if (!edge.is_removed()) count_ends(edge.u, edge.v);
    }
}

void Store::fold_offsets() noexcept {
    if (!has_offsets && faded.value() == 0) return;
    for (Edge& edge : edges) {
        if (!edge.is_removed()) edge.base = edge.base + shift(edge.u, edge.v);
    }
    for (Id node = 0; node < nodes.id_bound(); ++node) nodes[node].offset = {};
    faded = {};
    has_offsets = false;
}

void Store::remove_edge(Id id) noexcept {
    Edge& edge = edges[id];
    --degrees_[edge.u];
    --degrees_[edge.v];
    table_.erase(edge_hash(edge.u, edge.v), id);
    if (edge.is_pinned) pins.erase(id);
    edge.u = none;
    ++gaps_;
}

ExactSum Store::held_by_pin(Id id, ExactSum weight) const {
    const ExactSum least = pins.at(id);
    return std::max(weight, {least.coarse * growth, least.fine * growth});
}

Buffer<Id> Store::compact() {
    Buffer<Id> new_ids(edges.size());
    Id count = 0;
    for (Id id = 0; id < edges.size(); ++id) {
        new_ids[id] = count;
        count += !edges[id].is_removed();
    }
    std::unordered_map<Id, ExactSum> new_pins;
    for (const auto& [id, least] : pins) new_pins.emplace(new_ids[id], least);
    table_.renumber(new_ids, count);
    pins.swap(new_pins);
    close_gaps(edges, new_ids, count);
    gaps_ = 0;
    return new_ids;
}

}  // namespace assocmem::graph
