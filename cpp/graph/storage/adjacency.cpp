#include "graph/storage/adjacency.hpp"

#include <utility>

namespace assocmem::graph {
namespace {

// With more changes than this, building the rows again is quicker than following them.
std::size_t most_changes(const Store& store) {
    return (store.num_edges() + store.nodes.id_bound()) / 8 + 16;
}

}  // namespace

template <class Step>
void Adjacency::guarded(const Step& step) {
    try {
        step();
    } catch (...) {
        clear();
        throw;
    }
}

void Adjacency::update(const Store& store) {
    guarded([&] {
        if (are_weights_stale_) return build(store);
        catch_up(store);
        if (std::exchange(growth_, store.growth) != store.growth) {
            for (const auto& [id, least] : store.pins) {
                add_pending(store.edges[id].u, store.edges[id].v, false);
                add_pending(store.edges[id].v, store.edges[id].u, false);
            }
        }
        std::ranges::sort(shifted_);
        shifted_.erase(std::unique(shifted_.begin(), shifted_.end()), shifted_.end());
        std::size_t changes = 0;
        for (const Id node : shifted_) changes += rows_[node].size;
        if (changes > most_changes(store)) return build(store);
        for (const Id node : shifted_) {
            for (const Neighbor neighbor : neighbors(node)) {
                add_pending(node, neighbor.node, false);
                add_pending(neighbor.node, node, false);
            }
        }
        for (const Id node : stale_rows_) rewrite(store, node);
        shifted_.clear();
        stale_rows_.clear();
        pending_.clear();
    });
}

std::vector<Id> Adjacency::adjacent(const Store& store, Id node) {
    guarded([&] {
        catch_up(store);
        rewrite(store, node);
    });
    std::vector<Id> nodes;
    nodes.reserve(rows_[node].size);
    for (const Neighbor neighbor : neighbors(node)) nodes.push_back(neighbor.node);
    return nodes;
}

void Adjacency::build(const Store& store) {
    clear();
    const std::size_t nodes = store.nodes.id_bound();
    std::vector<Id> degrees(nodes);
    store.for_each_edge([&](Id, const Edge& edge) {
        ++degrees[edge.u];
        ++degrees[edge.v];
    });
    // Spare capacity costs no memory until it is used.
    rows_.reserve(nodes + nodes / 2);
    std::size_t total = 0;
    for (const Id degree : degrees) {
        rows_.push_back({total, 0, degree, 0});
        total += degree;
    }
    entries_.reserve(total + total / 2);
    entries_.resize(total);

    const auto fetch_rows = [&](const Edge& edge) {
        for (const Id end : {edge.u, Id{edge.v}}) {
            prefetch_line(&rows_[end]);
            if (store.has_offsets) prefetch_line(&store.nodes[end]);
        }
    };
    store.for_each_edge(fetch_rows, [&](Id id, const Edge& edge) {
        if (id + 12 < store.edges.size() && !store.edges[id + 12].is_removed()) {
            for (const Id end : {store.edges[id + 12].u, Id{store.edges[id + 12].v}}) {
                prefetch_line(entries_.data() + rows_[end].start + rows_[end].size);
            }
        }
        const Neighbor entry = Neighbor::of(none, store.weight(id));
        for (const Id end : {edge.u, Id{edge.v}}) {
            Row& row = rows_[end];
            entries_[row.start + row.size++] = {edge.other(end), entry.bits};
            row.strength += entry.weight();
        }
    });
    by_strength_.resize(nodes);
    for (Id node = 0; node < nodes; ++node) by_strength_.change(node, 0, rows_[node].strength);
    log_.reserve(most_changes(store));
    indexed_ = store.edges.size();
    growth_ = store.growth;
}

// Appends the new edges, and hands each logged change to the rows that it concerns.
void Adjacency::catch_up(const Store& store) {
    const std::size_t backlog = store.edges.size() - indexed_ + pending_.size() + shifted_.size();
    const bool is_wasteful = entries_.size() > 6 * store.num_edges() + 4 * rows_.size();
    if (rows_.empty() || backlog > 2 * most_changes(store) || is_wasteful) return build(store);
    rows_.resize(store.nodes.id_bound(), {});
    by_strength_.resize(rows_.size());
    for (const Change& change : log_) {
        if (change.v == none) {
            shifted_.push_back(change.u);
        } else {
            add_pending(change.u, change.v, change.is_removal);
            add_pending(change.v, change.u, change.is_removal);
        }
    }
    log_.clear();
    if (2 * log_.capacity() < most_changes(store)) log_.reserve(most_changes(store));
    for (; indexed_ < store.edges.size(); ++indexed_) {
        const Edge& edge = store.edges[indexed_];
        if (edge.is_removed()) continue;
        const double weight = store.weight(static_cast<Id>(indexed_));
        append(edge.u, Neighbor::of(edge.v, weight));
        append(edge.v, Neighbor::of(edge.u, weight));
    }
}

// A full row moves to the end, with room to grow.
void Adjacency::append(Id node, Neighbor neighbor) {
    Row& row = rows_[node];
    if (row.size == row.capacity) {
        const std::size_t start = entries_.size();
        row.capacity = row.size + row.size / 2 + 2;
        entries_.resize(start + row.capacity);
        std::copy_n(entries_.data() + row.start, row.size, entries_.data() + start);
        row.start = start;
    }
    entries_[row.start + row.size++] = neighbor;
    set_strength(node, row.strength + neighbor.weight());
}

void Adjacency::add_pending(Id node, Id other, bool is_removal) {
    first_pending_.resize(rows_.size(), none);
    if (first_pending_[node] == none) stale_rows_.push_back(node);
    pending_.push_back({other, is_removal, first_pending_[node]});
    first_pending_[node] = static_cast<Id>(pending_.size() - 1);
}

// A neighbour that went and came back is in the row twice, and it is the first that goes.
void Adjacency::rewrite(const Store& store, Id node) {
    if (node >= first_pending_.size() || first_pending_[node] == none) return;
    marks_.resize(rows_.size());
    const Id first = std::exchange(first_pending_[node], none);
    // A mark is 1, plus 2 for each removal.
    for (Id link = first; link != none; link = pending_[link].next) {
        const Pending& change = pending_[link];
        marks_[change.other] = (marks_[change.other] | 1) + 2 * Id{change.is_removal};
    }
    Row& row = rows_[node];
    Neighbor* const begin = entries_.data() + row.start;
    Neighbor* kept = begin;
    double strength = 0;
    for (Neighbor neighbor : std::span(begin, row.size)) {
        if (Id& mark = marks_[neighbor.node]; mark != 0) [[unlikely]] {
            if (mark > 1) {
                mark -= 2;
                continue;
            }
            const Id edge = store.find_edge(node, neighbor.node);
            neighbor = Neighbor::of(neighbor.node, store.weight(edge));
        }
        *kept++ = neighbor;
        strength += neighbor.weight();
    }
    row.size = static_cast<Id>(kept - begin);
    set_strength(node, strength);
    for (Id link = first; link != none; link = pending_[link].next)
        marks_[pending_[link].other] = 0;
}

void Adjacency::set_strength(Id node, double strength) {
    by_strength_.change(node, std::exchange(rows_[node].strength, strength), strength);
}

}  // namespace assocmem::graph
