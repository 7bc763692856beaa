// Spreading activation that reads only the neighbourhood of the cues.
#pragma once

#include <span>

#include "graph/adjacency.hpp"
#include "graph/question.hpp"

namespace assocmem::graph {

struct PushLimits {
    std::size_t work;    // steps along edges
    std::size_t degree;  // of any one node
};

// Pushes probability outwards (Andersen, Chung and Lang, 2006) at ever finer tolerances, until
// what is still unspread cannot change the answer. `seeds` are the cues that have a way out.
// Gives up at either limit.
std::optional<std::vector<Scored>> push_locally(const Question& question,
                                                std::span<const Scored> seeds,
                                                const Adjacency& adjacency, PushLimits limits);

}  // namespace assocmem::graph
