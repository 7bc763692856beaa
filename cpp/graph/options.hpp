// The settings of a graph, and the ranges of its inputs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "graph/labels.hpp"

namespace assocmem::graph {

// No stream is long enough to add inputs of this size up to more than `max_stored`, and sums of
// stored values stay finite. With a half-life, inputs are stored up to 2^576 times as large.
inline constexpr double max_input = 1e200;
inline constexpr double max_timed_input = 1e100;
inline constexpr double max_stored = 1e290;

enum class Repeats { add, replace, error };

struct Options {
    double mu = 0;
    double sigma = 1;
    double initial_mass = 2;
    Repeats repeats = Repeats::add;
    std::optional<double> threshold;
    std::optional<std::uint64_t> max_edges;
    bool ageing = true;
    std::optional<double> half_life;

    bool can_forget() const { return threshold || max_edges; }
    bool ages() const { return ageing && max_edges; }

    // The paper's f(w).
    double mass_gain(double weight) const;

    // The largest input with f(w) = 1, which moves no other edge.
    double neutral_weight() const;

    // The largest input weight, amount or mass.
    double largest_input() const { return half_life ? max_timed_input : max_input; }

    // All throw std::invalid_argument. `name` goes into the message.
    void check() const;
    void check_mass(const std::string& name, double mass) const;
    void check_time(const std::string& name, double time) const;
};

struct RecallOptions {
    double restart = 0.15;
    double mass_prior = 0;
    double tolerance = 1e-4;
    bool skips_missing = false;     // cues that are no nodes
    const Labels* among = nullptr;  // the only answers allowed, unless null

    // Throws std::invalid_argument.
    void check() const;
};

// Throws std::invalid_argument.
[[noreturn]] void refuse(const std::string& name, const std::string& expected, double value,
                         const std::string& advice = "");

// Refuses a value that is not above `least`, or is above `options.largest_input()`.
[[noreturn]] void refuse_input(const std::string& name, double value, const Options& options,
                               int least = 1, const std::string& advice = "");

}  // namespace assocmem::graph
