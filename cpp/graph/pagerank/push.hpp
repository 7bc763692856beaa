// Forward push for personalised PageRank (Andersen, Chung and Lang, 2006).
#pragma once

#include "graph/pagerank/query.hpp"

namespace assocmem::graph {

// A node that the pushes have reached.
struct Visit {
    Id node;
    Id degree;
    double strength;
    double pushed;  // all the residual that it has passed on
    double excess;  // its residual, less its share of the background, at the last survey
};

// The arrays of one search. Those by node are all 0 between searches, so a search pays only for
// the nodes that it reaches.
struct Workspace {
    std::vector<double> residuals;     // by node
    std::vector<double> densities;     // by node: residual over strength, at the last survey
    std::vector<std::uint8_t> states;  // by node
    Buffer<Id> reached;
    Buffer<Visit> visits;  // in the order of `reached`
    Buffer<Id> selected;   // positions in `visits`
};

// At all times, PageRank = restart * pushed + the PageRank of the residuals.
//
// Residuals in proportion to the strengths are their own PageRank, as that is the walk's stationary
// distribution. So they need no pushing: the *background* is that part of the residuals, and only
// the excess over it, of either sign, is passed on.
//
// Nodes are taken in the order in which they were reached, so no result depends on their ids.
class Push {
  public:
    // Without `accelerates` there is no background and no over-relaxation. Nothing is then ever
    // subtracted, so even the least probabilities keep their digits.
    Push(const Query& query, Workspace& workspace, bool accelerates);
    ~Push();
    Push(const Push&) = delete;
    Push& operator=(const Push&) = delete;

    // Pushes the nodes with the most excess for each edge, at a few times the work done so far.
    void run_round();

    // Reaches further without pushing, to tell sooner which nodes can be reached at all.
    void explore();

    std::span<const Visit> visits() const { return space_.visits; }
    bool is_reached(Id node) const { return space_.states[node] != 0; }
    double density(Id node) const { return space_.densities[node]; }

    // True once no node is left to be reached.
    bool is_closed() const { return expanded_ == reached_; }

    double background() const { return background_; }  // a density
    double total_excess() const { return total_excess_; }

    // True once the excess is lost in rounding.
    bool is_exhausted() const { return total_excess_ <= noise_; }

    // Steps along edges.
    std::size_t work() const { return work_; }

  private:
    enum State : std::uint8_t { reached = 1, expanded = 2 };

    void survey();
    void select();
    void push(Visit& visit);
    void push_exactly(const Visit& visit, double amount);
    void expand(Id node);

    const Query& query_;
    Workspace& space_;
    bool accelerates_;
    double relaxation_ = 1;
    double volume_;
    std::size_t reached_ = 0, expanded_ = 0, explored_ = 0;
    std::size_t work_ = 0, exploring_work_ = 0, total_degree_ = 0;
    double background_ = 0, total_excess_ = 0, noise_ = 1e-300;
};

// Below this accuracy the 22 bits of a Neighbor's weight are too few.
inline constexpr double finest_rounded_accuracy = 2e-6;

}  // namespace assocmem::graph
