// The part of Model that runs phases.
#include <array>
#include <cmath>
#include <numbers>

#include "graph/model.hpp"

namespace assocmem::graph {

Stimulus Stimulus::of(double weight, const Options& options) {
    const double log_weight = std::log(weight);
    const double z = (log_weight - options.mu) / options.sigma;
    const double gain = log_weight + 1 / (weight * std::numbers::pi * options.sigma * (1 + z * z));
    return {weight, gain, ExactSum::of(std::log(gain))};
}

void Model::set_lift(Id edge) {
    while (lifts.size() <= edge) lifts.emplace_back() = {};
    lifts[edge] = floor;
}

// Needs room for one edge.
[[gnu::always_inline]] inline bool Model::apply(const Lookup& u, const Lookup& v,
                                                const Stimulus& stimulus) {
    Id a = store.nodes.find(u), b = store.nodes.find(v);
    if (a == none) a = store.nodes.add(u, options.initial_mass);
    if (b == none) b = store.nodes.add(v, options.initial_mass);
    const std::uint32_t hash = Store::edge_hash(u, v);
    Id edge = store.find_edge(a, b, hash);
    const bool is_new = edge == none;
    const bool starts_afresh = is_new || options.repeats == Repeats::replace;
    if (!is_new && options.repeats == Repeats::error) return false;
    const ExactSum old_weight = starts_afresh ? ExactSum{} : store.exact_weight(edge);
    if (starts_afresh && (forgetting_ || !lifts.empty() || floor.value() > 0) && options.ages()) {
        set_lift(is_new ? static_cast<Id>(store.edges.size()) : edge);
    }

    const auto stimulate = [&](Node& node) {
        const Node moved{node.key, node.mass + stimulus.mass_gain,
                         node.offset + stimulus.offset_gain};
        node.mass = moved.mass;
        node.offset = moved.offset;
        return moved;
    };
    const Node first = stimulate(store.nodes[a]), second = stimulate(store.nodes[b]);
    heaviest = std::max(heaviest, std::max(first.mass, second.mass));
    const ExactSum rest = old_weight - (first.offset + second.offset - store.faded);
    const ExactSum base = rest + ExactSum::of(stimulus.weight + std::log(first.mass + second.mass));
    if (is_new) {
        edge = store.add_edge(a, b, hash, base);
    } else {
        store.edges[edge].base = base;
    }
    ++phase;

    if (!forgetting_) return true;
    update_forgetting([&](Forgetting& forgetting) {
        // A repeat that adds raises its edge by more than it can raise the owner, as f(w) < mass.
        if (is_new) {
            forgetting.added(edge);
        } else if (starts_afresh) {
            forgetting.edge_fell(edge);
        }
        if (stimulus.mass_gain < 1) {
            forgetting.node_fell(a);
            forgetting.node_fell(b);
        }
    });
    return true;
}

bool Model::run_phase(Label u, Label v, double weight, EdgeLabels* forgotten) {
    if (weight != last_stimulus_.weight) last_stimulus_ = Stimulus::of(weight, options);
    const Lookup first = store.nodes.lookup(u), second = store.nodes.lookup(v);
    store.prefetch_slot(Store::edge_hash(first, second));
    store.reserve_edges(1);
    if (options.can_forget()) index_for_forgetting();
    if (!apply(first, second, last_stimulus_)) return false;
    if (options.can_forget()) forget(forgotten);
    return true;
}

// A phase waits for up to six cache lines, in two dependent rounds. So each event is looked at
// three times: to fetch its table slots, to fetch the records that those name, and to run it.
template <class Names>
std::size_t Model::run_phases(const Names& us, const Names& vs, std::span<const double> weights,
                              EdgeLabels* forgotten) {
    struct Event {
        Lookup u, v;
        Stimulus stimulus;
        Id likely_u, likely_v;
    };
    constexpr std::size_t lead = 8;
    std::array<Event, 4 * lead> ring;
    const std::size_t count = us.size(), edges_before = store.num_edges();
    const bool can_forget = options.can_forget();
    if (forgotten != nullptr && options.max_edges && edges_before + count > *options.max_edges) {
        for (Labels* ends : {&forgotten->us, &forgotten->vs}) {
            ends->numbers().reserve(ends->size() + edges_before + count - *options.max_edges);
        }
    }

    for (std::size_t step = 0; step < count + 2 * lead; ++step) {
        if (step < count) {
            Event& event = ring[step % ring.size()];
            event.u = store.nodes.lookup(us[step]);
            event.v = store.nodes.lookup(vs[step]);
            store.nodes.prefetch_slot(event.u);
            store.nodes.prefetch_slot(event.v);
            store.prefetch_slot(Store::edge_hash(event.u, event.v));
            const double weight = weights[weights.size() == 1 ? 0 : step];
            if (weight != last_stimulus_.weight) last_stimulus_ = Stimulus::of(weight, options);
            event.stimulus = last_stimulus_;
        }
        if (const std::size_t index = step - lead; index < count) {
            Event& event = ring[index % ring.size()];
            event.likely_u = store.nodes.prefetch_node(event.u);
            event.likely_v = store.nodes.prefetch_node(event.v);
            if (forgetting_) {
                forgetting_->prefetch_node(event.likely_u);
                forgetting_->prefetch_node(event.likely_v);
            }
            store.prefetch_edge(Store::edge_hash(event.u, event.v));
        }
        if (const std::size_t index = step - 2 * lead; index < count) {
            if (!store.has_room(1)) {
                // New edges will probably keep coming at the rate seen so far.
                const std::size_t added = can_forget ? 0 : store.num_edges() - edges_before;
                store.reserve_edges(1, added * (count - index) / (index + 1));
            }
            if (!forgetting_) {
                if (can_forget) index_for_forgetting();
            } else if (index + 2 < count) {
                const Event& soon = ring[(index + 2) % ring.size()];
                for (const Id node : {soon.likely_u, soon.likely_v}) {
                    forgetting_->prefetch_heap(node);
                    if (soon.stimulus.mass_gain < 1) forgetting_->prefetch_fall(node);
                }
            }
            const Event& event = ring[index % ring.size()];
            if (!apply(event.u, event.v, event.stimulus)) return index;
            if (can_forget) forget(forgotten);
            if (index % 256 == 255) poll_interrupt();
        }
    }
    return count;
}

template std::size_t Model::run_phases(const Labels&, const Labels&, std::span<const double>,
                                       EdgeLabels*);
template std::size_t Model::run_phases(const std::span<const std::int64_t>&,
                                       const std::span<const std::int64_t>&,
                                       std::span<const double>, EdgeLabels*);

void Model::run_first_phase() {
    store.for_each_edge([&](Id id, const Edge& edge) {
        const double gain = Stimulus::of(store.weight(id), options).mass_gain;
        for (const Id end : {edge.u, Id{edge.v}}) {
            heaviest = std::max(heaviest, store.nodes[end].mass += gain);
        }
    });
    store.for_each_edge([&](Id id, const Edge& edge) {
        const double gain = std::log(store.nodes[edge.u].mass + store.nodes[edge.v].mass);
        store.edges[id].base = ExactSum::of(store.weight(id) + gain) - store.shift(edge.u, edge.v);
    });
    phase = 1;
}

}  // namespace assocmem::graph
