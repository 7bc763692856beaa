// Finds the weights nearest to the given ones under which all pairs hold.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "memory/codes.hpp"

namespace assocmem {

struct FitOptions {
    double tolerance = 1e-4;
    std::size_t max_iterations = 2000;
    bool warm_start = false;
    bool strict = true;
    std::function<void(std::size_t iteration, double residual)> progress;
    // If not, the tolerance bounds only the residual.
    bool each_pair = true;
};

enum class FitOutcome {
    converged,
    inconsistent,  // the least-squares answer was reached, and some pairs do not hold
    out_of_iterations,
    out_of_precision,
};

struct FitReport {
    FitOutcome outcome = FitOutcome::converged;
    std::size_t pairs = 0, iterations = 0;
    double residual = 0;  // the worst column's norm of error over norm of values
    double max_error = 0;
    // After a failure: two keys whose codes are equal or opposite while their values are not.
    std::optional<std::pair<std::size_t, std::size_t>> conflict = {};
};

// Changes `weights` in place. error_limits.hpp says when a pair holds.
template <class T>
FitReport solve(const Codes<T>& codes, const InputMatrix& values, std::span<T> weights,
                const FitOptions& options);

}  // namespace assocmem
