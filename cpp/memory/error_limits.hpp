// How far a recalled value may be from its target, if the pair is to hold.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "memory/solver.hpp"
#include "runtime/interrupt.hpp"

namespace assocmem {

// The rule for one column. Its limits are half of what is promised, since a recall in another
// batch, or on another machine, adds in another order and rounds a little differently.
struct ErrorLimit {
    static constexpr double share = 0.5, of_whole_numbers = share * 0.5;

    double tolerance = 0;
    double median = 0;       // of the magnitudes; of the non-zero ones, if that would be 0
    double whole_below = 0;  // larger values may be whole just for lack of digits

    bool must_round_back(double value) const {
        const double magnitude = std::abs(value);
        if (!(magnitude < whole_below)) return false;
        return magnitude >= 0x1p52 || magnitude + 0x1p52 - 0x1p52 == magnitude;
    }

    double of(double value) const {
        const double limit = share * tolerance * std::max(std::abs(value), median);
        return limit > of_whole_numbers && must_round_back(value) ? of_whole_numbers : limit;
    }
};

std::vector<ErrorLimit> error_limits(const InputMatrix& values, const FitOptions& options);

// Calls use(place, column, value) on each value in turn, unrounded.
template <class Use>
void for_each_value(const InputMatrix& values, const Use& use) {
    const std::size_t width = values.columns, block = ceil_div(4096, width);
    Buffer<double> exact(std::min(block, values.rows) * width);
    for (std::size_t begin = 0; begin < values.rows; begin += block) {
        const std::size_t count = std::min(block, values.rows - begin);
        values.read(begin, begin + count, exact.data());
        for (std::size_t at = 0; at < count * width; at += width) {
            for (std::size_t c = 0; c < width; ++c) use(begin * width + at + c, c, exact[at + c]);
        }
        poll_interrupt();
    }
}

}  // namespace assocmem
