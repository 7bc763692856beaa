#include "graph/sweeps.hpp"

#include <map>
#include <numeric>

namespace assocmem::graph {
namespace {

// Successive over-relaxation, which converges because the system is a scaled form of a symmetric,
// positive definite one. Its slowest error, a wrong total, is known, and is taken out directly.
class Sweeps {
  public:
    Sweeps(const Question& question, std::span<const Scored> seeds, const Transitions& transitions)
        : question_(question),
          graph_(transitions),
          onward_(1 - question.options.restart),
          now_(transitions.nodes.size()),
          change_(transitions.nodes.size()) {
        for (const Scored& seed : seeds) {
            const Id row = graph_.rows[seed.node];
            const auto end = std::ranges::upper_bound(graph_.component_starts, row);
            const auto [found, is_new] = parts_.try_emplace(*end, Part{end[-1], *end});
            Part& part = found->second;
            if (is_new) {
                std::fill(now_.begin() + part.begin, now_.begin() + part.end, 0);
                part.strength = std::reduce(graph_.strengths.begin() + part.begin,
                                            graph_.strengths.begin() + part.end);
            }
            part.total += seed.value;
            total_ += seed.value;
            sources_.push_back({row, question.options.restart * seed.value});
            take_first_step(sources_.back(), part);
        }
        std::ranges::sort(sources_, {}, &Scored::node);
        sources_.push_back({none, 0});
    }

    std::vector<Scored> run() {
        // The best factor for the worst graph. One that mixes quickly is done sooner with less.
        const double steep = 2 / (1 + std::sqrt(1 - onward_ * onward_)), gentle = (1 + steep) / 2;
        const double accuracy = std::clamp(200 * question_.options.tolerance, 1e-7, 0.02);
        // The rarer the restarts, the less of the remaining error one sweep shows.
        const double allowed = accuracy * std::min(1.0, question_.options.restart / 0.15);
        for (int count = 1, steady = 0;; ++count) {
            const double relaxation = count <= 3 ? gentle : steep;
            double change = 0;
            for (auto& [end, part] : parts_) change += sweep(part, relaxation);
            if (count < 2 || change > 5 * allowed * total_) continue;
            auto best = answer(relaxation, allowed);
            steady = best ? steady + 1 : 0;
            // An error that swings stands still for a sweep as it turns.
            if (best && (steady >= 3 || (count <= 3 && are_prominent(*best))))
                return std::move(*best);
        }
    }

  private:
    struct Part {
        Id begin, end;  // rows
        double strength = 0;
        double total = 0;  // of the true probabilities
        double held = 0;   // of the present ones
    };

    void take_first_step(const Scored& source, Part& part) {
        const Id row = source.node;
        const double per_strength = onward_ * source.value / graph_.strengths[row];
        now_[row] += source.value;
        for (Id place = graph_.starts[row]; place < graph_.starts[row + 1]; ++place) {
            const auto [other, chance] = graph_.arrivals[place];
            now_[other] += per_strength * (chance * graph_.strengths[other]);
        }
        part.held += (1 + onward_) * source.value;
    }

    // Shares out what is missing as an endless walk would.
    void restore_total(Part& part) {
        // Single-precision chances do not add up to quite 1, so the last digits are left alone.
        if (std::abs(part.total - part.held) < 1e-6 * part.total / (1 - onward_)) return;
        const double per_strength = (part.total - part.held) / part.strength;
        for (Id row = part.begin; row < part.end; ++row)
            now_[row] += per_strength * graph_.strengths[row];
        part.held = part.total;
    }

    double inflow(Id row) const {
        const Transitions::Arrival* next = graph_.arrivals.data() + graph_.starts[row];
        const Transitions::Arrival* end = graph_.arrivals.data() + graph_.starts[row + 1];
        const auto term = [&](int ahead) { return now_[next[ahead].from] * next[ahead].chance; };
        double sum = 0;
        for (; end - next >= 8; next += 8) {
            prefetch(next + 256);
            sum += ((term(0) + term(1)) + (term(2) + term(3))) +
                   ((term(4) + term(5)) + (term(6) + term(7)));
        }
        for (; next < end; ++next) sum += term(0);
        return onward_ * sum;
    }

    const Scored* source_from(Id row) const {
        return &*std::ranges::lower_bound(sources_, row, {}, &Scored::node);
    }

    // Returns the sum of the changes' sizes.
    double sweep(Part& part, double relaxation) {
        restore_total(part);
        const Scored* source = source_from(part.begin);
        double moved = 0, held = 0;
        for (Id row = part.begin; row < part.end; ++row) {
            if (row % 1024 == 0) poll_interrupt();
            double wanted = inflow(row);
            if (source->node == row) wanted += source++->value;
            const double change = change_[row] = relaxation * (wanted - now_[row]);
            held += now_[row] += change;
            moved += std::abs(change);
        }
        part.held = held;
        return moved;
    }

    // The best nodes, if they have stopped moving. Every row is within reach, so one that is not
    // positive yet is ranked by its size, and holds the answer back if it matters.
    std::optional<std::vector<Scored>> answer(double relaxation, double allowed) {
        Ranking leaders(question_);
        for (auto& [end, part] : parts_) {
            restore_total(part);
            for (Id row = part.begin; row < part.end; ++row) {
                leaders.offer(graph_.nodes[row], std::abs(now_[row]));
            }
        }
        Ranking updated(question_);
        for (const Scored& leader : leaders.finish()) {
            const Id row = graph_.rows[leader.node];
            double value = now_[row], change = change_[row];
            // The next sweep's change is the better guide, and for an early row it is known now.
            if (is_early(row)) {
                const Scored* source = source_from(row);
                change = inflow(row) + (source->node == row ? source->value : 0) - value;
                value += relaxation * change;
            }
            if (std::abs(change) > allowed * value + 1e-300) return {};
            updated.offer(leader.node, value);
        }
        return updated.finish();
    }

    // The first guess is good for leaders that hold much of what an endless walk would give them,
    // or more. It gives a remote node far too much.
    bool are_prominent(const std::vector<Scored>& best) const {
        return question_.target == none && std::ranges::all_of(best, [&](const Scored& scored) {
                   const Id row = graph_.rows[scored.node];
                   const Part& part = parts_.upper_bound(row)->second;
                   return now_[row] > 0.25 * part.total * graph_.strengths[row] / part.strength;
               });
    }

    bool is_early(Id row) const {
        const Part& part = parts_.upper_bound(row)->second;
        const Id first = graph_.starts[part.begin];
        return graph_.starts[row] - first < (graph_.starts[part.end] - first) / 4;
    }

    const Question& question_;
    const Transitions& graph_;
    double onward_;
    double total_ = 0;
    std::map<Id, Part> parts_;     // by their ends
    std::vector<Scored> sources_;  // by row, with an end mark
    Buffer<double> now_;           // by row; set only within the parts
    Buffer<double> change_;        // in the last sweep
};

}  // namespace

std::vector<Scored> sweep_components(const Question& question, std::span<const Scored> seeds,
                                     const Transitions& transitions) {
    return Sweeps(question, seeds, transitions).run();
}

}  // namespace assocmem::graph
