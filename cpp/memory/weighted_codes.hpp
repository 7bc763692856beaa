// The rows of a matrix B, each with the weight that it has in B'DB.
#pragma once

#include <span>
#include <vector>

#include "memory/code_list.hpp"

namespace assocmem {

struct WeightedCodes {
    explicit WeightedCodes(const Hash& hash) : codes(hash) {}

    std::size_t size() const { return weights.size(); }
    void append(const WeightedCodes& more);
    void clear();

    // Multiplies the weights by a factor from 0 to 1.
    void decay(double factor);

    WeightedCodes select(std::span<const std::size_t> rows) const;
    WeightedCodes sorted() const;

    // The rows less one copy of each of `others`. Throws std::invalid_argument if one is missing.
    WeightedCodes without(const WeightedCodes& others) const;

    // Writes the packed lower triangle of sqrt(D) BB' sqrt(D).
    void dual_gram(double* triangle) const;

    CodeList codes;
    std::vector<double> weights;
};

// Multiplies numbers by a factor from 0 to 1. Those that near the subnormal range, where
// arithmetic is slow, become 0.
void decay(std::span<double> numbers, double factor);

// Where a row starts in a packed lower triangle, and so the length of one with that many rows.
constexpr std::size_t triangle_start(std::size_t row) { return row * (row + 1) / 2; }

}  // namespace assocmem
