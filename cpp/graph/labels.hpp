// The names of nodes and edges.
#pragma once

#include "runtime/labels.hpp"

namespace assocmem::graph {

using assocmem::Label;
using assocmem::Labels;
using assocmem::NotFound;

// The two ends of each of some edges.
struct EdgeLabels {
    Labels us;
    Labels vs;
};

}  // namespace assocmem::graph
