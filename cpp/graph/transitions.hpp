// The chance of each step of a walk, packed for quick sweeps over the whole graph.
#pragma once

#include "graph/store.hpp"

namespace assocmem::graph {

// Has a row for each node with a positive edge. Valid until the graph changes.
//
// The rows of a connected component lie together, longest first. Rows of one length in a run keep
// a sweep's branches predictable, and hubs side by side keep its reads in the cache.
struct Transitions {
    struct Arrival {
        Id from;  // a row
        float chance;
    };

    explicit Transitions(const Store& store);

    std::vector<Id> rows;              // by node
    std::vector<Id> nodes;             // by row
    std::vector<double> strengths;     // by row, the sum of its positive weights
    std::vector<Id> starts;            // by row, in `arrivals`; then the end
    std::vector<Id> component_starts;  // rows; then the end
    Buffer<Arrival> arrivals;
};

}  // namespace assocmem::graph
