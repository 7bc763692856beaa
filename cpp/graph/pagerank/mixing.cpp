#include "graph/pagerank/mixing.hpp"

namespace assocmem::graph {
namespace {

constexpr std::size_t probe_count = 7;
constexpr std::size_t probe_size = 2048;  // edges read at each
constexpr std::size_t sample_size = 32;   // edges read at a neighbour, each time that it is drawn

// With fewer edges than this, a node's own neighbours are too few to speak for its surroundings.
constexpr Id least_hub_degree = 100;

}  // namespace

Pull Mixing::pull_at(Id node) const {
    const double per_weight = 1 / graph_.strength(node), background = push_.background();
    const double per_density = background > 0 ? 1 / background : 0;
    double density = 0, squares = 0;
    for (const Neighbor neighbor : graph_.neighbors(node)) {
        const double chance = neighbor.weight() * per_weight, held = push_.density(neighbor.node);
        const double deviation = chance * (held * per_density - 1);
        density += chance * held;
        squares += deviation * deviation;
    }
    return {density - background, std::sqrt(squares) * background};
}

// Reads about `size` edges, evenly spaced, and adds `share` of their weighted mean to `sample`.
void Mixing::sample_row(Id node, Id skipped, std::size_t size, double share, Sample& sample) const {
    const std::span<const Neighbor> row = graph_.neighbors(node);
    const double per_weight = 1 / graph_.strength(node), per_density = 1 / push_.background();
    const std::size_t stride = std::max<std::size_t>(1, row.size() / size);
    double chances = 0, sum = 0, squares = 0;
    for (std::size_t index = stride / 2; index < row.size(); index += stride) {
        const double chance = row[index].weight() * per_weight;
        chances += chance;
        if (row[index].node == skipped) continue;
        const double term = chance * (push_.density(row[index].node) * per_density - 1);
        sum += term;
        squares += term * term;
    }
    if (chances == 0) return;
    sample.mean += share / chances * sum;
    sample.variance += share / chances * share / chances * squares;
}

// Draws neighbours by weight, systematically. Walks that lead back to `node` are left out.
Mixing::Sample Mixing::sample_second_step(Id node, std::size_t draws) const {
    const double spacing = graph_.strength(node) / static_cast<double>(draws);
    std::vector<std::pair<Neighbor, double>> drawn;
    double due = spacing / 2;
    for (const Neighbor neighbor : graph_.neighbors(node)) {
        due -= neighbor.weight();
        if (due >= 0) continue;
        const double times = std::ceil(-due / spacing);
        due += times * spacing;
        drawn.emplace_back(neighbor, times);
        prefetch_line(&graph_.row(neighbor.node));
    }
    Sample sample;
    for (std::size_t index = 0; index < drawn.size(); ++index) {
        if (index + 4 < drawn.size()) push_.prefetch_row(drawn[index + 4].first.node);
        const auto [neighbor, times] = drawn[index];
        const double share = times / static_cast<double>(draws);
        sample_row(neighbor.node, node, static_cast<std::size_t>(times) * sample_size, share,
                   sample);
        sample.return_chance += share * neighbor.weight() / graph_.strength(neighbor.node);
    }
    return sample;
}

// The median size of the excess around the strongest nodes, in units of the background.
double Mixing::bias() {
    if (bias_work_ == push_.work()) return bias_;
    if (probes_.empty()) {
        // Where very many nodes are about the strongest, finding them must wait for more work.
        if (graph_.by_strength().buckets().begin()->second.nodes.size() > push_.work())
            return HUGE_VAL;
        for (const auto& [octave, bucket] : graph_.by_strength().buckets()) {
            probes_.insert(probes_.end(), bucket.nodes.begin(), bucket.nodes.end());
            if (probes_.size() >= probe_count) break;
        }
        const auto end =
            probes_.begin() + std::min<std::ptrdiff_t>(probe_count, std::ssize(probes_));
        std::ranges::partial_sort(probes_, end,
                                  [&](Id a, Id b) { return graph_.is_stronger(a, b); });
        probes_.erase(end, probes_.end());
    }
    std::vector<double> biases;
    for (const Id node : probes_) {
        Sample sample;
        sample_row(node, none, probe_size, 1, sample);
        biases.push_back(std::isnan(sample.mean) ? HUGE_VAL : std::abs(sample.mean));
    }
    std::ranges::sort(biases);
    bias_work_ = push_.work();
    return bias_ = biases[biases.size() / 2];
}

std::optional<Forecast> Mixing::forecast(Id node, const Pull& pull, double allowed) {
    const double background = push_.background();
    if (!(background > 0 && bias() < 0.25 && bias() / 2 * background <= allowed)) return {};

    // The first step speaks for the rest only while pushes have not yet levelled the neighbours.
    const bool is_hub = graph_.degree(node) >= least_hub_degree;
    const double first_error = std::max(std::abs(pull.mean), pull.standard_error);
    if (is_hub && push_.is_local() && first_error <= allowed) return Forecast{0, first_error};

    // What goes to and fro between the node and its neighbours is a geometric series.
    const double restart = query_.restart, onward = 1 - restart;
    const double near = restart * (push_.density(node) - background + onward * pull.mean);
    for (std::size_t draws = 32;; draws *= 4) {
        const Sample sample = sample_second_step(node, draws);
        const double back = sample.return_chance, series = 1 / (1 - onward * onward * back);
        const double echo = (is_hub ? back / 3 : 1) * (1 - back) * std::abs(pull.mean);
        const auto error_at = [&](double standard_errors) {
            const double later =
                std::abs(sample.mean) + standard_errors * std::sqrt(sample.variance);
            return series * (later * background + echo);
        };
        if (error_at(1) <= allowed) return Forecast{series * back * near, error_at(1)};
        if (!(error_at(-2) <= allowed) || draws * 4 * sample_size > push_.work() / 4) return {};
    }
}

}  // namespace assocmem::graph
