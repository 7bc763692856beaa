#include "graph/model.hpp"

#include <queue>

namespace assocmem::graph {

void State::set_mass(Id node, double mass) {
    double stored = mass;
    if (options.half_life) {
        lifespans.resize(store.nodes.id_bound());
        lifespans[node] = {-max_stored, present().ticks};
        stored = std::max(mass * store.growth, least_stored);
    }
    store.nodes[node].mass = stored;
    heaviest = std::max(heaviest, stored);
}

void Model::advance(double time, EdgeLabels* forgotten) {
    move_clock(time);
    forget(forgotten);
}

void Model::fade(double amount, EdgeLabels* forgotten) {
    if (options.threshold) index_for_eviction();
    if (amount > 0) adjacency_.all_weights_changed();
    is_dormant_ = false;
    store.faded = (store.faded + ExactSum::of(amount * store.growth)).carried();
    // The bases of new edges include `faded`, which must not grow to swamp them.
    if (store.faded.value() > 0x1p28 * store.growth) {
        store.fold_offsets();
        eviction_.reset();
    }
    // An amount that was worked out from a weight has that weight's rounding error.
    forget(forgotten, amount * 0x1p-52);
}

void Model::index_for_eviction() {
    if (eviction_) return;
    if (!options.threshold && store.num_edges() < options.max_edges.value_or(max_count)) return;
    if (options.ages()) inflations.resize(store.edges.size(), {});
    store.count_degrees();
    eviction_ = std::make_unique<EvictionIndex>(store, inflations, options);
}

void Model::forget(EdgeLabels* forgotten, double margin) {
    if (options.threshold) {
        index_for_eviction();
        const double limit = (*options.threshold + margin) * store.growth;
        update_eviction([&](EvictionIndex& index) {
            for (std::size_t dropped = 0;; poll_at(dropped++)) {
                const Id edge = index.lightest(limit);
                if (edge == none) break;
                drop(edge, forgotten);
            }
        });
        compact_if_due();
    }
    enforce_budget(forgotten);
}

void Model::enforce_budget(EdgeLabels* forgotten) {
    const std::uint64_t budget = options.max_edges.value_or(max_count);
    if (store.num_edges() <= budget) return;
    index_for_eviction();
    update_eviction([&](EvictionIndex& index) {
        for (std::size_t dropped = 0; store.num_edges() > budget; poll_at(dropped++)) {
            const Ranked victim = index.weakest();
            drop(victim.edge, forgotten);
            if (options.ageing && inflation < victim.key) inflation = victim.key.carried();
        }
        index.prefetch_victim();
    });
    compact_if_due();
}

void Model::drop(Id edge, EdgeLabels* forgotten) {
    const Id u = store.edges[edge].u, v = store.edges[edge].v;
    if (forgotten != nullptr) store.append_ends(edge, *forgotten);
    update_eviction([&](EvictionIndex& index) { index.withdraw(edge); });
    adjacency_.edge_removed(edge, store.edges[edge]);
    store.remove_edge(edge);
    for (const Id end : {u, v}) {
        if (store.degree(end) == 0 && !store.nodes.is_kept(end)) store.nodes.remove(end);
    }
}

void Model::remove_edge(Id edge) {
    store.count_degrees();
    drop(edge, nullptr);
    compact_if_due();
}

void Model::remove_node(Id node) {
    const std::vector<Id> edges = edges_at(node);
    store.count_degrees();
    store.nodes.keep(node);
    for (const Id edge : edges) drop(edge, nullptr);
    store.nodes.remove(node);
    compact_if_due();
}

void Model::compact_if_due() {
    if (!store.wants_compacting()) return;
    if (!inflations.empty()) inflations.resize(store.edges.size(), {});
    const Buffer<Id> new_ids = store.compact();
    adjacency_.compacted(new_ids, store.edges.size());
    if (!inflations.empty()) close_gaps(inflations, new_ids, store.edges.size());
    if (eviction_) eviction_->compacted(new_ids);
}

void Model::keep_node(Label label, std::optional<double> mass) {
    const Lookup name = store.nodes.lookup(label);
    Id id = store.nodes.find(name);
    if (id == none) {
        id = add_node(name, present());
        mass = mass.value_or(options.initial_mass);
    }
    if (mass) set_mass(id, *mass);
    store.nodes.keep(id);
    is_dormant_ = false;
}

void Model::pin(Id edge) {
    const ExactSum weight = store.exact_weight(edge);
    store.pins[edge] = {weight.coarse / store.growth, weight.fine / store.growth};
    store.edges[edge].is_pinned = true;
    adjacency_.edge_changed(edge, store.edges[edge]);
    update_eviction([&](EvictionIndex& index) { index.withdraw(edge); });
}

void Model::unpin(Id edge) {
    Edge& record = store.edges[edge];
    if (!record.is_pinned) return;
    record.base = store.exact_weight(edge) - store.shift(record.u, record.v);
    record.is_pinned = false;
    store.pins.erase(edge);
    is_dormant_ = false;
    adjacency_.edge_changed(edge, record);
    update_eviction([&](EvictionIndex& index) { index.readmit(edge); });
}

std::vector<Id> Model::weakest(std::size_t count) const {
    if (count == 0) return {};
    std::priority_queue<Ranked> least;
    store.for_each_edge([&](Id id, const Edge& edge) {
        if (edge.is_pinned) return;
        const Ranked entry{store.exact_weight(id) + inflation_of(id), id, none};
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

std::vector<Id> Model::edges_at(Id node) {
    std::vector<Id> ids = adjacency_.adjacent(store, node);
    for (std::size_t index = 0; index < ids.size(); ++index) {
        if (index + 8 < ids.size()) store.prefetch_slot(store.edge_hash(node, ids[index + 8]));
        ids[index] = store.find_edge(node, ids[index]);
    }
    return ids;
}

}  // namespace assocmem::graph
