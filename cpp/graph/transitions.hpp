// Spreading activation over the whole graph, for cues whose neighbourhood is most of it.
#pragma once

#include <span>

#include "graph/question.hpp"

namespace assocmem::graph {

// The chance of each step, packed for quick sweeps. Valid until the graph changes.
class Transitions {
  public:
    explicit Transitions(const Store& store);

    // `seeds` are the cues that have a way out.
    std::vector<Scored> solve(const Question& question, std::span<const Scored> seeds) const;

  private:
    struct Arrival {
        Id from;  // a row
        float chance;
    };

    double inflow(Id row, const double* probabilities) const;

    std::vector<Id> nodes_;  // by row
    std::vector<Id> rows_;   // by node
    std::vector<Id> starts_;
    Buffer<Arrival> arrivals_;
};

}  // namespace assocmem::graph
