#include "graph/pagerank/push.hpp"

#include <array>

namespace assocmem::graph {

Push::Push(const Query& query, Workspace& workspace, bool accelerates)
    : query_(query),
      space_(workspace),
      accelerates_(accelerates),
      volume_(query.graph.by_strength().volume()) {
    const std::size_t nodes = query.graph.id_bound();
    space_.residuals.resize(nodes);
    space_.densities.resize(nodes);
    space_.states.resize(nodes);
    space_.reached.resize(nodes + 1);
    space_.visits.clear();
    space_.visits.reserve(query.seeds.size());
    for (const auto [node, share] : query.seeds) {
        space_.reached[reached_++] = node;
        space_.states[node] = reached;
        space_.residuals[node] = share;
    }
    // The best factor of successive over-relaxation, for the slowest walk that a graph can have.
    const double onward = 1 - query.restart;
    if (accelerates) relaxation_ = 1 + 0.7 * (2 / (1 + std::sqrt(1 - onward * onward)) - 1);
    survey();
}

Push::~Push() {
    for (const Id node : std::span(space_.reached).first(reached_)) {
        space_.residuals[node] = space_.densities[node] = 0;
        space_.states[node] = 0;
    }
}

void Push::run_round() {
    select();
    const View& graph = query_.graph;
    const std::span<const Id> selected = space_.selected;
    for (std::size_t index = 0; index < selected.size(); ++index) {
        poll_at(index);
        if (index + 12 < selected.size()) {
            prefetch(&graph.row(space_.visits[selected[index + 12]].node));
            const auto row = graph.neighbors(space_.visits[selected[index + 6]].node);
            for (std::size_t entry = 0; entry < 32; entry += 8) prefetch(row.data() + entry);
        }
        push(space_.visits[selected[index]]);
    }
    survey();
    poll_interrupt();
}

void Push::explore() {
    for (const std::size_t limit = 2 * exploring_work_ + work_;
         explored_ < reached_ && exploring_work_ < limit; ++explored_) {
        poll_at(explored_);
        const Id node = space_.reached[explored_];
        if ((space_.states[node] & expanded) != 0) continue;
        expand(node);
        exploring_work_ += query_.graph.degree(node);
    }
    survey();
}

void Push::survey() {
    Buffer<Visit>& visits = space_.visits;
    const std::size_t known = visits.size();
    visits.resize(reached_);
    for (std::size_t index = known; index < reached_; ++index) {
        const Id node = space_.reached[index];
        const Adjacency::Row& row = query_.graph.row(node);
        visits[index] = {node, row.size, row.strength, 0, 0};
        total_degree_ += row.size;
    }
    double total = 0;
    for (Visit& visit : visits) total += visit.excess = space_.residuals[visit.node];
    const double background = background_ = accelerates_ ? total / volume_ : 0;
    double total_excess = 0;
    for (Visit& visit : visits) {
        space_.densities[visit.node] = visit.excess / visit.strength;
        visit.excess -= background * visit.strength;
        total_excess += std::abs(visit.excess);
    }
    total_excess_ = total_excess;
    if (accelerates_) noise_ = std::max(noise_, 1e-12 * std::abs(total) * (background != 0));
}

// Takes the nodes with at least about the mean excess for each edge, or the best of them if that
// would be too much work.
void Push::select() {
    constexpr double theta = 0.5, growth = 3;
    const std::span<const Visit> visits = space_.visits;
    const auto budget = static_cast<std::size_t>(growth * work_) + 1000;
    double least = theta * total_excess_ / static_cast<double>(total_degree_);
    if (budget < total_degree_) {
        // Quarters of octaves above the mean.
        std::array<std::size_t, 96> degrees{};
        const auto bin_of = [](double value) { return std::bit_cast<std::int64_t>(value) >> 50; };
        const std::int64_t first = bin_of(least);
        for (const Visit& visit : visits) {
            const std::int64_t bin = bin_of(std::abs(visit.excess) / visit.degree) - first;
            degrees[std::clamp<std::int64_t>(bin, 0, degrees.size() - 1)] += visit.degree;
        }
        std::int64_t bin = degrees.size() - 1;
        for (std::size_t sum = degrees[bin]; bin > 0 && sum < budget;) sum += degrees[--bin];
        if (bin > 0) least = std::bit_cast<double>((first + bin) << 50) * (1 - 1e-15);
    }
    Buffer<Id>& selected = space_.selected;
    selected.resize(visits.size() + 1);
    std::size_t count = 0;
    for (Id position = 0; position < visits.size(); ++position) {
        selected[count] = position;
        count += std::abs(visits[position].excess) >= least * visits[position].degree;
    }
    selected.resize(count);
}

inline void Push::push(Visit& visit) {
    double* const residuals = space_.residuals.data();
    // Little comes back from a first push, so over-relaxing that would only have to be undone.
    const double excess = residuals[visit.node] - background_ * visit.strength;
    const double amount = visit.pushed == 0 ? excess : relaxation_ * excess;
    residuals[visit.node] -= amount;
    visit.pushed += amount;
    work_ += visit.degree;
    if ((space_.states[visit.node] & expanded) == 0) expand(visit.node);
    if (query_.accuracy < finest_rounded_accuracy) return push_exactly(visit, amount);
    const double per_weight = (1 - query_.restart) * amount / visit.strength;
    for (const Neighbor neighbor : query_.graph.neighbors(visit.node)) {
        residuals[neighbor.node] += per_weight * neighbor.weight();
    }
}

void Push::push_exactly(const Visit& visit, double amount) {
    std::vector<Scored> steps;
    double strength = 0;
    for (const Neighbor neighbor : query_.graph.neighbors(visit.node)) {
        if (neighbor.bits == 0) continue;
        steps.push_back({neighbor.node, query_.graph.weight(visit.node, neighbor.node)});
        strength += steps.back().value;
    }
    for (const auto [node, weight] : steps) {
        space_.residuals[node] += (1 - query_.restart) * amount * (weight / strength);
    }
}

inline void Push::expand(Id node) {
    std::uint8_t* const states = space_.states.data();
    Id* const found = space_.reached.data();
    std::size_t count = reached_;
    for (const Neighbor neighbor : query_.graph.neighbors(node)) {
        const std::uint8_t state = states[neighbor.node], is_open = neighbor.bits != 0;
        found[count] = neighbor.node;
        count += is_open & ~state;
        states[neighbor.node] = state | is_open;
    }
    reached_ = count;
    states[node] |= expanded;
    ++expanded_;
}

}  // namespace assocmem::graph
