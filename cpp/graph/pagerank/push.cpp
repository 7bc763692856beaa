#include "graph/pagerank/push.hpp"

#include <utility>

namespace assocmem::graph {
namespace {

// About 4 log2(excess / degree), from the bits of both.
int priority_of(double excess, double degree) {
    return static_cast<int>(
        (std::bit_cast<std::int64_t>(std::abs(excess)) - std::bit_cast<std::int64_t>(degree)) >>
        50);
}

constexpr std::int16_t unreached = -32000;

}  // namespace

Push::Push(const Query& query, Workspace& workspace, bool accelerates)
    : query_(query),
      space_(workspace),
      accelerates_(accelerates),
      volume_(query.graph.by_strength().volume()) {
    const std::size_t nodes = query.graph.id_bound();
    space_.residuals.resize(nodes);
    space_.densities.resize(nodes);
    space_.positions.resize(nodes);
    space_.found.resize(nodes + 1);
    // Capacity costs no memory until it is used.
    space_.visits.assign(1, {});
    if (space_.visits.capacity() <= nodes) space_.visits.reserve(nodes + nodes / 2 + 1);
    space_.expanded.clear();
    for (const auto [node, share] : query.seeds) {
        space_.found[found_++] = node;
        space_.positions[node] = static_cast<Id>(found_);
        space_.residuals[node] = share;
        total_ += share;
    }
    // Successive over-relaxation. Its best factor for the slowest walk that a graph can have is
    // too much for one that mixes quickly.
    const double onward = 1 - query.restart, best = 2 / (1 + std::sqrt(1 - onward * onward));
    if (accelerates) relaxation_ = 1 + std::max(0.5, 1 - query.restart / 0.3) * (best - 1);
    survey();
}

Push::~Push() {
    const auto clear = [&](Id node) {
        space_.residuals[node] = 0;
        space_.positions[node] = space_.densities[node] = 0;
    };
    for (const Visit& visit : visits()) clear(visit.node);
    for (const Id node : std::span(space_.found).first(found_)) clear(node);
}

void Push::run_round(bool explores) {
    const std::size_t nodes = query_.graph.num_nodes();
    if (!visits_all_ && 5 * reached_ > 2 * nodes) visit_all();
    is_sweeping_ = visits_all_ && 12 * work_ > total_degree_;

    // Other components count in the volume, and so skew the background, until all is reached.
    if (is_closed() && !std::exchange(has_own_volume_, true)) {
        volume_ = 0;
        for (const Visit& visit : visits()) volume_ += visit.is_expanded ? visit.strength : 0;
        survey();
    }
    explores = !is_closed() && (explores || total_excess_ < 0.02 * std::abs(total_));
    const int least = least_priority();
    Buffer<Id>& selected = space_.selected;
    selected.resize(space_.visits.size());
    std::size_t count = 0;
    for (Id position = 1; position < selected.size(); ++position) {
        const int priority = space_.priorities[position];
        selected[count] = position;
        count += (priority >= least) |
                 (explores && priority != unreached && !space_.visits[position].is_expanded);
    }
    selected.resize(count);
    push_selected();
    if (is_sweeping_) {
        level_cues();
    } else {
        push_again(least);
    }
    survey();
    poll_interrupt();
}

void Push::admit_found() {
    Buffer<Visit>& visits = space_.visits;
    const std::size_t known = visits.size();
    visits.resize(known + found_);
    for (std::size_t index = 0; index < found_; ++index) {
        if (index + 16 < found_) prefetch_line(&query_.graph.row(space_.found[index + 16]));
        const Id node = space_.found[index];
        const Adjacency::Row& row = query_.graph.row(node);
        visits[known + index] = {node, row.size, false, row.strength, 0, 0};
    }
    found_ = 0;
}

// From here on rows and residuals are read in order, and no push looks for new nodes.
void Push::visit_all() {
    const std::span<const Id> nodes = query_.graph.oldest_first(space_.age_order);
    Buffer<Visit>& all = space_.spare;
    Buffer<std::int16_t>& priorities = space_.spare_priorities;
    priorities.resize(nodes.size() + 1);
    all.clear();
    if (all.capacity() <= nodes.size()) all.reserve(space_.visits.capacity());
    all.resize(nodes.size() + 1);
    all[0] = {};
    Id count = 1;
    for (const Id node : nodes) {
        const Adjacency::Row& row = query_.graph.row(node);
        if (row.strength == 0) continue;
        all[count] = {node, row.size, false, row.strength, 0, 0};
        priorities[count] = unreached;
        space_.positions[node] = count++;
    }
    all.resize(count);
    for (Id position = 1; position < space_.visits.size(); ++position) {
        const Visit& visit = space_.visits[position];
        priorities[space_.positions[visit.node]] = space_.priorities[position];
        if (visit.is_expanded) all[space_.positions[visit.node]] = visit;
    }
    for (Id& position : space_.expanded) position = space_.positions[space_.visits[position].node];
    space_.visits.swap(all);
    space_.priorities.swap(priorities);
    visits_all_ = true;
}

void Push::survey() {
    admit_found();
    const double background = background_ = accelerates_ ? total_ / volume_ : 0;
    const std::span<Visit> visits = space_.visits;
    space_.priorities.resize(visits.size());
    std::int16_t* const priorities = space_.priorities.data();
    const double* const residuals = space_.residuals.data();
    std::uint32_t* const densities = space_.densities.data();
    histogram_.bins = {};
    double total = 0, total_excess = 0, highest = 0;
    std::size_t reached = 0, total_degree = 0;
    for (std::size_t position = 1; position < visits.size(); ++position) {
        Visit& visit = visits[position];
        const double residual = residuals[visit.node], strength = visit.strength;
        visit.density = residual / strength;
        densities[visit.node] = static_cast<std::uint32_t>(
            (std::bit_cast<std::uint64_t>(visit.density) + (1U << 31)) >> 32);
        if (!visit.is_reached()) {
            priorities[position] = unreached;
            continue;
        }
        const double density = std::abs(visit.density - background), excess = density * strength;
        priorities[position] = static_cast<std::int16_t>(priority_of(excess, visit.degree));
        ExcessHistogram::Bin& bin = histogram_.bins[octave_of(density)];
        bin.excess += excess;
        bin.strength += strength;
        highest = std::max(highest, density);
        total += residual;
        total_excess += excess;
        total_degree += visit.degree;
        ++reached;
    }
    histogram_.highest = highest;
    total_ = total;
    total_excess_ = total_excess;
    total_degree_ = total_degree;
    reached_ = reached;
    // Subtracting the background has cost the probabilities their digits below this.
    if (accelerates_) noise_ = std::max(noise_, 1e-12 * std::abs(total));
}

// About that of the mean excess for each edge, or more if that would be too much work.
int Push::least_priority() const {
    const int least = priority_of((is_sweeping_ ? 0.25 : 0.5) * total_excess_,
                                  static_cast<double>(total_degree_));
    const std::size_t budget = 5 * work_ / 2 + 1000;
    if (budget >= total_degree_ || is_sweeping_) return least;
    constexpr int last = 95;
    std::array<std::size_t, last + 1> degrees{};
    const std::size_t stride = 1 + space_.visits.size() / 4096;
    for (std::size_t position = 1; position < space_.visits.size(); position += stride) {
        degrees[std::clamp(space_.priorities[position] - least, 0, last)] +=
            stride * space_.visits[position].degree;
    }
    int bin = last;
    for (std::size_t sum = degrees[bin]; bin > 0 && sum < budget;) sum += degrees[--bin];
    return least + bin;
}

[[gnu::always_inline]] inline void Push::push(Id position, double relaxation) {
    const Visit visit = space_.visits[position];
    double* const residuals = space_.residuals.data();
    // Little comes back from a first push near the cues, so over-relaxing would have to be undone.
    const double excess = residuals[visit.node] - background_ * visit.strength;
    const bool is_first = !visit.is_expanded;
    const double amount = is_first && !is_sweeping_ ? excess : relaxation * excess;
    residuals[visit.node] -= amount;
    space_.visits[position].pushed += amount;
    space_.visits[position].is_expanded = true;
    total_ -= query_.restart * amount;
    work_ += visit.degree;
    expanded_ += is_first;

    const std::span<const Neighbor> neighbors = query_.graph.neighbors(visit.node);
    if (is_first && !is_sweeping_) space_.expanded.push_back(position);
    if (is_first && !visits_all_) {
        Id* const positions = space_.positions.data();
        Id* const found = space_.found.data();
        const auto known = static_cast<Id>(space_.visits.size());
        auto count = static_cast<Id>(found_);
        for (const Neighbor neighbor : neighbors) {
            const Id before = positions[neighbor.node];
            const Id is_new = (before == 0) & (neighbor.bits != 0);
            positions[neighbor.node] = before + (-is_new & (known + count));
            found[count] = neighbor.node;
            count += is_new;
        }
        found_ = count;
    }
    if (query_.accuracy < finest_rounded_accuracy) return push_exactly(visit.node, amount);
    const double per_weight = (1 - query_.restart) * amount / visit.strength;
    const auto pass_on = [&](Neighbor neighbor) {
        residuals[neighbor.node] += per_weight * neighbor.weight();
    };
    const Neighbor *next = neighbors.data(), *const end = next + neighbors.size();
    // A sweep reads the rows in order, so what follows this one is wanted next.
    for (; is_sweeping_ && end - next >= 8; next += 8) {
        prefetch_line(next + 256);
        for (int ahead = 0; ahead < 8; ++ahead) pass_on(next[ahead]);
    }
    for (; next < end; ++next) pass_on(*next);
}

void Push::push_selected() {
    const View& graph = query_.graph;
    const std::span<const Id> selected = space_.selected;
    for (std::size_t index = 0; index < selected.size(); ++index) {
        poll_at(index);
        if (index + 16 < selected.size()) {
            prefetch_line(&graph.row(space_.visits[selected[index + 16]].node));
            prefetch_row(space_.visits[selected[index + 8]].node);
        }
        push(selected[index], relaxation_);
    }
}

// The few nodes that were pushed get much of it back, and would spoil the error bound.
void Push::push_again(int least) {
    for (int pass = 0; pass < 3; ++pass) {
        const std::size_t before = work_;
        for (const Id position : space_.expanded) {
            const Visit& visit = space_.visits[position];
            const double excess = space_.residuals[visit.node] - background_ * visit.strength;
            if (priority_of(excess, visit.degree) > least) push(position, relaxation_);
        }
        if (work_ == before) return;
    }
}

// What over-relaxation leaves at a weak cue would spoil the error bound of all nodes as weak.
void Push::level_cues() {
    for (const Scored& seed : query_.seeds) {
        const std::size_t degree = query_.graph.degree(seed.node);
        const bool is_cheap = degree * query_.seeds.size() < work_ / 4096;
        if (is_cheap) push(space_.positions[seed.node], 1);
    }
}

void Push::push_exactly(Id node, double amount) {
    std::vector<Scored> steps;
    double strength = 0;
    for (const Neighbor neighbor : query_.graph.neighbors(node)) {
        if (neighbor.bits == 0) continue;
        steps.push_back({neighbor.node, query_.graph.weight(node, neighbor.node)});
        strength += steps.back().value;
    }
    for (const auto [other, weight] : steps) {
        space_.residuals[other] += (1 - query_.restart) * amount * (weight / strength);
    }
}

}  // namespace assocmem::graph
