// The settings of a graph, and the ranges of its inputs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace assocmem::graph {

enum class Repeats { add, replace, error };

struct Options {
    double mu = 0;
    double sigma = 1;
    double initial_mass = 2;
    Repeats repeats = Repeats::add;
    std::optional<double> threshold;
    std::optional<std::uint64_t> max_edges;
    bool ageing = true;

    bool can_forget() const { return threshold || max_edges; }
    bool ages() const { return ageing && max_edges; }

    // Throws std::invalid_argument.
    void check() const;
};

struct RecallOptions {
    double restart = 0.15;
    double mass_prior = 0;
    double tolerance = 1e-4;

    // Throws std::invalid_argument.
    void check() const;
};

// No stream is long enough to add inputs of this size up to more than `max_stored`, and sums of
// stored values stay finite.
inline constexpr double max_input = 1e200;
inline constexpr double max_stored = 1e280;

// For weights and masses. False for NaN.
inline bool is_valid_input(double value) { return value > 1 && value <= max_input; }

// Both throw std::invalid_argument.
[[noreturn]] void refuse(const std::string& name, const std::string& expected, double value);
[[noreturn]] void refuse_input(const std::string& name, double value);

}  // namespace assocmem::graph
