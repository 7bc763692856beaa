#include "graph/local_push.hpp"

#include <deque>
#include <utility>

namespace assocmem::graph {
namespace {

// Shares of the least activation in the answer: what the unspread probability may add to a node,
// and what one visit of a trial walk stands for. An error of 5% is ten visits, and three are
// enough to reject the answer.
constexpr double allowed_error = 0.0125;
constexpr double visit_share = 0.005;

constexpr double finest_tolerance = 1e-300;

struct OutOfWork : std::exception {};

class LocalPush {
  public:
    LocalPush(const Question& question, const Adjacency& adjacency, PushLimits limits)
        : question_(question),
          adjacency_(adjacency),
          restart_(question.options.restart),
          limits_(limits) {}

    std::vector<Scored> run(std::span<const Scored> seeds) {
        for (const Scored& seed : seeds) places_[place_of(seed.node)].unspread = seed.value;
        for (double tolerance = std::max(question_.options.tolerance, finest_tolerance);;
             tolerance /= 4) {
            push_down_to(tolerance);
            Ranking ranking(question_);
            for (const Place& place : places_) ranking.offer(place.node, probability(place));
            std::vector<Scored> best = ranking.finish();
            if (tolerance <= finest_tolerance || is_settled(best)) return best;
            spend(places_.size() / 4);
        }
    }

  private:
    struct Place {
        Id node;
        bool is_read = false;
        bool is_linked = false;
        std::size_t begin = 0, end = 0;  // of its steps
        double spread = 0;
        double unspread = 0;
    };

    struct Step {
        Id node;
        Id place;  // once its source is linked
        double chance;
        double cumulative;
    };

    // What has arrived but is not spread yet counts too.
    double probability(const Place& place) const {
        return restart_ * (place.spread + place.unspread);
    }

    void spend(std::size_t work) {
        if ((work_ + work) / 16384 != work_ / 16384) poll_interrupt();
        work_ += work;
        if (work_ > limits_.work) throw OutOfWork{};
    }

    Id place_of(Id node) {
        const std::uint32_t hash = node * 0x9e3779b1U;
        Id place = index_.find(hash, [](Id) { return true; });  // the hash is one-to-one
        if (place != none) return place;
        place = static_cast<Id>(places_.size());
        index_.reserve(2 * places_.size() + 1);
        index_.insert(hash, place);
        places_.push_back({node});
        return place;
    }

    std::span<Step> steps_from(Place& place) {
        if (!std::exchange(place.is_read, true)) {
            const Store& store = question_.store;
            if (!adjacency_.edges_at(store, place.node, edges_, limits_.degree)) {
                throw OutOfWork{};
            }
            spend(edges_.size());
            ++nodes_read_;
            for (const Id edge : edges_)
                prefetch(&store.nodes[store.edges[edge].other(place.node)]);
            place.begin = steps_.size();
            double total = 0;
            for (const Id edge : edges_) {
                const double weight = store.weight(edge);
                if (!is_passable(weight)) continue;
                steps_.push_back(
                    {store.edges[edge].other(place.node), none, weight, total += weight});
            }
            place.end = steps_.size();
            for (std::size_t step = place.begin; step < place.end; ++step) {
                steps_[step].chance /= total;
            }
        }
        return {steps_.data() + place.begin, place.end - place.begin};
    }

    void push_down_to(double tolerance) {
        std::deque<Id> queue;
        for (Id place = 0; place < places_.size(); ++place) {
            if (places_[place].unspread > tolerance) queue.push_back(place);
        }
        for (; !queue.empty(); queue.pop_front()) {
            Place& source = places_[queue.front()];
            const double amount = std::exchange(source.unspread, 0);
            source.spread += amount;
            const std::span<Step> steps = steps_from(source);
            spend(steps.size());
            if (!std::exchange(source.is_linked, true)) {
                for (Step& step : steps) step.place = place_of(step.node);
            }
            for (const Step& step : steps) {
                double& unspread = places_[step.place].unspread;
                const bool was_queued = unspread > tolerance;
                unspread += (1 - restart_) * amount * step.chance;
                if (unspread > tolerance && !was_queued) queue.push_back(step.place);
            }
        }
    }

    bool is_settled(const std::vector<Scored>& best) {
        double unspread = 0;
        bool is_closed = true;  // no node is left to be found
        for (const Place& place : places_) {
            unspread += place.unspread;
            is_closed = is_closed && place.is_linked;
        }
        if (!is_closed && best.size() < question_.count) return false;
        if (best.empty()) return true;
        const double largest_factor = question_.target != none ? question_.factor(question_.target)
                                                               : question_.largest_factor();
        const double bar = best.back().value;
        const double at_stake = (1 - restart_) * unspread * largest_factor / bar;
        if (at_stake <= allowed_error) return true;
        if (is_closed) return false;
        // Most steps of a walk read a new node. If that is too much work, and the pushes are not
        // using the probability up either, it is headed for the whole graph.
        const double visits = at_stake / visit_share;
        const double degree = static_cast<double>(steps_.size()) / static_cast<double>(nodes_read_);
        const bool is_too_far = visits * degree > static_cast<double>(limits_.work);
        if (is_too_far && unspread > 0.25 && limits_.degree < max_count) throw OutOfWork{};
        // Walks are worth their cost only if that is in proportion to the work so far.
        if (is_too_far || !(visits <= 4.0 * static_cast<double>(work_))) return false;
        return walks_change_nothing(unspread, std::ceil(visits * restart_ / (1 - restart_)), bar);
    }

    // Thinly spread probability may drain away, or gather again at a hub. No local bound tells
    // which, so follow a sample of it. The walks only decide whether to go on pushing.
    bool walks_change_nothing(double unspread, double walks, double bar) {
        Random random(0);
        const auto uniform = [&] { return static_cast<double>(random.next() >> 11) * 0x1p-53; };
        const double share = unspread / walks;
        std::vector<double> gains;
        double due = share / 2;
        for (Id start = 0, known = static_cast<Id>(places_.size()); start < known; ++start) {
            due -= places_[start].unspread;
            while (due < 0) {
                due += share;
                for (Id place = start; uniform() >= restart_;) {
                    const std::span<Step> steps = steps_from(places_[place]);
                    if (steps.empty()) break;
                    spend(1);
                    const double drawn = uniform() * steps.back().cumulative;
                    const Id node =
                        std::ranges::lower_bound(steps, drawn, {}, &Step::cumulative)->node;
                    place = place_of(node);
                    if (!question_.is_candidate(node)) continue;
                    gains.resize(places_.size());
                    const double factor = question_.factor(node);
                    const double value = probability(places_[place]) * factor;
                    gains[place] += restart_ * share * factor;
                    if (value + gains[place] > (1 + allowed_error) * std::max(value, bar))
                        return false;
                }
            }
        }
        return true;
    }

    const Question& question_;
    const Adjacency& adjacency_;
    double restart_;
    PushLimits limits_;
    std::size_t work_ = 0;
    std::size_t nodes_read_ = 0;
    IndexTable index_;
    std::vector<Place> places_;
    std::vector<Step> steps_;
    std::vector<Id> edges_;
};

}  // namespace

std::optional<std::vector<Scored>> push_locally(const Question& question,
                                                std::span<const Scored> seeds,
                                                const Adjacency& adjacency, PushLimits limits) {
    try {
        return LocalPush(question, adjacency, limits).run(seeds);
    } catch (const OutOfWork&) {
        return std::nullopt;
    }
}

}  // namespace assocmem::graph
