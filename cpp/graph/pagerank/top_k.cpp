#include "graph/pagerank/top_k.hpp"

#include <optional>

#include "graph/pagerank/error_bound.hpp"
#include "graph/pagerank/mixing.hpp"

namespace assocmem::graph {
namespace {

// While the work is as little as this, more digits cost next to nothing.
constexpr std::size_t trifling_work = 2000;
constexpr double trifling_accuracy = 1e-3;

// More contenders than this, beyond those wanted, are a crowd of near ties such as a hub's leaves.
constexpr std::size_t crowd_size = 256;
constexpr std::size_t forecast_work = 512;  // about as long as so many steps of a push

// A node that is in the answer, or may be.
struct Contender {
    Id node;
    double factor;
    double probability;
    double error;
};

// Judges the pushes after each round. A node's probability is what it has pushed, what lies at it,
// what will come in one more step, and the background for all later steps.
class Judge {
  public:
    Judge(const Query& query, const Push& push)
        : query_(query),
          graph_(query.graph),
          push_(push),
          mixing_(query, push),
          onward_(1 - query.restart) {}

    // The best nodes by the pushes and the background alone.
    std::vector<Scored> leaders() const {
        Ranking ranking(query_);
        const double per_factor = 0.999 / query_.largest_factor;
        for (const Visit& visit : push_.visits()) {
            const double probability = probability_of(visit, visit.strength);
            if (probability < ranking.bar() * per_factor || !visit.is_reached()) continue;
            ranking.offer(visit.node, probability * query_.factor(visit.node));
        }
        return ranking.finish();
    }

    // How many nodes the answer has, unless nodes that are not reached yet may add to that.
    std::optional<std::size_t> answer_size() const {
        const auto is_reached = [&](Id node) { return push_.visit_of(node).is_reached(); };
        std::size_t found = 0;
        bool is_all = push_.is_closed();
        if (query_.among == nullptr) {
            found = push_.reached() - std::ranges::count_if(query_.excluded, is_reached);
        } else {
            for (const Id node : *query_.among) {
                found += is_reached(node) && !std::ranges::binary_search(query_.excluded, node);
            }
            is_all = is_all || std::ranges::all_of(*query_.among, is_reached);
        }
        if (found < query_.count && !is_all) return {};
        return std::min(found, query_.count);
    }

    // The `size` best nodes, if the residuals can no longer change them by more than the accuracy.
    std::optional<std::vector<Scored>> answer(std::size_t size) {
        accuracy_ = query_.accuracy;
        if (push_.work() + 100 * ++attempts_ < trifling_work)
            accuracy_ = std::min(accuracy_, trifling_accuracy);
        const ErrorBound bound(push_, graph_.by_strength());
        // What failed last time is the likeliest to fail again, and is quick to try.
        if (obstacle_ != none) {
            Contender obstacle = contender_of(obstacle_);
            if (!refine(obstacle, bound, 1.2)) return {};
        }

        const std::vector<Scored> first_guess = leaders();
        if (first_guess.size() < size) return {};
        bar_ = first_guess.back().value;
        std::vector<Contender> contenders;
        if (!find_contenders(bound, first_guess, contenders)) return {};
        Ranking ranking(query_);
        for (Contender& contender : contenders) {
            if (!refine(contender, bound, 1)) return {};
            ranking.offer(contender.node, contender.probability * contender.factor);
        }
        std::vector<Scored> best = ranking.finish();
        if (best.size() < size || (1 + accuracy_) * best.back().value < bar_) return {};
        bar_ = best.back().value;
        if (passed_over_ > (1 + accuracy_) * bar_) return {};
        const auto is_good = [&](const Contender& each) {
            return each.error <= 1.1 * allowed_error(each);
        };
        if (!std::ranges::all_of(contenders, is_good)) return {};
        // A node that is not reached may be out of reach.
        const auto is_reached = [&](const Scored& each) {
            return push_.visit_of(each.node).is_reached();
        };
        return std::ranges::all_of(best, is_reached) ? std::optional(std::move(best))
                                                     : std::nullopt;
    }

  private:
    double probability_of(const Visit& visit, double strength) const {
        return query_.restart * (visit.pushed + visit.density * strength) +
               onward_ * push_.background() * strength;
    }

    Contender contender_of(Id node) const {
        return {node, query_.factor(node),
                probability_of(push_.visit_of(node), graph_.strength(node)), 0};
    }

    // A node below the bar need only stay about there.
    double allowed_error(const Contender& contender) const {
        const double level = bar_ / contender.factor, probability = contender.probability;
        return probability >= level ? accuracy_ * probability
                                    : (1 + accuracy_) * level - probability;
    }

    // Adds the next step to its probability, and returns whether its error is small enough.
    bool refine(Contender& contender, const ErrorBound& bound, double slack) {
        obstacle_ = contender.node;
        if (graph_.degree(contender.node) > 4 * push_.work() + 1000) return false;
        const double strength = graph_.strength(contender.node);
        const Pull pull = mixing_.pull_at(contender.node);
        contender.probability += query_.restart * onward_ * strength * pull.mean;
        const double allowed = slack * allowed_error(contender), later = onward_ * onward_;
        const double rounding = 1e-6 * std::abs(push_.background()) * strength;
        contender.error = later * bound.at(strength) + rounding;
        if (contender.error > allowed) {
            const double scale = later * strength;
            if (const auto forecast =
                    mixing_.forecast(contender.node, pull, (allowed - rounding) / scale)) {
                contender.probability += scale * forecast->mean;
                contender.error = scale * forecast->error + rounding;
            }
        }
        if (!(contender.error <= allowed)) return false;
        obstacle_ = none;
        return true;
    }

    // Lists the candidates that may reach the bar. False if they have so many edges that more
    // pushes are the cheaper way on.
    bool find_contenders(const ErrorBound& bound, std::span<const Scored> first_guess,
                         std::vector<Contender>& contenders) {
        std::size_t work = 0;
        const std::size_t limit = 4 * push_.work() + 1000;
        const double least = 0.999 * bar_ / query_.largest_factor;
        const auto consider = [&](Id node, const Visit& visit, double strength) {
            const double most = probability_of(visit, strength) + onward_ * bound.at(strength);
            if (most < least) return;
            if (most * query_.factor(node) < bar_ || !query_.is_candidate(node)) return;
            contenders.push_back(contender_of(node));
            work += graph_.degree(node);
        };
        const auto consider_unreached = [&](const std::vector<Id>& nodes) {
            for (const Id node : nodes) {
                if (work > limit) return;
                if (!push_.visit_of(node).is_reached()) consider(node, {}, graph_.strength(node));
            }
        };

        if (!push_.is_closed() && query_.among != nullptr) {
            consider_unreached(*query_.among);
        } else if (!push_.is_closed()) {
            for (const auto& [octave, bucket] : graph_.by_strength().buckets()) {
                const double strength = std::nextafter(octave_floor(octave + 1), 0);
                const double most = std::abs(push_.background()) * strength + bound.at(strength);
                if (most < least) continue;
                // Reading a large bucket is work too, even if it holds no contender.
                work += bucket.nodes.size() / 2;
                consider_unreached(bucket.nodes);
            }
        }
        const std::span<const Visit> visits = push_.visits();
        auto visit = visits.begin();
        for (; visit != visits.end() && contenders.size() < query_.count + crowd_size; ++visit) {
            if (work > limit) return false;
            if (visit->is_reached()) consider(visit->node, *visit, visit->strength);
        }

        // In a crowd, a node that is proven to be no more than a tie needs no closer look.
        std::vector<Id> leading;
        if (visit != visits.end()) {
            for (const Scored& leader : first_guess) leading.push_back(leader.node);
            std::ranges::sort(leading);
        }
        passed_over_ = 0;
        for (; visit != visits.end(); ++visit) {
            const double probability = probability_of(*visit, visit->strength);
            const double gain = onward_ * bound.at(visit->strength);
            if (probability + gain < least || !visit->is_reached()) continue;
            const double factor = query_.factor(visit->node), most = (probability + gain) * factor;
            if (most < bar_ || !query_.is_candidate(visit->node)) continue;
            if (most <= (1 + accuracy_ / 2) * bar_ &&
                !std::ranges::binary_search(leading, visit->node)) {
                passed_over_ = std::max(passed_over_, most);
                continue;
            }
            contenders.push_back({visit->node, factor, probability, 0});
            const bool needs_forecast = onward_ * gain > allowed_error(contenders.back());
            work += visit->degree + (needs_forecast ? forecast_work : 0);
            if (work > limit) return false;
        }
        // The strongest are the likeliest to fail.
        std::ranges::sort(contenders, [&](const Contender& a, const Contender& b) {
            return graph_.is_stronger(a.node, b.node);
        });
        return work <= limit;
    }

    const Query& query_;
    const View& graph_;
    const Push& push_;
    Mixing mixing_;
    double onward_;
    double accuracy_ = 0;
    double bar_ = 0;          // the least activation in the answer
    double passed_over_ = 0;  // the most that a tie which is no contender can have
    Id obstacle_ = none;      // the node that held the last answer back
    std::size_t attempts_ = 0;
};

// Returns nothing if the acceleration has used up the digits that the answer needs.
std::optional<std::vector<Scored>> search(const Query& query, Workspace& workspace,
                                          bool accelerates) {
    Push push(query, workspace, accelerates);
    Judge judge(query, push);
    std::optional<std::size_t> size = 1;
    for (std::size_t judged_at = 0;;) {
        push.run_round(!size);
        if (push.is_exhausted()) {
            if (accelerates) return {};
            return judge.leaders();
        }
        // A long search is judged ever more rarely.
        if (16 * (push.work() - judged_at) < judged_at) continue;
        judged_at = push.work();
        size = judge.answer_size();
        if (size == 0U) return std::vector<Scored>();
        if (!size) continue;
        if (auto best = judge.answer(*size)) return best;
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
