// The part of Model that keeps time.
#include <array>
#include <utility>

#include "graph/model.hpp"

namespace assocmem::graph {
namespace {

// Divides stored values by a power of two. Those that will read as 0 are divided by less, so that
// they keep their order, and their ratios unless those are extreme: any idle gap leaves recall as
// it was.
class Rescaling {
  public:
    explicit Rescaling(double halvings)
        : halvings_(static_cast<int>(std::min(halvings, 2.0 * octaves))) {}

    void count(double value) { is_used_[octave_of(std::abs(value))] = true; }

    // Comes between `count` and the calls. Returns false if everything will read as 0.
    bool plan() {
        constexpr int widest_gap = 40;
        const int highest_zero = static_cast<int>(octave_of(Clock::least_growth)) - 1076;
        int previous = 0, room = highest_zero;
        bool is_readable = false;
        for (int octave = octaves - 1; octave > 0; --octave) {
            if (!is_used_[octave]) continue;
            int target = octave - halvings_;
            if (target > highest_zero) {
                is_readable = true;
            } else {
                if (previous != 0) room -= std::min(previous - octave, widest_gap);
                previous = octave;
                target = room;
            }
            targets_[octave] = std::max(target, 0);
        }
        return is_readable;
    }

    double operator()(double value) const {
        if (value == 0) return 0;
        constexpr std::uint64_t mantissa = (std::uint64_t{1} << 52) - 1;
        const auto target = static_cast<std::uint64_t>(targets_[octave_of(std::abs(value))]);
        const auto bits = (std::bit_cast<std::uint64_t>(value) & mantissa) | target << 52;
        return std::copysign(std::max(std::bit_cast<double>(bits), least_stored), value);
    }

  private:
    int halvings_;
    std::array<bool, octaves> is_used_{};
    std::array<int, octaves> targets_{};
};

}  // namespace

Moment Model::move_clock(double time) {
    if (!clock.is_set) clock = {true, time, time, 0};
    const double ticks = ticks_at(time);
    if (time == clock.now) return present();
    if (time < clock.now) return {ticks, clock.growth_at(ticks)};
    if (ticks - clock.epoch >= Clock::ticks_per_epoch) {
        if (!is_dormant_) rescale(std::floor(ticks) - clock.epoch);
        clock.epoch = std::floor(ticks);
    }
    clock.now = time;
    store.growth = clock.growth_at(ticks);
    return {ticks, store.growth};
}

void Model::rescale(double halvings) {
    const std::vector<Id> nodes = store.nodes.oldest_first();
    eviction_.reset();
    adjacency_.all_weights_changed();
    store.fold_offsets();
    const auto for_each_value = [&](const auto& visit) {
        const auto visit_sum = [&](ExactSum& sum) { sum = {visit(sum.value()), 0}; };
        for (Id id = 0; id < store.edges.size(); ++id) {
            if (store.edges[id].is_removed()) continue;
            visit_sum(store.edges[id].base);
            if (id < inflations.size()) visit_sum(inflations[id]);
        }
        for (const Id node : nodes) store.nodes[node].mass = visit(store.nodes[node].mass);
        visit_sum(inflation);
        heaviest = visit(heaviest);
    };
    Rescaling rescaling(halvings);
    for_each_value([&](double value) {
        rescaling.count(value);
        return value;
    });
    is_dormant_ = !rescaling.plan() && store.pins.empty();
    for_each_value(rescaling);
}

double Model::mass_at(Id node, Moment moment) {
    Lifespan& lifespan = lifespans[node];
    double& mass = store.nodes[node].mass;
    if (moment.ticks < lifespan.first) {
        // The node is older than was known, so its initial mass has had longer to decay.
        const double initial = options.initial_mass * moment.growth;
        const double gains = mass - options.initial_mass * clock.growth_at(lifespan.first);
        mass = initial + std::max(gains, 0.0);
        lifespan.first = moment.ticks;
        return options.initial_mass;
    }
    // Earlier masses are not kept. The one at its last event stands in for them.
    if (moment.ticks < lifespan.last) return mass / clock.growth_at(lifespan.last);
    lifespan.last = moment.ticks;
    return mass / moment.growth;
}

}  // namespace assocmem::graph
