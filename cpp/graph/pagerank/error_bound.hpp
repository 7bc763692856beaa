// How much the residuals of a push can still change a node's probability.
#pragma once

#include <array>

#include "graph/pagerank/push.hpp"

namespace assocmem::graph {

// A walk on an undirected graph is reversible. So excesses of at most `density` times their nodes'
// strengths give a node at most `density` times its own strength. What lies above that density can
// give it no more than itself. Any density makes a bound, and each strength takes its best.
class ErrorBound {
  public:
    ErrorBound(const Push& push, const StrengthIndex& index) {
        // A node that is not reached yet lacks its share of the background.
        const double least = push.is_closed() ? 0 : std::abs(push.background());
        const auto& bins = push.histogram().bins;
        const double highest = std::max(least, push.histogram().highest);

        std::vector<Line> lines{{highest, 0}};
        ExcessHistogram::Bin above{};
        for (unsigned octave = octave_of(highest); octave > octave_of(least); --octave) {
            if (bins[octave].excess == 0) continue;
            above.excess += bins[octave].excess;
            above.strength += bins[octave].strength;
            const double density = octave_floor(octave);
            lines.push_back({density, above.excess - density * above.strength});
            // Just above the next octave in use, the densities in between cost nothing more.
            unsigned next = octave;
            while (next > octave_of(least) + 1 && bins[next - 1].excess == 0) --next;
            if (next == octave) continue;
            lines.push_back(
                {octave_floor(next), above.excess - octave_floor(next) * above.strength});
            octave = next;
        }

        // The stronger the node, the lower its best density.
        std::size_t best = lines.size() - 1;
        for (const auto& [octave, bucket] : index.buckets()) {
            const double strength = 1.5 * octave_floor(octave);
            while (best > 0 && lines[best - 1].at(strength) <= lines[best].at(strength)) --best;
            by_octave_[octave] = lines[best];
        }
    }

    // For the strength of some node.
    double at(double strength) const { return by_octave_[octave_of(strength)].at(strength); }

  private:
    struct Line {
        double density;
        double rest;

        double at(double strength) const { return density * strength + rest; }
    };

    std::array<Line, octaves> by_octave_;  // set only where there are nodes
};

}  // namespace assocmem::graph
