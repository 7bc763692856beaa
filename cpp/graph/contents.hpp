// A graph as flat arrays, for exchange and for saving.
#pragma once

#include "graph/model.hpp"

namespace assocmem::graph {

// Nodes and edges, oldest first.
struct Contents {
    Labels nodes;
    std::vector<double> masses;
    std::vector<std::int64_t> us;  // positions in `nodes`
    std::vector<std::int64_t> vs;
    std::vector<double> weights;
    std::vector<std::int64_t> pinned;  // positions among the edges
};

// The rest of a graph's state. An exact sum is two doubles in a row.
struct History {
    std::vector<std::uint8_t> kept;   // by node
    std::vector<double> offsets;      // an exact sum by node
    std::vector<double> bases;        // an exact sum by edge, in place of the weights
    std::vector<double> inflations;   // an exact sum by edge, or none at all
    std::vector<double> pin_weights;  // an exact sum by pinned edge
    std::vector<double> totals;       // the exact sums `faded` and `inflation`, then `heaviest`
    std::vector<double> lifespans;    // two ticks by node, if there is a half-life
    std::vector<double> clock;        // its start, present and epoch, if it is set
    std::uint64_t phase = 0;
    bool has_had_text = false;
};

Contents list_nodes(const Model& model);

// Unless `history` is null, fills it, leaves out the weights, and lists masses as they are stored.
Contents list_contents(const Model& model, History* history);

// Checks everything, and throws std::invalid_argument. Without a history, all nodes are kept.
State build_state(const Options& options, const Contents& contents, const History* history);

}  // namespace assocmem::graph
