// The rules by which a graph changes: events, time, fading, pins and forgetting.
#pragma once

#include <memory>
#include <span>

#include "graph/clock.hpp"
#include "graph/eviction/eviction_index.hpp"
#include "graph/view.hpp"

namespace assocmem::graph {

// What an event does to its edge: a phase of the paper, or a plain addition.
enum class Rule { phase, strengthen };

// `Names` is Labels or a span of integers. A lone value or time stands for all. With no time an
// event is in the present, and with no value a phase has the neutral weight.
template <class Names>
struct Events {
    Rule rule;
    const Names& us;
    const Names& vs;
    std::span<const double> values;
    std::span<const double> times;
};

// What an input w does to the two ends of its edge.
struct Stimulus {
    double weight;
    double mass_gain;      // f(w) in a phase
    ExactSum offset_gain;  // ln f(w) in a phase
};

// All that decides a graph's future. Weights and masses are stored times `store.growth`.
struct State {
    Options options;
    Store store;
    // Dynamic ageing, as in GreedyDual and LFU-DA. An edge's priority is its weight plus the
    // inflation at its creation, and the inflation rises to the priority of each evicted edge.
    ExactSum inflation{};
    Buffer<ExactSum> inflations;  // by edge; 0 past its end
    Clock clock;
    std::vector<Lifespan> lifespans;  // by node, if there is a half-life
    std::uint64_t phase = 0;
    double heaviest = 1;  // no node has more mass

    double ticks_at(double time) const {
        return (time - clock.start) / options.half_life.value_or(1);
    }
    Moment present() const { return {ticks_at(clock.now), store.growth}; }

    // Gives a node a mass as of now, which no late event will date back.
    void set_mass(Id node, double mass);
};

// Checks no input and takes no lock: MassGraph does both. Edges that are forgotten are appended
// to `forgotten`, unless that is null.
class Model : public State {
  public:
    explicit Model(State state)
        : State(std::move(state)), neutral_weight_(options.neutral_weight()) {}

    // Returns the number of events run, which falls short only at a repeat that is refused.
    template <class Names>
    std::size_t run(const Events<Names>& events, EdgeLabels* forgotten);

    // One event. False for a repeat that is refused.
    bool run(Rule rule, Label u, Label v, std::optional<double> value, std::optional<double> time,
             EdgeLabels* forgotten);

    // Treats the present masses and weights as the inputs of phase 1.
    void run_first_phase();

    void advance(double time, EdgeLabels* forgotten);
    void fade(double amount, EdgeLabels* forgotten);

    // Applies the threshold and then the budget. Weights up to `margin` above the threshold count
    // as on it.
    void forget(EdgeLabels* forgotten, double margin = 0);

    void keep_node(Label label, std::optional<double> mass);
    void pin(Id edge);
    void unpin(Id edge);
    void remove_edge(Id edge);
    void remove_node(Id node);

    // The `count` unpinned edges of least priority, least first.
    std::vector<Id> weakest(std::size_t count) const;

    // Oldest first.
    std::vector<Id> edges_at(Id node);

    View view() {
        adjacency_.update(store);
        return {store, adjacency_};
    }

    ExactSum inflation_of(Id edge) const {
        return edge < inflations.size() ? inflations[edge] : ExactSum{};
    }

  private:
    Stimulus stimulus_of(Rule rule, double value);
    Id add_node(const Lookup& name, Moment moment);
    bool apply(Rule rule, const Lookup& u, const Lookup& v, const Stimulus& stimulus,
               Moment moment);
    void raise_inflation(Id edge, ExactSum least);

    // Moves the clock on to `time`, unless it is already later, and returns that time's moment.
    Moment move_clock(double time);
    void rescale(double halvings);

    // Notes an event at a node, and returns the mass that the node had then.
    double mass_at(Id node, Moment moment);

    // Builds the index once an edge could go. That takes long enough to be interrupted, so it
    // comes before the change.
    void index_for_eviction();

    void enforce_budget(EdgeLabels* forgotten);

    // Removes an edge, and each end that only its edges kept. Needs the store's degrees.
    void drop(Id edge, EdgeLabels* forgotten);
    void compact_if_due();

    // Runs a change of the index. If it fails half way the index is dropped, to be built again.
    template <class Change>
    void update_eviction(const Change& change) {
        if (!eviction_) return;
        try {
            change(*eviction_);
        } catch (...) {
            eviction_.reset();
            throw;
        }
    }

    std::unique_ptr<EvictionIndex> eviction_;
    Adjacency adjacency_;
    double neutral_weight_;
    Stimulus last_stimulus_{};
    bool is_dormant_ = false;  // all values read as 0, so that rescaling would change nothing
};

}  // namespace assocmem::graph
