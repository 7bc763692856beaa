// What a recall asks for, and how its answer is ranked.
#pragma once

#include <algorithm>
#include <cmath>

#include "graph/view.hpp"

namespace assocmem::graph {

struct Scored {
    Id node;
    double value;
};

struct Query {
    const View& graph;
    double restart;
    double accuracy;               // of each activation in the answer, as a share of it
    std::size_t count;             // the nodes wanted
    std::vector<Scored> seeds;     // the cues that have a way out, with their shares of a restart
    std::vector<Id> excluded;      // sorted
    const std::vector<Id>* among;  // sorted; null for all nodes

    double mass_prior = 0;
    double unit_mass = 1;
    double largest_factor = 1;

    bool is_candidate(Id node) const {
        return (among == nullptr || std::ranges::binary_search(*among, node)) &&
               !std::ranges::binary_search(excluded, node);
    }

    // Turns a node's probability into its activation.
    double factor(Id node) const { return mass_prior == 0 ? 1 : factor_of(graph.mass(node)); }
    double factor_of(double mass) const {
        return std::clamp(std::pow(mass / unit_mass, mass_prior), 1e-270, 1e270);
    }
};

// Collects the most active candidates. Among equals the older node wins.
class Ranking {
  public:
    explicit Ranking(const Query& query) : query_(query) {}

    // No activation below this can be among the best.
    double bar() const { return bar_; }

    void offer(Id node, double activation) {
        if (activation < bar_ || !(activation > 0) || !query_.is_candidate(node)) return;
        if (activation == bar_ && query_.graph.is_older(last_, node)) return;
        best_.push_back({node, activation});
        if (best_.size() / 2 > query_.count + 16) trim();
    }

    // Most active first.
    std::vector<Scored> finish() {
        trim();
        std::ranges::sort(best_, [&](const Scored& a, const Scored& b) { return beats(a, b); });
        return std::move(best_);
    }

  private:
    bool beats(const Scored& a, const Scored& b) const {
        if (a.value != b.value) return a.value > b.value;
        return query_.graph.is_older(a.node, b.node);
    }

    void trim() {
        if (best_.size() <= query_.count) return;
        const auto last = best_.begin() + static_cast<std::ptrdiff_t>(query_.count - 1);
        std::ranges::nth_element(best_, last, [&](auto& a, auto& b) { return beats(a, b); });
        bar_ = last->value;
        last_ = last->node;
        best_.resize(query_.count);
    }

    const Query& query_;
    double bar_ = 0;
    Id last_ = none;  // the node that set the bar
    std::vector<Scored> best_;
};

}  // namespace assocmem::graph
