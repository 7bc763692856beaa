// Spreading activation for cues whose neighbourhood is much of the graph.
#pragma once

#include <span>

#include "graph/question.hpp"
#include "graph/transitions.hpp"

namespace assocmem::graph {

// Sweeps over the components that hold `seeds`, the cues that have a way out.
std::vector<Scored> sweep_components(const Question& question, std::span<const Scored> seeds,
                                     const Transitions& transitions);

}  // namespace assocmem::graph
