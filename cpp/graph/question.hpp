// What a recall asks for, and how its answer is ranked.
#pragma once

#include <cmath>

#include "graph/options.hpp"
#include "graph/store.hpp"

namespace assocmem::graph {

struct Scored {
    Id node;
    double value;
};

struct Question {
    const Store& store;
    RecallOptions options;
    double heaviest;
    std::vector<Scored> cues;  // distinct, by id, with what each gets of a restart
    std::size_t count;         // the nodes wanted: this many of the most active,
    Id target;                 // or this one alone

    bool is_candidate(Id node) const {
        if (target != none) return node == target;
        return !std::ranges::binary_search(cues, node, {}, &Scored::node);
    }

    // Turns a node's probability into its activation.
    double factor(Id node) const {
        return options.mass_prior == 0 ? 1 : std::pow(store.nodes[node].mass, options.mass_prior);
    }
    double largest_factor() const { return std::max(1.0, std::pow(heaviest, options.mass_prior)); }
};

// Collects the most active candidates. Among equals the older node wins.
class Ranking {
  public:
    explicit Ranking(const Question& question)
        : question_(question), largest_factor_(question.largest_factor()) {}

    void offer(Id node, double probability) {
        if (probability * largest_factor_ < bar_ || probability <= 0) return;
        const double activation = probability * question_.factor(node);
        if (activation < bar_ || !question_.is_candidate(node)) return;
        best_.push_back({node, activation});
        if (best_.size() / 2 > question_.count + 16) trim();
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
        return question_.store.nodes.is_older(a.node, b.node);
    }

    void trim() {
        if (best_.size() <= question_.count) return;
        const auto last = best_.begin() + static_cast<std::ptrdiff_t>(question_.count - 1);
        std::ranges::nth_element(best_, last, [&](auto& a, auto& b) { return beats(a, b); });
        bar_ = last->value;
        best_.resize(question_.count);
    }

    const Question& question_;
    double largest_factor_;
    double bar_ = 0;
    std::vector<Scored> best_;
};

}  // namespace assocmem::graph
