// Forward push for personalised PageRank (Andersen, Chung and Lang, 2006).
#pragma once

#include <array>

#include "graph/pagerank/query.hpp"

namespace assocmem::graph {

// A node that the pushes have reached, or may have.
struct Visit {
    Id node;
    Id degree : 31;
    Id is_expanded : 1;  // it has been pushed, so its neighbours are reached
    double strength;
    double pushed;   // all the residual that it has passed on
    double density;  // its residual over its strength, at the last survey

    bool is_reached() const { return (density != 0) | (is_expanded != 0); }
};

// The arrays of one search. Those by node are all 0 between searches, so a search pays only for
// the nodes that it reaches.
struct Workspace {
    std::vector<double> residuals;         // by node
    std::vector<std::uint32_t> densities;  // by node: the leading half of a Visit's
    std::vector<Id> positions;             // by node, in `visits`
    Buffer<Visit> visits;                  // after a blank one, which stands for all other nodes
    Buffer<std::int16_t> priorities;       // by position
    Buffer<Id> found;                      // nodes that have a position and no visit yet
    Buffer<Id> selected, expanded;         // positions
    Buffer<Visit> spare;
    Buffer<std::int16_t> spare_priorities;
    AgeOrder age_order;
};

// The excess, and the strength that holds it, by the octave of its density.
struct ExcessHistogram {
    struct Bin {
        double excess;
        double strength;
    };
    std::array<Bin, octaves> bins;
    double highest;  // density
};

// At all times, PageRank = restart * pushed + the PageRank of the residuals.
//
// Residuals in proportion to the strengths are their own PageRank, as that is the walk's stationary
// distribution. So they need no pushing: the *background* is that part of the residuals, and only
// the excess over it, of either sign, is passed on.
//
// Nodes are taken in the order in which they were reached, and oldest first once that is much of
// the graph. So no result depends on their ids.
class Push {
  public:
    // Without `accelerates` there is no background and no over-relaxation. Nothing is then ever
    // subtracted, so even the least probabilities keep their digits.
    Push(const Query& query, Workspace& workspace, bool accelerates);
    ~Push();
    Push(const Push&) = delete;
    Push& operator=(const Push&) = delete;

    // Pushes the nodes with the most excess for each edge, at a few times the work done so far. If
    // it `explores`, also all that were never pushed.
    void run_round(bool explores);

    std::span<const Visit> visits() const { return std::span(space_.visits).subspan(1); }
    const Visit& visit_of(Id node) const { return space_.visits[space_.positions[node]]; }
    double density(Id node) const {
        return std::bit_cast<double>(std::uint64_t{space_.densities[node]} << 32);
    }
    void prefetch_row(Id node) const {
        const Neighbor* row = query_.graph.neighbors(node).data();
        for (std::size_t entry = 0; entry < 32; entry += 8) prefetch_line(row + entry);
    }

    // True while most of the graph has not been pushed.
    bool is_local() const { return !is_sweeping_ && 4 * expanded_ < reached_; }
    std::size_t reached() const { return reached_; }

    // True once no node is left to be reached.
    bool is_closed() const { return expanded_ == reached_; }

    double background() const { return background_; }  // a density
    double total_excess() const { return total_excess_; }
    const ExcessHistogram& histogram() const { return histogram_; }

    // True once the excess is lost in rounding.
    bool is_exhausted() const { return total_excess_ <= noise_; }

    // Steps along edges.
    std::size_t work() const { return work_; }

  private:
    void admit_found();
    void visit_all();
    void survey();
    int least_priority() const;
    void push_selected();
    void push_again(int least);
    void level_cues();
    void push(Id position, double relaxation);
    void push_exactly(Id node, double amount);

    const Query& query_;
    Workspace& space_;
    bool accelerates_;
    bool visits_all_ = false;
    bool is_sweeping_ = false;  // rounds push most of the graph
    double relaxation_ = 1;
    double volume_;
    bool has_own_volume_ = false;
    std::size_t found_ = 0, reached_ = 0, expanded_ = 0;
    std::size_t work_ = 0, total_degree_ = 0;
    double total_ = 0, background_ = 0, total_excess_ = 0, noise_ = 1e-300;
    ExcessHistogram histogram_;
};

// Below this accuracy the 22 bits of a Neighbor's weight are too few.
inline constexpr double finest_rounded_accuracy = 2e-6;

}  // namespace assocmem::graph
