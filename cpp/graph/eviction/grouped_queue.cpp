#include "graph/eviction/grouped_queue.hpp"

#include <utility>

namespace assocmem::graph {

Ranked GroupedQueue::keyed(Id edge, Id other) {
    const ExactSum offset = store_.nodes[other].offset;
    groups_[other].keyed_at = std::max(groups_[other].keyed_at, offset.value());
    const ExactSum key = store_.edges[edge].base + offset;
    return {inflations_ != nullptr ? key + (*inflations_)[edge] : key, edge, other};
}

void GroupedQueue::assign(Id edge, Id owner) {
    handles_[edge].owner = owner;
    Group& other = groups_[store_.edges[edge].other(owner)];
    handles_[edge].next_foreign = std::exchange(other.first_foreign, edge);
}

void GroupedQueue::add(Id edge) {
    if (groups_.size() < store_.nodes.id_bound()) {
        groups_.resize(store_.nodes.id_bound());
        owners_.resize(groups_.size());
    }
    while (handles_.size() <= edge) handles_.emplace_back();
    const Edge& added = store_.edges[edge];
    assign(edge, store_.degree(added.u) >= store_.degree(added.v) ? added.u : Id{added.v});
    if (!added.is_pinned) readmit(edge);
}

void GroupedQueue::readmit(Id edge) {
    const Id owner = handles_[edge].owner;
    groups_[owner].owned.push(keyed(edge, store_.edges[edge].other(owner)), edge_placed());
    if (handles_[edge].position == 0) requeue(owner);
}

void GroupedQueue::withdraw(Id edge) {
    const Id position = std::exchange(handles_[edge].position, none);
    if (position == none) return;
    const Id owner = handles_[edge].owner;
    Group& group = groups_[owner];
    group.owned.erase(position, edge_placed());
    if (group.owned.entries.empty()) {
        owners_.remove(owner);
    } else if (position == 0) {
        requeue(owner);
    }
}

void GroupedQueue::requeue(Id owner) {
    const Ranked& top = groups_[owner].owned.entries[0];
    owners_.set({top.key + store_.nodes[owner].offset, top.edge, owner});
    if (!owners_.is_near(owner)) return;
    prefetch_edge(top.edge);
    prefetch_line(&store_.nodes[top.node]);
    prefetch_line(&groups_[top.node]);
    store_.prefetch_degree(top.node);
}

// Forgetting an edge reads a dozen cache lines in four dependent rounds. They start here, in
// `requeue` and in `prefetch_victim`.
void GroupedQueue::unpark(Id owner) {
    requeue(owner);
    if (const Id node = owners_.upcoming(5); node != none) {
        prefetch_node(node);
        prefetch_line(&store_.nodes[node]);
    }
    if (const Id node = owners_.upcoming(2); node != none) prefetch_heap(node);
}

void GroupedQueue::prefetch_edge(Id edge) const {
    prefetch_line(&store_.edges[edge]);
    prefetch_line(&store_.edges[edge].base.fine);
    prefetch_line(&handles_[edge]);
    if (inflations_ != nullptr) prefetch_line(&(*inflations_)[edge]);
}

void GroupedQueue::prefetch_heap(Id node) const {
    if (node >= groups_.size()) return;
    const std::vector<Ranked>& entries = groups_[node].owned.entries;
    prefetch_line(entries.data());
    prefetch_line(entries.data() + std::min<std::size_t>(entries.size(), 3));
    prefetch_line(entries.data() + entries.size() / Heap::arity);
    prefetch_line(entries.data() + entries.size());
}

void GroupedQueue::prefetch_event(Id u, Id v, bool falls) const {
    for (const Id node : {u, v}) {
        prefetch_heap(node);
        if (falls && node < groups_.size() && groups_[node].first_foreign != none) {
            prefetch_edge(groups_[node].first_foreign);
        }
    }
}

void GroupedQueue::prefetch_victim() const {
    const Id owner = owners_.likely_top();
    if (owner == none) return;
    const Id other = groups_[owner].owned.entries[0].node;
    store_.prefetch_slot(store_.edge_hash(owner, other));
    store_.nodes.prefetch_removal(other);
    prefetch_heap(owner);
}

void GroupedQueue::edge_fell(Id edge) {
    const Handle& handle = handles_[edge];
    if (handle.position == none) return;
    Heap& owned = groups_[handle.owner].owned;
    const Ranked entry = keyed(edge, store_.edges[edge].other(handle.owner));
    if (!(entry < owned.entries[handle.position])) return;
    owned.replace(handle.position, entry, edge_placed());
    if (handle.position == 0) requeue(handle.owner);
}

void GroupedQueue::node_fell(Id node, double /*amount*/) {
    if (store_.nodes[node].offset.value() <= groups_[node].keyed_at) rekey_foreign_edges(node);
    if (owners_.contains(node)) requeue(node);
}

// Lowers the keys that count on this node's offset, and takes over the edges that it should own.
void GroupedQueue::rekey_foreign_edges(Id node) {
    groups_[node].keyed_at = -HUGE_VAL;
    for (Id edge = groups_[node].first_foreign; edge != none; edge = handles_[edge].next_foreign) {
        const Handle& handle = handles_[edge];
        prefetch_edge(edge);
        prefetch_node(handle.owner);
        if (handle.position != none)
            prefetch_line(&groups_[handle.owner].owned.entries[handle.position]);
    }
    for (Id* link = &groups_[node].first_foreign; *link != none;) {
        const Id edge = *link;
        Handle& handle = handles_[edge];
        if (store_.edges[edge].is_removed()) {
            *link = handle.next_foreign;
        } else if (should_take_over(node, handle.owner)) {
            *link = handle.next_foreign;
            withdraw(edge);
            assign(edge, node);
            if (!store_.edges[edge].is_pinned) readmit(edge);
        } else {
            edge_fell(edge);
            link = &handle.next_foreign;
        }
    }
}

// True if the top's key is its true key. Otherwise brings it up to date.
bool GroupedQueue::confirm(const Ranked& top) {
    Heap& owned = groups_[top.node].owned;
    const Ranked stored = owned.entries[0];
    const Ranked actual = keyed(stored.edge, stored.node);
    if (stored.key < actual.key) {
        owned.replace(0, actual, edge_placed());
        requeue(top.node);
        if (should_take_over(stored.node, top.node)) rekey_foreign_edges(stored.node);
        return false;
    }
    if (top.edge == stored.edge && !(top.key < stored.key + store_.nodes[top.node].offset)) {
        return true;
    }
    requeue(top.node);
    return false;
}

// The new ids are in the order of the old, so every heap stays a heap.
void GroupedQueue::renumber(const Buffer<Id>& new_ids) {
    owners_.renumber(new_ids);
    for (Group& group : groups_) {
        group.first_foreign = none;
        for (Ranked& entry : group.owned.entries) entry.edge = new_ids[entry.edge];
    }
    close_gaps(handles_, new_ids, store_.edges.size());
    for (Id edge = 0; edge < handles_.size(); ++edge) assign(edge, handles_[edge].owner);
}

}  // namespace assocmem::graph
