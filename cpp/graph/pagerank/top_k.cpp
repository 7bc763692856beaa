#include "graph/pagerank/top_k.hpp"

#include <optional>

#include "graph/pagerank/error_bound.hpp"

namespace assocmem::graph {
namespace {

// While the work is as little as this, more digits cost next to nothing.
constexpr std::size_t trifling_work = 2000;
constexpr double trifling_accuracy = 1e-3;

constexpr std::size_t probe_count = 8;

// A node that is in the answer, or may be.
struct Contender {
    Id node;
    double factor;
    double probability;
    double bound = 0;     // of its error
    double estimate = 0;  // of its error, if the residuals have mixed
};

// The excess density that a node's neighbours hold, in the mean that the walk would take.
struct Pull {
    double mean;
    double standard_error;
};

// Judges the pushes after each round. A probability is what has been pushed, what lies at the node,
// what will come in one more step, and the background for all later steps.
//
// An ErrorBound proves most answers. It cannot prove a hub's without pushing the whole graph, as
// all the excess might be headed there. But if the neighbours of the strongest nodes hold as much
// as the background predicts, the residuals have mixed. A hub's error is then taken to be what it
// would be if the difference that is left stayed for ever.
class Judge {
  public:
    Judge(const Query& query, const Push& push)
        : query_(query), graph_(query.graph), push_(push), onward_(1 - query.restart) {}

    // The best nodes by the pushes and the background alone.
    std::vector<Scored> leaders() const {
        Ranking ranking(query_);
        for (const Visit& visit : push_.visits()) {
            const double probability = probability_of(visit);
            if (probability * query_.largest_factor < ranking.bar()) continue;
            ranking.offer(visit.node, probability * query_.factor(visit.node));
        }
        return ranking.finish();
    }

    // How many nodes the answer has, unless nodes that are not reached yet may add to that.
    std::optional<std::size_t> answer_size() const {
        const auto is_found = [&](Id node) { return push_.is_reached(node); };
        const auto excluded = [&](Id node) {
            return std::ranges::binary_search(query_.excluded, node);
        };
        std::size_t found = 0;
        bool is_all = push_.is_closed();
        if (query_.among == nullptr) {
            found = push_.visits().size() - std::ranges::count_if(query_.excluded, is_found);
        } else {
            for (const Id node : *query_.among) found += is_found(node) && !excluded(node);
            is_all = is_all || std::ranges::all_of(*query_.among, is_found);
        }
        if (found < query_.count && !is_all) return {};
        return std::min(found, query_.count);
    }

    // The `size` best nodes, if the residuals can no longer change them by more than the accuracy.
    std::optional<std::vector<Scored>> answer(std::size_t size) {
        const std::vector<Scored> first_guess = leaders();
        if (first_guess.size() < size) return {};
        const double first_bar = first_guess.back().value;
        const ErrorBound bound(push_, graph_.by_strength());
        if (!find_contenders(bound, first_bar)) return {};

        const double accuracy = push_.work() < trifling_work
                                    ? std::min(query_.accuracy, trifling_accuracy)
                                    : query_.accuracy;
        const auto allowed_error = [&](const Contender& contender, double bar) {
            const double level = bar / contender.factor, probability = contender.probability;
            return probability >= level ? accuracy * probability
                                        : (1 + accuracy) * level - probability;
        };
        Ranking ranking(query_);
        for (Contender& contender : contenders_) {
            const double strength = graph_.strength(contender.node);
            const Pull pull = pull_at(contender.node);
            contender.probability += query_.restart * onward_ * strength * pull.mean;
            contender.bound = onward_ * onward_ * bound.at(strength);
            contender.estimate =
                onward_ * onward_ * strength * std::max(std::abs(pull.mean), pull.standard_error);
            if (graph_.degree(contender.node) < 100) contender.estimate = HUGE_VAL;
            const double error = std::min(contender.bound, contender.estimate);
            if (error > 1.2 * allowed_error(contender, first_bar)) return {};
            if (push_.is_reached(contender.node) || pull.mean != -push_.background()) {
                ranking.offer(contender.node, contender.probability * contender.factor);
            }
        }
        std::vector<Scored> best = ranking.finish();
        if (best.size() < size || (1 + accuracy) * best.back().value < first_bar) return {};

        std::optional<double> bias;
        for (const Contender& contender : contenders_) {
            const double allowed = allowed_error(contender, best.back().value);
            if (contender.bound <= allowed) continue;
            if (contender.estimate > allowed) return {};
            if (!bias) bias = bias_at_probes();
            const bool have_mixed = *bias < 0.25 * std::abs(push_.background());
            if (!have_mixed || *bias / 2 * graph_.strength(contender.node) > allowed) return {};
        }
        return best;
    }

  private:
    double probability_of(const Visit& visit) const {
        return query_.restart * (visit.pushed + visit.excess) + push_.background() * visit.strength;
    }

    // Lists the candidates that may reach `bar`. False if they have so many edges that more
    // pushes are the cheaper way on.
    bool find_contenders(const ErrorBound& bound, double bar) {
        constexpr double allowance = 4;
        contenders_.clear();
        std::size_t work = 0;
        const std::size_t limit = static_cast<std::size_t>(allowance * push_.work()) + 1000;
        const auto consider = [&](Id node, double strength, double probability) {
            const double most = probability + onward_ * bound.at(strength);
            if (most * query_.largest_factor < bar) return;
            const double factor = query_.factor(node);
            if (most * factor < bar || !query_.is_candidate(node)) return;
            contenders_.push_back({node, factor, probability});
            work += graph_.degree(node);
        };
        const auto consider_unreached = [&](const std::vector<Id>& nodes) {
            for (const Id node : nodes) {
                if (work > limit) return;
                if (push_.is_reached(node)) continue;
                const double strength = graph_.strength(node);
                consider(node, strength, onward_ * push_.background() * strength);
            }
        };

        if (!push_.is_closed() && query_.among != nullptr) {
            consider_unreached(*query_.among);
        } else if (!push_.is_closed()) {
            for (const auto& [octave, bucket] : graph_.by_strength().buckets()) {
                const double strength = std::nextafter(octave_floor(octave + 1), 0);
                const double most = std::abs(push_.background()) * strength + bound.at(strength);
                if (most * query_.largest_factor >= bar) consider_unreached(bucket.nodes);
            }
        }
        for (const Visit& visit : push_.visits()) {
            if (work > limit) return false;
            consider(visit.node, visit.strength, probability_of(visit));
        }
        // The strongest are the likeliest to fail.
        std::ranges::sort(contenders_, std::greater{},
                          [&](const Contender& each) { return graph_.strength(each.node); });
        return work <= limit;
    }

    Pull pull_at(Id node) const {
        const double per_weight = 1 / graph_.strength(node), background = push_.background();
        // Scaled, so that the squares neither overflow nor vanish.
        const double scale = graph_.strength(node) / push_.total_excess();
        double sum = 0, squares = 0;
        for (const Neighbor neighbor : graph_.neighbors(node)) {
            const double chance = neighbor.weight() * per_weight;
            const double density = push_.density(neighbor.node);
            const double deviation = chance * (density - background) * scale;
            sum += chance * density;
            squares += deviation * deviation;
        }
        return {sum - background, std::sqrt(squares) / scale};
    }

    // How far the densities around the strongest nodes are from the background.
    double bias_at_probes() {
        if (probes_.empty()) {
            for (const auto& [octave, bucket] : graph_.by_strength().buckets()) {
                probes_.insert(probes_.end(), bucket.nodes.begin(), bucket.nodes.end());
                if (probes_.size() >= probe_count) break;
            }
            const auto end =
                probes_.begin() + std::min<std::ptrdiff_t>(probe_count, std::ssize(probes_));
            std::ranges::partial_sort(probes_, end, [&](Id a, Id b) {
                if (graph_.strength(a) == graph_.strength(b)) return graph_.is_older(a, b);
                return graph_.strength(a) > graph_.strength(b);
            });
            probes_.erase(end, probes_.end());
        }
        double sum = 0, strength = 0;
        for (const Id node : probes_) {
            sum += graph_.strength(node) * std::abs(pull_at(node).mean);
            strength += graph_.strength(node);
        }
        return sum / strength;
    }

    const Query& query_;
    const View& graph_;
    const Push& push_;
    double onward_;
    std::vector<Contender> contenders_;
    std::vector<Id> probes_;
};

// Returns nothing if the acceleration has used up the digits that the answer needs.
std::optional<std::vector<Scored>> search(const Query& query, Workspace& workspace,
                                          bool accelerates) {
    Push push(query, workspace, accelerates);
    Judge judge(query, push);
    for (std::size_t judged_at = 0;;) {
        push.run_round();
        if (push.is_exhausted()) {
            if (accelerates) return {};
            return judge.leaders();
        }
        // A long search is judged ever more rarely.
        if (8 * (push.work() - judged_at) < judged_at) continue;
        judged_at = push.work();
        const std::optional<std::size_t> size = judge.answer_size();
        if (!size) {
            push.explore();
        } else if (*size == 0) {
            return std::vector<Scored>();
        } else if (auto best = judge.answer(*size)) {
            return best;
        }
    }
}

}  // namespace

std::vector<Scored> top_k(const Query& query, Workspace& workspace) {
    if (query.count == 0 || query.seeds.empty()) return {};
    std::optional<std::vector<Scored>> best;
    if (query.accuracy >= finest_rounded_accuracy) best = search(query, workspace, true);
    if (!best) best = search(query, workspace, false);
    return best.value_or(std::vector<Scored>());
}

}  // namespace assocmem::graph
