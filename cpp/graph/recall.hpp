// Personalised PageRank from some cues.
#pragma once

#include "graph/model.hpp"
#include "graph/question.hpp"
#include "graph/transitions.hpp"

namespace assocmem::graph {

struct Cues {
    Labels nodes;
    std::vector<double> strengths;
};

// The `count` most active nodes other than the cues, or `target` alone unless it is `none`. Nodes
// out of reach are left out. `transitions` is a cache, on which the answer does not depend.
std::vector<Scored> spread_activation(Model& model, std::optional<Transitions>& transitions,
                                      const Cues& cues, std::size_t count, Id target,
                                      const RecallOptions& options);

}  // namespace assocmem::graph
