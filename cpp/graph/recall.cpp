#include "graph/recall.hpp"

#include <limits>

#include "graph/local_push.hpp"
#include "graph/sweeps.hpp"

namespace assocmem::graph {
namespace {

// Distinct nodes in the order given, with shares that add up to 1.
std::vector<Scored> shares_of(const Cues& cues, const Nodes& nodes) {
    if (cues.nodes.size() != cues.strengths.size()) {
        throw std::invalid_argument("each cue needs one strength");
    }
    std::vector<Scored> shares;
    std::unordered_map<Id, std::size_t> positions;
    double total = 0;
    for (std::size_t index = 0; index < cues.nodes.size(); ++index) {
        const double strength = cues.strengths[index];
        if (!(strength >= 0 && strength <= max_input)) {
            refuse("the strength of cue " + cues.nodes[index].quoted(), "from 0 to 1e200",
                   strength);
        }
        const Id node = nodes.at(cues.nodes[index]);
        const auto [found, is_new] = positions.emplace(node, shares.size());
        if (is_new) shares.push_back({node, 0});
        shares[found->second].value += strength;
        total += strength;
    }
    if (total == 0) throw std::invalid_argument("cues must hold a node with a strength above 0");
    for (Scored& share : shares) share.value /= total;
    return shares;
}

// A push costs many times more an edge than a sweep, and beyond a hub lies much of the graph. But
// sweeps use single-precision chances, which a very fine tolerance rules out.
PushLimits push_limits(const Store& store, const RecallOptions& options) {
    if (options.tolerance < 1e-9) return {std::numeric_limits<std::size_t>::max() / 2, max_count};
    return {.work = 20'000 + store.num_edges() / 8, .degree = 500 + store.num_edges() / 512};
}

}  // namespace

std::vector<Scored> spread_activation(Model& model, std::optional<Transitions>& transitions,
                                      const Cues& cues, std::size_t count, Id target,
                                      const RecallOptions& options) {
    options.check();
    const Store& store = model.store;
    const std::vector<Scored> shares = shares_of(cues, store.nodes);
    Question question{store, options, model.heaviest, shares, count, target};
    std::ranges::sort(question.cues, {}, &Scored::node);
    if (std::abs(options.mass_prior) * std::log(model.heaviest) > 600) {
        refuse("mass_prior", "near enough to 0 for mass ** mass_prior to be a float",
               options.mass_prior);
    }
    if (count == 0) return {};

    // Edges are undirected, so only a cue can be a node with no way out. What returns from those
    // is a second restart, and scales every probability alike.
    const Adjacency& adjacency = model.adjacency();
    std::vector<Scored> seeds;
    std::vector<Id> edges;
    double stranded = 0, stranded_target = 0;
    for (const Scored& share : shares) {
        adjacency.edges_at(store, share.node, edges);
        if (options.restart < 1 &&
            std::ranges::any_of(edges, [&](Id id) { return is_passable(store.weight(id)); })) {
            if (share.value > 0) seeds.push_back(share);
        } else {
            stranded += share.value;
            if (share.node == target) stranded_target = share.value;
        }
    }
    const double scale = 1 / (1 - (1 - options.restart) * stranded);
    if (stranded_target > 0) {
        return {{target, options.restart * scale * stranded_target * question.factor(target)}};
    }

    auto best = push_locally(question, seeds, adjacency, push_limits(store, options));
    if (!best) {
        if (!transitions) transitions.emplace(store);
        best = sweep_components(question, seeds, *transitions);
    }
    for (Scored& scored : *best) scored.value *= scale;
    return std::move(*best);
}

}  // namespace assocmem::graph
