// Time in a graph with a half-life, by forward decay (Cormode et al., 2009).
#pragma once

#include <algorithm>
#include <cmath>

namespace assocmem::graph {

// A point in time. Without a half-life there is only the default one.
struct Moment {
    double ticks = 0;   // half-lives since the first time that the graph was told
    double growth = 1;  // what a weight of 1 at this moment is stored as
};

// Nothing stored ever shrinks: later events are stored larger, and a value is divided by the
// present growth when it is read. Now and then all values are rescaled, and the epoch moves.
//
// The growth stays between 2^320 and 2^576. So all that reads above 0 is stored exactly, and
// below that there is room to keep the order of what reads as 0.
struct Clock {
    static constexpr double least_growth = 0x1p320;
    static constexpr double ticks_per_epoch = 256;

    bool is_set = false;
    double start = 0;
    double now = 0;
    double epoch = 0;  // whole ticks

    double growth_at(double ticks) const {
        const double exponent = ticks - epoch;
        return exponent > -1000 ? std::exp2(exponent) * least_growth
                                : std::exp2(std::max(exponent + 320, -900.0));
    }
};

// The least that a positive weight or mass is stored as, in a graph with a half-life.
inline constexpr double least_stored = 0x1p-990;

// The ticks of a node's first and last event.
struct Lifespan {
    double first;
    double last;
};

}  // namespace assocmem::graph
