// Personalised PageRank from some cues.
#pragma once

#include <mutex>

#include "graph/model.hpp"
#include "graph/pagerank/push.hpp"

namespace assocmem::graph {

struct Cues {
    Labels nodes;
    std::vector<double> strengths;
};

struct NodeValues {
    Labels nodes;
    std::vector<double> values;
};

// One for each thread that has searched at the same time.
using WorkspacePool = std::vector<std::unique_ptr<Workspace>>;

// Answers queries until the graph next changes. Bad input throws before any search starts.
class Recaller {
  public:
    Recaller(Model& model, WorkspacePool& workspaces, const RecallOptions& options);

    // For each query, the `count` most active nodes other than its cues.
    std::vector<NodeValues> top(std::span<const Cues> queries, std::size_t count);

    double activation(const Cues& cues, Id target);

  private:
    // Distinct nodes in the order given, with shares that add up to 1.
    std::vector<Scored> shares_of(const Cues& cues) const;

    // The most active nodes. Cues are among them only if `includes_cues`.
    std::vector<Scored> search(std::span<const Scored> shares, std::size_t count,
                               bool includes_cues);

    const Model& model_;
    View graph_;
    RecallOptions options_;
    std::optional<std::vector<Id>> among_;
    WorkspacePool& workspaces_;
    std::mutex pool_mutex_;
};

}  // namespace assocmem::graph
