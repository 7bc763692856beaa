// What the residuals around a node say of those that will reach it later.
#pragma once

#include <optional>

#include "graph/pagerank/push.hpp"

namespace assocmem::graph {

// The mean excess density that a walk from a node meets at its first step.
struct Pull {
    double mean;
    double standard_error;
};

// The same for all later steps together, without the chance of getting that far.
struct Forecast {
    double mean;
    double error;
};

// An ErrorBound cannot prove a hub's probability without pushes over the whole graph, as all the
// excess might be headed there. But if the neighbours of the strongest nodes hold about as much as
// the background predicts, the residuals have mixed. A hub's error is then taken to be what it
// would be if the excess that lies one or two steps away from it came again at every later step.
class Mixing {
  public:
    Mixing(const Query& query, const Push& push)
        : query_(query), graph_(query.graph), push_(push) {}

    Pull pull_at(Id node) const;

    // Returns nothing unless the residuals have mixed and the error is within `allowed`.
    std::optional<Forecast> forecast(Id node, const Pull& pull, double allowed);

  private:
    // Of excess densities, in units of the background.
    struct Sample {
        double mean = 0;
        double variance = 0;
        double return_chance = 0;
    };

    void sample_row(Id node, Id skipped, std::size_t size, double share, Sample& sample) const;
    Sample sample_second_step(Id node, std::size_t draws) const;
    double bias();

    const Query& query_;
    const View& graph_;
    const Push& push_;
    std::vector<Id> probes_;
    double bias_ = 0;
    std::size_t bias_work_ = 0;  // of the pushes, when it was measured
};

}  // namespace assocmem::graph
