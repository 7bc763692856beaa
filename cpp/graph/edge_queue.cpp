#include "graph/edge_queue.hpp"

#include <utility>

namespace assocmem::graph {

Ranked EdgeQueue::keyed(Id edge, Id guest) {
    const ExactSum offset = store_.nodes[guest].offset;
    desks_[guest].keyed_at = std::max(desks_[guest].keyed_at, static_cast<float>(offset.value()));
    const ExactSum key = store_.edges[edge].base + offset;
    return {lifts_ != nullptr ? key + (*lifts_)[edge] : key, edge, guest};
}

void EdgeQueue::assign(Id edge, Id owner) {
    filings_[edge].owner = owner;
    Desk& guest = desks_[store_.edges[edge].other(owner)];
    filings_[edge].next_of_guest = std::exchange(guest.first_as_guest, edge);
}

void EdgeQueue::add(Id edge) {
    if (desks_.size() < store_.nodes.id_bound()) {
        desks_.resize(store_.nodes.id_bound());
        owners_.resize(desks_.size());
    }
    while (filings_.size() <= edge) filings_.emplace_back();
    const Edge& added = store_.edges[edge];
    assign(edge, degrees_[added.u] >= degrees_[added.v] ? added.u : Id{added.v});
    if (!added.is_pinned) readmit(edge);
}

void EdgeQueue::readmit(Id edge) {
    const Id owner = filings_[edge].owner;
    desks_[owner].owned.push(keyed(edge, store_.edges[edge].other(owner)), edge_placed());
    if (filings_[edge].position == 0) announce(owner);
}

void EdgeQueue::withdraw(Id edge) {
    const Id position = std::exchange(filings_[edge].position, none);
    if (position == none) return;
    const Id owner = filings_[edge].owner;
    Desk& desk = desks_[owner];
    desk.owned.erase(position, edge_placed());
    if (desk.owned.entries.empty()) {
        owners_.remove(owner);
    } else if (position == 0) {
        announce(owner);
    }
}

void EdgeQueue::announce(Id owner) {
    const Ranked& top = desks_[owner].owned.entries[0];
    owners_.set({top.key + store_.nodes[owner].offset, top.edge, owner});
    if (!owners_.is_near(owner)) return;
    prefetch_edge(top.edge);
    prefetch(&store_.nodes[top.node]);
    prefetch(&desks_[top.node]);
    prefetch(&degrees_[top.node]);
}

// Forgetting an edge reads a dozen cache lines in four dependent rounds. They start here, in
// `announce` and in `prefetch_victim`.
void EdgeQueue::wake(Id owner) {
    announce(owner);
    if (const Id node = owners_.upcoming(5); node != none) {
        prefetch_node(node);
        prefetch(&store_.nodes[node]);
    }
    if (const Id node = owners_.upcoming(2); node != none) prefetch_heap(node);
}

void EdgeQueue::prefetch_edge(Id edge) const {
    prefetch(&store_.edges[edge]);
    prefetch(&store_.edges[edge].base.fine);
    prefetch(&filings_[edge]);
    if (lifts_ != nullptr) prefetch(&(*lifts_)[edge]);
}

void EdgeQueue::prefetch_heap(Id node) const {
    if (node >= desks_.size()) return;
    const std::vector<Ranked>& entries = desks_[node].owned.entries;
    prefetch(entries.data());
    prefetch(entries.data() + std::min<std::size_t>(entries.size(), 3));
    prefetch(entries.data() + entries.size() / Heap::arity);
    prefetch(entries.data() + entries.size());
}

void EdgeQueue::prefetch_fall(Id node) const {
    if (node < desks_.size() && desks_[node].first_as_guest != none)
        prefetch_edge(desks_[node].first_as_guest);
}

void EdgeQueue::prefetch_victim() const {
    const Id owner = owners_.likely_top();
    if (owner == none) return;
    const Id guest = desks_[owner].owned.entries[0].node;
    store_.prefetch_slot(store_.edge_hash(owner, guest));
    store_.nodes.prefetch_removal(guest);
    prefetch_heap(owner);
}

void EdgeQueue::edge_fell(Id edge) {
    const Filing& filing = filings_[edge];
    if (filing.position == none) return;
    Heap& owned = desks_[filing.owner].owned;
    const Ranked entry = keyed(edge, store_.edges[edge].other(filing.owner));
    if (!(entry < owned.entries[filing.position])) return;
    owned.replace(filing.position, entry, edge_placed());
    if (filing.position == 0) announce(filing.owner);
}

void EdgeQueue::node_fell(Id node) {
    if (static_cast<float>(store_.nodes[node].offset.value()) <= desks_[node].keyed_at)
        visit_as_guest(node);
    if (owners_.contains(node)) announce(node);
}

// Lowers the keys that count on this node's offset, and takes over the edges that it should own.
void EdgeQueue::visit_as_guest(Id node) {
    desks_[node].keyed_at = -HUGE_VALF;
    for (Id edge = desks_[node].first_as_guest; edge != none; edge = filings_[edge].next_of_guest) {
        const Filing& filing = filings_[edge];
        prefetch_edge(edge);
        prefetch_node(filing.owner);
        if (filing.position != none) prefetch(&desks_[filing.owner].owned.entries[filing.position]);
    }
    for (Id* link = &desks_[node].first_as_guest; *link != none;) {
        const Id edge = *link;
        Filing& filing = filings_[edge];
        if (store_.edges[edge].is_removed()) {
            *link = filing.next_of_guest;
        } else if (should_take_over(node, filing.owner)) {
            *link = filing.next_of_guest;
            withdraw(edge);
            assign(edge, node);
            if (!store_.edges[edge].is_pinned) readmit(edge);
        } else {
            edge_fell(edge);
            link = &filing.next_of_guest;
        }
    }
}

// True if the top's key is its true key. Otherwise brings it up to date.
bool EdgeQueue::confirm(const Ranked& top) {
    Heap& owned = desks_[top.node].owned;
    const Ranked stored = owned.entries[0];
    const Ranked actual = keyed(stored.edge, stored.node);
    if (stored.key < actual.key) {
        owned.replace(0, actual, edge_placed());
        announce(top.node);
        if (should_take_over(stored.node, top.node)) visit_as_guest(stored.node);
        return false;
    }
    if (top.edge == stored.edge && !(top.key < stored.key + store_.nodes[top.node].offset)) {
        return true;
    }
    announce(top.node);
    return false;
}

// The new ids are in the order of the old, so every heap stays a heap.
void EdgeQueue::renumber(const Buffer<Id>& new_ids) {
    owners_.renumber(new_ids);
    for (Desk& desk : desks_) {
        desk.first_as_guest = none;
        for (Ranked& entry : desk.owned.entries) entry.edge = new_ids[entry.edge];
    }
    close_gaps(filings_, new_ids, store_.edges.size());
    for (Id edge = 0; edge < filings_.size(); ++edge) assign(edge, filings_[edge].owner);
}

}  // namespace assocmem::graph
