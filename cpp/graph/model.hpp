// The rules by which a graph changes: phases, fading, pins and forgetting.
#pragma once

#include <memory>
#include <span>

#include "graph/adjacency.hpp"
#include "graph/forgetting.hpp"

namespace assocmem::graph {

// What an input weight w does to the two ends of its edge.
struct Stimulus {
    double weight;
    double mass_gain;      // f(w)
    ExactSum offset_gain;  // ln f(w)

    static Stimulus of(double weight, const Options& options);
};

// All that decides a graph's future.
struct State {
    Options options;
    Store store;
    Buffer<ExactSum> lifts;  // by edge, the floor at its creation; filled up by `Model::lift`
    ExactSum floor{};
    std::uint64_t phase = 0;
    double heaviest = 1;  // no node has more mass
};

// Checks no input and takes no lock: MassGraph does both. Edges that are forgotten are appended
// to `forgotten`, unless that is null.
class Model : public State {
  public:
    explicit Model(State state) : State(std::move(state)) {}

    // One phase for each edge. `Names` is Labels or a span of integers, and a lone weight stands
    // for all. Returns the number of phases, which falls short only at a repeat that is refused.
    template <class Names>
    std::size_t run_phases(const Names& us, const Names& vs, std::span<const double> weights,
                           EdgeLabels* forgotten);

    // False for a repeat that is refused.
    bool run_phase(Label u, Label v, double weight, EdgeLabels* forgotten);

    // Treats the present masses and weights as the inputs of phase 1.
    void run_first_phase();

    void fade(double amount, EdgeLabels* forgotten);

    // Weights up to `margin` above the threshold count as on it.
    void forget(EdgeLabels* forgotten, double margin = 0);

    void keep_node(Label label, std::optional<double> mass);
    void pin(Id edge);
    void unpin(Id edge);
    void remove_edges(std::span<const Id> edges);

    // The `count` unpinned edges of least priority, least first.
    std::vector<Id> weakest(std::size_t count) const;

    ExactSum lift(Id edge) const { return edge < lifts.size() ? lifts[edge] : ExactSum{}; }
    const Adjacency& adjacency();

  private:
    bool apply(const Lookup& u, const Lookup& v, const Stimulus& stimulus);

    // Builds the indexes once an edge could go. That takes long enough to be interrupted, so it
    // comes before the change.
    void index_for_forgetting();

    void set_lift(Id edge);
    void drop(Id edge, EdgeLabels* forgotten);
    void compact_if_due();

    // Runs a change of the indexes. If it fails half way they are dropped, to be built again.
    template <class Change>
    void update_forgetting(const Change& change) {
        if (!forgetting_) return;
        try {
            change(*forgetting_);
        } catch (...) {
            forgetting_.reset();
            throw;
        }
    }

    std::unique_ptr<Forgetting> forgetting_;
    Adjacency adjacency_;
    Stimulus last_stimulus_{};
};

}  // namespace assocmem::graph
