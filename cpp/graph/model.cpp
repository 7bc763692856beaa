#include "graph/model.hpp"

#include <queue>

namespace assocmem::graph {

void Model::fade(double amount, EdgeLabels* forgotten) {
    if (options.threshold) index_for_forgetting();
    store.faded = (store.faded + ExactSum::of(amount)).carried();
    // The bases of new edges include `faded`, which must not grow to swamp them.
    if (store.faded.value() > 0x1p28) {
        for (Edge& edge : store.edges) edge.base = edge.base - store.faded;
        store.faded = {};
        forgetting_.reset();
    }
    // An amount that was worked out from a weight has that weight's rounding error.
    forget(forgotten, amount * 0x1p-52);
}

void Model::index_for_forgetting() {
    if (forgetting_) return;
    if (!options.threshold && store.num_edges() < options.max_edges.value_or(max_count)) return;
    if (options.ages()) lifts.resize(store.edges.size(), {});
    forgetting_ = std::make_unique<Forgetting>(store, lifts, options);
}

void Model::forget(EdgeLabels* forgotten, double margin) {
    const std::uint64_t budget = options.max_edges.value_or(max_count);
    if (!options.threshold && store.num_edges() <= budget) return;
    index_for_forgetting();
    update_forgetting([&](Forgetting& forgetting) {
        std::size_t dropped = 0;
        while (options.threshold) {
            const Id edge = forgetting.lightest(*options.threshold + margin);
            if (edge == none) break;
            drop(edge, forgotten);
            poll_at(dropped++);
        }
        while (store.num_edges() > budget) {
            const Ranked victim = forgetting.weakest();
            drop(victim.edge, forgotten);
            if (options.ageing && floor < victim.key) floor = victim.key.carried();
            poll_at(dropped++);
        }
        if (dropped > 0) forgetting.prefetch_victim();
    });
    compact_if_due();
}

void Model::drop(Id edge, EdgeLabels* forgotten) {
    const Id u = store.edges[edge].u, v = store.edges[edge].v;
    if (forgotten != nullptr) store.append_ends(edge, *forgotten);
    forgetting_->removing(edge);
    store.remove_edge(edge);
    for (const Id end : {u, v}) {
        if (forgetting_->degree(end) == 0 && !store.nodes.is_kept(end)) store.nodes.remove(end);
    }
}

void Model::remove_edges(std::span<const Id> edges) {
    for (const Id edge : edges) {
        update_forgetting([&](Forgetting& forgetting) { forgetting.removing(edge); });
        store.remove_edge(edge);
    }
    compact_if_due();
}

void Model::compact_if_due() {
    if (!store.wants_compacting()) return;
    if (!lifts.empty()) lifts.resize(store.edges.size(), {});
    const Buffer<Id> new_ids = store.compact();
    adjacency_ = {};
    if (!lifts.empty()) close_gaps(lifts, new_ids, store.edges.size());
    if (forgetting_) forgetting_->compacted(new_ids);
}

void Model::keep_node(Label label, std::optional<double> mass) {
    const Lookup name = store.nodes.lookup(label);
    Id id = store.nodes.find(name);
    if (id == none) id = store.nodes.add(name, options.initial_mass);
    if (mass) store.nodes[id].mass = *mass;
    store.nodes.keep(id);
    heaviest = std::max(heaviest, store.nodes[id].mass);
}

void Model::pin(Id edge) {
    const ExactSum weight = store.exact_weight(edge);
    store.pins[edge] = weight;
    store.edges[edge].is_pinned = true;
    update_forgetting([&](Forgetting& forgetting) { forgetting.pinned(edge); });
}

void Model::unpin(Id edge) {
    Edge& record = store.edges[edge];
    if (!record.is_pinned) return;
    record.base = store.exact_weight(edge) - store.shift(record.u, record.v);
    record.is_pinned = false;
    store.pins.erase(edge);
    update_forgetting([&](Forgetting& forgetting) { forgetting.unpinned(edge); });
}

std::vector<Id> Model::weakest(std::size_t count) const {
    if (count == 0) return {};
    std::priority_queue<Ranked> least;
    store.for_each_edge([&](Id id, const Edge& edge) {
        if (edge.is_pinned) return;
        const Ranked entry{store.exact_weight(id) + lift(id), id, none};
        if (least.size() == count) {
            if (!(entry < least.top())) return;
            least.pop();
        }
        least.push(entry);
    });
    std::vector<Id> ids(least.size());
    for (; !least.empty(); least.pop()) {
        poll_at(least.size());
        ids[least.size() - 1] = least.top().edge;
    }
    return ids;
}

const Adjacency& Model::adjacency() {
    adjacency_.update(store);
    return adjacency_;
}

}  // namespace assocmem::graph
