#include "graph/transitions.hpp"

#include <numeric>

namespace assocmem::graph {

Transitions::Transitions(const Store& store) : rows_(store.nodes.id_bound(), none) {
    struct Tally {
        double strength = 0;
        Id count = 0;  // and later the next free place in the node's row
        Id row = none;
    };
    std::vector<Tally> tallies(store.nodes.id_bound());
    store.for_each_edge([&](Id id, const Edge& edge) {
        const double weight = store.weight(id);
        if (weight <= 0) return;
        for (const Id end : {edge.u, Id{edge.v}}) {
            tallies[end].strength += weight;
            ++tallies[end].count;
        }
    });

    // Rows of one length in a run keep the sweep's branches predictable, and hubs side by side
    // keep its reads in the cache.
    constexpr Id longest = 1024;
    const auto bucket = [&](Id node) { return longest - std::min(tallies[node].count, longest); };
    const std::vector<Id> ids = store.nodes.oldest_first();
    std::vector<Id> next_row(longest + 2);
    for (const Id node : ids) ++next_row[bucket(node) + 1];
    std::partial_sum(next_row.begin(), next_row.end(), next_row.begin());
    nodes_.resize(next_row[longest]);
    for (const Id node : ids) {
        if (tallies[node].count > 0) nodes_[next_row[bucket(node)]++] = node;
    }
    starts_.assign(nodes_.size() + 1, 0);
    for (Id row = 0; row < nodes_.size(); ++row) {
        Tally& tally = tallies[nodes_[row]];
        starts_[row + 1] = starts_[row] + tally.count;
        tally = {1 / tally.strength, starts_[row], row};
        rows_[nodes_[row]] = row;
    }

    arrivals_.resize(starts_.back());
    store.for_each_edge([&](Id id, const Edge& edge) {
        const double weight = store.weight(id);
        if (weight <= 0) return;
        Tally &u = tallies[edge.u], &v = tallies[edge.v];
        arrivals_[u.count++] = {v.row, static_cast<float>(weight * v.strength)};
        arrivals_[v.count++] = {u.row, static_cast<float>(weight * u.strength)};
    });
}

inline double Transitions::inflow(Id row, const double* probabilities) const {
    const Arrival *next = arrivals_.data() + starts_[row],
                  *end = arrivals_.data() + starts_[row + 1];
    const auto term = [&](int ahead) {
        return probabilities[next[ahead].from] * next[ahead].chance;
    };
    double sum = 0;
    for (; end - next >= 4; next += 4) sum += (term(0) + term(1)) + (term(2) + term(3));
    for (; next < end; ++next) sum += term(0);
    return sum;
}

// Successive over-relaxation. It converges because the system is a scaled form of a symmetric,
// positive definite one.
std::vector<Scored> Transitions::solve(const Question& question,
                                       std::span<const Scored> seeds) const {
    const double restart = question.options.restart, onward = 1 - restart;
    const double relaxation = 2 / (1 + std::sqrt(1 - onward * onward));
    // A sweep leaves about relaxation - 1 of the error, so its change tells how much remains.
    const double accuracy = std::clamp(200 * question.options.tolerance, 1e-9, 0.02);
    const double allowed_change = accuracy * std::min(1.0, (2 - relaxation) / (relaxation - 1));

    std::vector<Scored> sources;  // by row, with an end mark
    for (const Scored& seed : seeds) sources.push_back({rows_[seed.node], restart * seed.value});
    std::ranges::sort(sources, {}, &Scored::node);
    sources.push_back({none, 0});

    Buffer<double> probabilities(nodes_.size(), 0), before(nodes_.size());
    for (std::size_t reached = 0;;) {
        const std::size_t reached_before = reached;
        const Scored* source = sources.data();
        double total_change = 0;
        reached = 0;
        for (Id row = 0; row < nodes_.size(); ++row) {
            if (row % 1024 == 0) poll_interrupt();
            double wanted = onward * inflow(row, probabilities.data());
            if (source->node == row) wanted += source++->value;
            const double change = relaxation * (wanted - probabilities[row]);
            before[row] = probabilities[row];
            probabilities[row] += change;
            total_change += std::abs(change);
            reached += probabilities[row] != 0;
        }
        if (total_change > 2 * allowed_change) continue;

        Ranking ranking(question);
        for (Id row = 0; row < nodes_.size(); ++row) ranking.offer(nodes_[row], probabilities[row]);
        std::vector<Scored> best = ranking.finish();
        const auto is_steady = [&](const Scored& scored) {
            const double now = probabilities[rows_[scored.node]];
            return std::abs(now - before[rows_[scored.node]]) <= allowed_change * now + 1e-300;
        };
        const bool is_complete = best.size() == question.count || reached == reached_before;
        if (is_complete && std::ranges::all_of(best, is_steady)) return best;
    }
}

}  // namespace assocmem::graph
