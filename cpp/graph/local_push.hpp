// Spreading activation that reads only the neighbourhood of the cues.
#pragma once

#include <span>

#include "graph/adjacency.hpp"
#include "graph/question.hpp"

namespace assocmem::graph {

// Pushes probability outwards (Andersen, Chung and Lang, 2006) at ever finer tolerances, until
// what is still unspread cannot change the answer. `seeds` are the cues that have a way out.
// Gives up after `work_limit` steps along edges.
std::optional<std::vector<Scored>> push_locally(const Question& question,
                                                std::span<const Scored> seeds,
                                                const Adjacency& adjacency, std::size_t work_limit);

}  // namespace assocmem::graph
