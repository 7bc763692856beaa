#include "graph/pagerank/recall.hpp"

#include <limits>

#include "graph/pagerank/top_k.hpp"
#include "runtime/parallel.hpp"

namespace assocmem::graph {

Recaller::Recaller(Model& model, WorkspacePool& workspaces, const RecallOptions& options)
    : model_(model), graph_(model.view()), options_(options), workspaces_(workspaces) {
    options.check();
    if (std::abs(options.mass_prior) * std::log(model.heaviest / model.store.growth) > 600) {
        refuse("mass_prior", "near enough to 0 for mass ** mass_prior to be a float",
               options.mass_prior);
    }
    if (options.among == nullptr) return;
    std::vector<Id>& among = among_.emplace();
    for (std::size_t index = 0; index < options.among->size(); ++index) {
        poll_at(index);
        const Id node = graph_.find((*options.among)[index]);
        if (node != none && graph_.strength(node) > 0) among.push_back(node);
    }
    std::ranges::sort(among);
    among.erase(std::unique(among.begin(), among.end()), among.end());
}

std::vector<NodeValues> Recaller::top(std::span<const Cues> queries, std::size_t count) {
    std::vector<std::vector<Scored>> shares;
    shares.reserve(queries.size());
    for (const Cues& cues : queries) shares.push_back(shares_of(cues));
    std::vector<NodeValues> answers(queries.size());
    parallel_for(queries.size(), 1, [&](std::size_t index, std::size_t /*end*/) {
        for (const auto [node, value] : search(shares[index], std::min(count, max_count), false)) {
            answers[index].nodes.push_back(graph_.label(node));
            answers[index].values.push_back(value);
        }
    });
    return answers;
}

double Recaller::activation(const Cues& cues, Id target) {
    among_.emplace(1, target);
    const std::vector<Scored> found = search(shares_of(cues), 1, true);
    return found.empty() ? 0 : found[0].value;
}

std::vector<Scored> Recaller::shares_of(const Cues& cues) const {
    if (cues.nodes.size() != cues.strengths.size()) {
        throw std::invalid_argument("each cue needs one strength");
    }
    const Nodes& nodes = model_.store.nodes;
    std::vector<Scored> shares;
    std::unordered_map<Id, std::size_t> positions;
    double total = 0;
    for (std::size_t index = 0; index < cues.nodes.size(); ++index) {
        const Label cue = cues.nodes[index];
        const double strength = cues.strengths[index];
        if (!(strength >= 0 && strength <= max_input)) {
            refuse("cues[" + cue.quoted() + "]", "from 0 to 1e200", strength);
        }
        if (strength == 0) continue;
        const Id node = options_.skips_missing ? nodes.find(cue) : nodes.at(cue);
        if (node == none) continue;
        const auto [found, is_new] = positions.emplace(node, shares.size());
        if (is_new) shares.push_back({node, 0});
        shares[found->second].value += strength;
        total += strength;
    }
    if (total == 0 && !options_.skips_missing) {
        throw std::invalid_argument("cues must hold a node with a strength above 0");
    }
    for (Scored& share : shares) share.value /= total;
    return shares;
}

std::vector<Scored> Recaller::search(std::span<const Scored> shares, std::size_t count,
                                     bool includes_cues) {
    if (shares.empty()) return {};
    const double restart = options_.restart, prior = options_.mass_prior;
    const double accuracy = std::clamp(400 * options_.tolerance, 1e-13, 0.04);
    Query query{graph_, restart, accuracy, count, {}, {}, among_ ? &*among_ : nullptr, prior};

    // Masses that decay may be beyond a float's range, so they are taken relative to a cue's.
    const bool decays = model_.options.half_life.has_value();
    if (decays) query.unit_mass = graph_.mass(shares[0].node);
    query.largest_factor = query.factor_of(prior > 0 ? model_.heaviest : decays ? 0 : 1);
    const double log_unit = std::log(query.unit_mass) - std::log(model_.store.growth);
    double scale = std::exp(std::clamp(prior * log_unit, -600.0, 600.0));

    // Edges are undirected, so only a cue can be a node with no way out. What returns from those
    // is a second restart, and scales every probability alike.
    double stranded = 0;
    std::vector<Scored> best;
    for (const Scored& share : shares) {
        if (!includes_cues) query.excluded.push_back(share.node);
        if (restart < 1 && graph_.strength(share.node) > 0) {
            query.seeds.push_back(share);
            continue;
        }
        stranded += share.value;
        if (includes_cues && query.is_candidate(share.node)) {
            best.push_back({share.node, restart * share.value * query.factor(share.node)});
        }
    }
    scale /= 1 - (1 - restart) * stranded;
    std::ranges::sort(query.excluded);

    const bool is_isolated = includes_cues && graph_.strength(query.among->front()) == 0;
    if (best.empty() && !is_isolated) {
        std::unique_lock lock(pool_mutex_);
        if (workspaces_.empty()) workspaces_.push_back(std::make_unique<Workspace>());
        std::unique_ptr<Workspace> workspace = std::move(workspaces_.back());
        workspaces_.pop_back();
        lock.unlock();
        best = top_k(query, *workspace);
        lock.lock();
        workspaces_.push_back(std::move(workspace));
    }
    for (Scored& scored : best) {
        scored.value = std::min(scored.value * scale, std::numeric_limits<double>::max());
    }
    return best;
}

}  // namespace assocmem::graph
