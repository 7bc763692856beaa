#include "memory/error_limits.hpp"

#include <limits>

#include "runtime/parallel.hpp"

namespace assocmem {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double median_of(std::span<double> numbers) {
    if (numbers.empty()) return 0;
    const auto upper = numbers.begin() + std::ssize(numbers) / 2;
    std::ranges::nth_element(numbers, upper);
    if (numbers.size() % 2 == 1) return *upper;
    return 0.5 * (*upper + *std::max_element(numbers.begin(), upper));
}

// `magnitudes` are those of one column, and are reordered.
ErrorLimit rule_for(std::span<double> magnitudes, Scalar scalar, double tolerance) {
    ErrorLimit rule{tolerance, median_of(magnitudes), 0x1p53};
    // Among fractions, a float counts as whole only if a third of its digits say so.
    if (!std::ranges::all_of(magnitudes, [&](double x) { return rule.must_round_back(x); })) {
        rule.whole_below = scalar == Scalar::float64   ? 0x1p35
                           : scalar == Scalar::float32 ? 0x1p16
                                                       : 0x1p6;
    }
    if (rule.median == 0) {
        rule.median =
            median_of(std::ranges::partition(magnitudes, [](double x) { return x == 0; }));
    }
    return rule;
}

}  // namespace

std::vector<ErrorLimit> error_limits(const InputMatrix& values, const FitOptions& options) {
    const double whole_below = values.holds_integers() ? infinity : 0;
    std::vector<ErrorLimit> rules(values.columns, {1, infinity, whole_below});
    if (!options.each_pair) return rules;
    parallel_for(values.columns, grain_for(10 * values.rows),
                 [&](std::size_t from, std::size_t to) {
                     Buffer<double> magnitudes(values.rows);
                     for (std::size_t c = from; c < to; ++c) {
                         const InputMatrix column{values.address(0, c), values.scalar, values.rows,
                                                  1, values.row_stride};
                         column.read(0, values.rows, magnitudes.data());
                         for (double& magnitude : magnitudes) magnitude = std::abs(magnitude);
                         rules[c] = rule_for(magnitudes, values.scalar, options.tolerance);
                         rules[c].whole_below = std::max(rules[c].whole_below, whole_below);
                     }
                 });
    return rules;
}

}  // namespace assocmem
