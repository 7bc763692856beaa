// The most active nodes, from as few pushes as will tell them.
#pragma once

#include "graph/pagerank/push.hpp"

namespace assocmem::graph {

// Most active first. Nodes out of reach are left out.
std::vector<Scored> top_k(const Query& query, Workspace& workspace);

}  // namespace assocmem::graph
