// The part of Model that runs events.
#include <array>
#include <cmath>

#include "graph/model.hpp"

namespace assocmem::graph {

inline Stimulus Model::stimulus_of(Rule rule, double value) {
    if (rule == Rule::strengthen) return {value, value, {}};
    if (value != last_stimulus_.weight) {
        const double gain = value == neutral_weight_ ? 1 : options.mass_gain(value);
        last_stimulus_ = {value, gain, ExactSum::of(std::log(gain))};
    }
    return last_stimulus_;
}

Id Model::add_node(const Lookup& name, Moment moment) {
    if (!options.half_life) return store.nodes.add(name, options.initial_mass);
    lifespans.resize(store.nodes.id_bound() + 1);
    const Id node = store.nodes.add(name, options.initial_mass * moment.growth);
    lifespans[node] = {moment.ticks, moment.ticks};
    return node;
}

inline void Model::raise_inflation(Id edge, ExactSum least) {
    while (inflations.size() <= edge) inflations.emplace_back() = {};
    if (inflations[edge] < least) inflations[edge] = least;
}

// Needs room for one edge.
[[gnu::always_inline]] inline bool Model::apply(Rule rule, const Lookup& u, const Lookup& v,
                                                const Stimulus& stimulus, Moment moment) {
    const bool is_phase = rule == Rule::phase, decays = options.half_life.has_value();
    Id a = store.nodes.find(u), b = store.nodes.find(v);
    if (a == none) a = add_node(u, moment);
    if (b == none) b = add_node(v, moment);
    const std::uint32_t hash = Store::edge_hash(u, v);
    Id edge = store.find_edge(a, b, hash);
    const bool is_new = edge == none;
    if (!is_new && is_phase && options.repeats == Repeats::error) return false;
    const bool replaces = !is_new && is_phase && options.repeats == Repeats::replace;

    // An edge that is heard again ends no lower than a new one would, in weight or in priority.
    ExactSum old_weight{};
    if (!is_new && !replaces) old_weight = std::max(store.exact_weight(edge), ExactSum{});
    if (options.ages() && (eviction_ || !inflations.empty() || inflation.value() > 0)) {
        raise_inflation(is_new ? static_cast<Id>(store.edges.size()) : edge,
                        inflation - old_weight);
    }

    Node &first = store.nodes[a], &second = store.nodes[b];
    double mass_gain = stimulus.mass_gain, increment = stimulus.weight;
    ExactSum offset_gain = stimulus.offset_gain;
    if (decays) [[unlikely]] {
        const double masses = mass_at(a, moment) + mass_at(b, moment) + 2 * mass_gain;
        increment = (is_phase ? increment + std::log(masses) : increment) * moment.growth;
        if (increment >= 0) increment = std::max(increment, least_stored);
        // A late event does not overwrite what may be newer.
        if (replaces && moment.growth < store.growth) {
            increment = std::max(increment, store.weight(edge));
        }
        mass_gain *= moment.growth;
        offset_gain = {offset_gain.value() * moment.growth, 0};
        is_dormant_ = false;
    }
    const double first_mass = first.mass += mass_gain, second_mass = second.mass += mass_gain;
    heaviest = std::max(heaviest, std::max(first_mass, second_mass));
    const ExactSum gain = is_phase && !decays
                              ? ExactSum::of(increment + std::log(first_mass + second_mass))
                              : ExactSum::unrounded(increment);

    const double shift = offset_gain.value();
    if (shift != 0) {
        first.offset = first.offset + offset_gain;
        second.offset = second.offset + offset_gain;
        store.has_offsets = true;
        adjacency_.offset_changed(a);
        adjacency_.offset_changed(b);
    }
    const ExactSum base = old_weight - store.shift(a, b) + gain;
    if (is_new) {
        edge = store.add_edge(a, b, hash, base);
    } else {
        store.edges[edge].base = base;
        adjacency_.edge_changed(edge, store.edges[edge]);
    }
    phase += is_phase;

    if (!eviction_) return true;
    update_eviction([&](EvictionIndex& index) {
        // A repeat that adds raises its edge by more than it raises the others at its ends, as
        // f(w) < mass. Only masses that have decayed can make it lower the edge.
        if (is_new) {
            index.added(edge);
        } else if (replaces || increment < 0) {
            index.edge_fell(edge);
        } else {
            index.edge_rose();
        }
        if (shift < 0) {
            index.node_fell(a, -shift);
            index.node_fell(b, -shift);
        }
    });
    return true;
}

bool Model::run(Rule rule, Label u, Label v, std::optional<double> value,
                std::optional<double> time, EdgeLabels* forgotten) {
    const Lookup first = store.nodes.lookup(u), second = store.nodes.lookup(v);
    store.prefetch_slot(Store::edge_hash(first, second));
    const Moment moment = time ? move_clock(*time) : present();
    if (time && options.threshold && rule == Rule::phase) forget(forgotten);
    store.reserve_edges(1);
    if (options.can_forget()) index_for_eviction();
    const Stimulus stimulus = stimulus_of(rule, value.value_or(neutral_weight_));
    if (!apply(rule, first, second, stimulus, moment)) return false;
    if (options.can_forget()) forget(forgotten);
    return true;
}

// An event waits for up to six cache lines, in two dependent rounds. So each is looked at three
// times: to fetch its table slots, to fetch the records that those name, and to run it.
template <class Names>
std::size_t Model::run(const Events<Names>& events, EdgeLabels* forgotten) {
    struct Event {
        Lookup u, v;
        Stimulus stimulus;
        Id likely_u, likely_v;
    };
    constexpr std::size_t lead = 8;
    std::array<Event, 4 * lead> ring;
    const Rule rule = events.rule;
    const auto values = events.values.empty() ? std::span(&neutral_weight_, 1) : events.values;
    const std::span<const double> times = events.times;
    const std::size_t count = events.us.size(), edges_before = store.num_edges();
    if (count == 0) return 0;
    // So that the order of its rows does not matter, `strengthen` meets the threshold only once.
    const bool meets_threshold = options.threshold && rule == Rule::phase;
    const bool can_forget = meets_threshold || options.max_edges;
    if (rule == Rule::strengthen && !times.empty() && !clock.is_set) {
        move_clock(std::ranges::min(times));
    }
    if (forgotten != nullptr && options.max_edges && edges_before + count > *options.max_edges) {
        for (Labels* ends : {&forgotten->us, &forgotten->vs}) {
            ends->numbers().reserve(ends->size() + edges_before + count - *options.max_edges);
        }
    }

    Moment moment = present();
    for (std::size_t step = 0; step < count + 2 * lead; ++step) {
        if (step < count) {
            Event& event = ring[step % ring.size()];
            event.u = store.nodes.lookup(events.us[step]);
            event.v = store.nodes.lookup(events.vs[step]);
            store.nodes.prefetch_slot(event.u);
            store.nodes.prefetch_slot(event.v);
            store.prefetch_slot(Store::edge_hash(event.u, event.v));
            event.stimulus = stimulus_of(rule, values[values.size() == 1 ? 0 : step]);
        }
        if (const std::size_t index = step - lead; index < count) {
            Event& event = ring[index % ring.size()];
            event.likely_u = store.nodes.prefetch_node(event.u);
            event.likely_v = store.nodes.prefetch_node(event.v);
            if (eviction_) {
                eviction_->prefetch_node(event.likely_u);
                eviction_->prefetch_node(event.likely_v);
            }
            store.prefetch_edge(Store::edge_hash(event.u, event.v));
        }
        if (const std::size_t index = step - 2 * lead; index < count) {
            if (index < times.size()) {
                moment = move_clock(times[index]);
                if (meets_threshold) forget(forgotten);
            }
            if (!store.has_room(1)) {
                // New edges will probably keep coming at the rate seen so far.
                const std::size_t added = can_forget ? 0 : store.num_edges() - edges_before;
                store.reserve_edges(1, added * (count - index) / (index + 1));
            }
            if (!eviction_) {
                if (can_forget) index_for_eviction();
            } else if (index + 2 < count) {
                const Event& soon = ring[(index + 2) % ring.size()];
                const bool falls = soon.stimulus.offset_gain.value() < 0;
                eviction_->prefetch_event(soon.likely_u, soon.likely_v, falls);
            }
            const Event& event = ring[index % ring.size()];
            if (!apply(rule, event.u, event.v, event.stimulus, moment)) return index;
            if (meets_threshold) {
                forget(forgotten);
            } else if (can_forget) {
                enforce_budget(forgotten);
            }
            if (index % 256 == 255) poll_interrupt();
        }
    }
    if (options.threshold && !meets_threshold) forget(forgotten);
    return count;
}

template std::size_t Model::run(const Events<Labels>&, EdgeLabels*);
template std::size_t Model::run(const Events<std::span<const std::int64_t>>&, EdgeLabels*);

void Model::run_first_phase() {
    const double growth = store.growth;
    store.for_each_edge([&](Id id, const Edge& edge) {
        const double gain = options.mass_gain(store.weight(id) / growth) * growth;
        for (const Id end : {edge.u, Id{edge.v}}) {
            heaviest = std::max(heaviest, store.nodes[end].mass += gain);
        }
    });
    store.for_each_edge([&](Id id, const Edge& edge) {
        const double masses = (store.nodes[edge.u].mass + store.nodes[edge.v].mass) / growth;
        store.edges[id].base = ExactSum::of(store.weight(id) + std::log(masses) * growth);
    });
    phase = 1;
}

}  // namespace assocmem::graph
