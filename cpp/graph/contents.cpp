#include "graph/contents.hpp"

namespace assocmem::graph {
namespace {

void append(std::vector<double>& sums, ExactSum sum) {
    sums.push_back(sum.coarse);
    sums.push_back(sum.fine);
}

double checked(double value, const char* name) {
    if (!(std::abs(value) <= max_stored)) refuse(name, "finite and within 1e290 of 0", value);
    return value;
}

ExactSum sum_at(const std::vector<double>& sums, std::size_t index) {
    return {checked(sums[2 * index], "a stored sum"), checked(sums[2 * index + 1], "a stored sum")};
}

void require(bool condition, const char* message) {
    if (!condition) throw std::invalid_argument(message);
}

Id checked_position(std::int64_t position, std::size_t count) {
    require(static_cast<std::uint64_t>(position) < count, "a position is out of range");
    return static_cast<Id>(position);
}

Contents list_nodes(const Nodes& nodes, const std::vector<Id>& ids, double unit) {
    Contents contents;
    contents.masses.reserve(ids.size());
    for (const Id id : ids) {
        poll_at(contents.masses.size());
        contents.nodes.push_back(nodes.label(id));
        contents.masses.push_back(nodes[id].mass / unit);
    }
    return contents;
}

void check_lengths(const Options& options, const Contents& contents, const History* history) {
    const std::size_t nodes = contents.nodes.size(), edges = contents.us.size();
    bool agree = contents.masses.size() == nodes && contents.vs.size() == edges;
    if (history == nullptr) {
        agree = agree && contents.weights.size() == edges;
    } else {
        agree = agree && history->kept.size() == nodes && history->offsets.size() == 2 * nodes &&
                history->bases.size() == 2 * edges && history->totals.size() == 5 &&
                (history->inflations.empty() || history->inflations.size() == 2 * edges) &&
                history->pin_weights.size() == 2 * contents.pinned.size() &&
                history->lifespans.size() == (options.half_life ? 2 * nodes : 0) &&
                (history->clock.empty() || (options.half_life && history->clock.size() == 3));
    }
    require(agree, "the lengths of the graph's arrays do not agree");
}

void add_nodes(State& state, const Contents& contents, const History* history) {
    Nodes& nodes = state.store.nodes;
    for (std::size_t index = 0; index < contents.nodes.size(); ++index) {
        poll_at(index);
        const Lookup name = nodes.lookup(contents.nodes[index]);
        const double mass = contents.masses[index];
        // With a half-life, masses may have decayed.
        const bool decays = state.options.half_life.has_value();
        const double most = decays && history == nullptr ? max_timed_input : max_stored;
        if (!((decays ? mass >= 0 : mass > 1) && mass <= most)) {
            refuse_input("the mass of node " + name.label.quoted(), mass, state.options, !decays);
        }
        if (nodes.find(name) != none) {
            throw std::invalid_argument("nodes must differ, but " + name.label.quoted() +
                                        " is there twice");
        }
        const Id id = nodes.add(name, mass);
        if (history == nullptr || history->kept[index] != 0) nodes.keep(id);
        if (history == nullptr) {
            state.set_mass(id, mass);
            continue;
        }
        require(mass > 0, "a stored mass must be above 0");
        state.heaviest = std::max(state.heaviest, mass);
        const ExactSum offset = nodes[id].offset = sum_at(history->offsets, index);
        state.store.has_offsets |= offset.coarse != 0 || offset.fine != 0;
        if (!decays) continue;
        const auto [first, last] = sum_at(history->lifespans, index);
        require(first <= last && last <= state.present().ticks, "a node's events are out of order");
        state.lifespans.push_back({first, last});
    }
}

void add_edges(Store& store, const Contents& contents, const History* history) {
    const std::size_t count = contents.us.size();
    const auto end = [&](std::int64_t at) { return checked_position(at, store.nodes.size()); };
    const auto stored = [&](double weight) {
        if (store.growth != 1 && std::abs(weight) > max_timed_input) {
            refuse("a weight", "within 1e100 of 0 with a half-life", weight);
        }
        return ExactSum::unrounded(checked(weight, "a weight") * store.growth);
    };
    store.reserve_edges(count);
    for (std::size_t index = 0; index < count; ++index) {
        poll_at(index);
        if (const std::size_t ahead = index + 16; ahead < count) {
            store.prefetch_slot(store.edge_hash(end(contents.us[ahead]), end(contents.vs[ahead])));
        }
        const Id u = end(contents.us[index]), v = end(contents.vs[index]);
        if (u == v) {
            throw std::invalid_argument("node " + store.nodes.label(u).quoted() +
                                        " has a self-loop, which is not allowed");
        }
        const std::uint32_t hash = store.edge_hash(u, v);
        require(store.find_edge(u, v, hash) == none, "an edge is there twice");
        store.add_edge(
            u, v, hash,
            history != nullptr ? sum_at(history->bases, index) : stored(contents.weights[index]));
    }
    for (std::size_t index = 0; index < contents.pinned.size(); ++index) {
        const Id id = checked_position(contents.pinned[index], count);
        store.pins[id] = history != nullptr ? sum_at(history->pin_weights, index)
                                            : ExactSum::unrounded(contents.weights[id]);
        store.edges[id].is_pinned = true;
    }
}

void restore_clock(State& state, const std::vector<double>& saved) {
    for (const double time : {saved[0], saved[1]}) state.options.check_time("a saved time", time);
    state.clock = {true, saved[0], saved[1], saved[2]};
    const double ticks = state.ticks_at(state.clock.now), lead = ticks - state.clock.epoch;
    require(lead >= 0 && lead < Clock::ticks_per_epoch, "the clock does not match its epoch");
    state.store.growth = state.clock.growth_at(ticks);
}

}  // namespace

Contents list_nodes(const Model& model) {
    return list_nodes(model.store.nodes, model.store.nodes.oldest_first(), model.store.growth);
}

Contents list_contents(const Model& model, History* history) {
    const Store& store = model.store;
    const std::vector<Id> ids = store.nodes.oldest_first();
    Contents contents = list_nodes(store.nodes, ids, history == nullptr ? store.growth : 1);
    std::vector<Id> positions(store.nodes.id_bound());
    for (Id position = 0; position < ids.size(); ++position) positions[ids[position]] = position;

    contents.us.reserve(store.num_edges());
    contents.vs.reserve(store.num_edges());
    if (history == nullptr) {
        contents.weights.reserve(store.num_edges());
    } else {
        history->bases.reserve(2 * store.num_edges());
    }
    store.for_each_edge([&](Id id, const Edge& edge) {
        if (edge.is_pinned) contents.pinned.push_back(std::ssize(contents.us));
        contents.us.push_back(positions[edge.u]);
        contents.vs.push_back(positions[edge.v]);
        if (history == nullptr) return contents.weights.push_back(store.weight(id) / store.growth);
        append(history->bases, edge.base);
        if (!model.inflations.empty()) append(history->inflations, model.inflation_of(id));
        if (edge.is_pinned) append(history->pin_weights, store.pins.at(id));
    });
    if (history == nullptr) return contents;

    for (const Id id : ids) {
        history->kept.push_back(store.nodes.is_kept(id));
        append(history->offsets, store.nodes[id].offset);
        if (!model.options.half_life) continue;
        history->lifespans.push_back(model.lifespans[id].first);
        history->lifespans.push_back(model.lifespans[id].last);
    }
    if (model.clock.is_set)
        history->clock = {model.clock.start, model.clock.now, model.clock.epoch};
    append(history->totals, store.faded);
    append(history->totals, model.inflation);
    history->totals.push_back(model.heaviest);
    history->phase = model.phase;
    history->has_had_text = store.nodes.has_had_text;
    return contents;
}

State build_state(const Options& options, const Contents& contents, const History* history) {
    options.check();
    check_lengths(options, contents, history);
    State state;
    state.options = options;
    if (options.half_life) state.store.growth = Clock::least_growth;
    if (history != nullptr && !history->clock.empty()) restore_clock(state, history->clock);
    if (options.half_life) state.heaviest = least_stored;
    add_nodes(state, contents, history);
    add_edges(state.store, contents, history);
    require(!options.max_edges || state.store.pins.size() < *options.max_edges,
            "the pinned edges leave no free place within max_edges");
    if (history == nullptr) return state;

    for (std::size_t index = 0; 2 * index < history->inflations.size(); ++index) {
        state.inflations.emplace_back() = sum_at(history->inflations, index);
    }
    state.store.faded = sum_at(history->totals, 0);
    state.inflation = sum_at(history->totals, 1);
    state.heaviest = std::max(state.heaviest, checked(history->totals[4], "the largest mass"));
    state.phase = history->phase;
    state.store.nodes.has_had_text |= history->has_had_text;
    return state;
}

}  // namespace assocmem::graph
