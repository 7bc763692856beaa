#include "memory/weighted_codes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#include "runtime/interrupt.hpp"

namespace assocmem {
namespace {

std::vector<std::size_t> sorted_order(const WeightedCodes& rows) {
    std::vector<std::size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](std::size_t i, std::size_t j) {
        if (rows.weights[i] != rows.weights[j]) return rows.weights[i] < rows.weights[j];
        const auto [ours, theirs] = std::ranges::mismatch(rows.codes[i], rows.codes[j]);
        return ours == rows.codes[i].end() ? i < j : *ours < *theirs;
    });
    return order;
}

}  // namespace

void decay(std::span<double> numbers, double factor) {
    const double negligible = 1e-280 / factor;
    for (double& number : numbers) number = (std::abs(number) < negligible ? 0 : number) * factor;
}

void WeightedCodes::append(const WeightedCodes& more) {
    const std::size_t total = size() + more.size();
    if (total > weights.capacity()) weights.reserve(2 * total);  // so that both grow, or neither
    codes.append(more.codes.words());
    weights.insert(weights.end(), more.weights.begin(), more.weights.end());
}

void WeightedCodes::clear() {
    codes.clear();
    weights.clear();
}

void WeightedCodes::decay(double factor) { assocmem::decay(weights, factor); }

WeightedCodes WeightedCodes::select(std::span<const std::size_t> rows) const {
    WeightedCodes chosen(codes.hash());
    for (const std::size_t row : rows) {
        chosen.codes.append(codes[row]);
        chosen.weights.push_back(weights[row]);
    }
    return chosen;
}

WeightedCodes WeightedCodes::sorted() const { return select(sorted_order(*this)); }

WeightedCodes WeightedCodes::without(const WeightedCodes& others) const {
    const std::vector<std::size_t> unwanted = sorted_order(others);
    auto next = unwanted.begin();
    std::vector<std::size_t> rest;
    for (const std::size_t row : sorted_order(*this)) {
        if (next != unwanted.end() && weights[row] == others.weights[*next] &&
            std::ranges::equal(codes[row], others.codes[*next])) {
            ++next;
        } else {
            rest.push_back(row);
        }
    }
    if (next != unwanted.end()) {
        throw std::invalid_argument("cannot remove key " + std::to_string(*next) +
                                    ": it is not stored, or not that often or with that weight");
    }
    return select(rest);
}

void WeightedCodes::dual_gram(double* triangle) const {
    constexpr std::size_t panel_rows = 256;
    std::vector<double> roots = weights;
    for (double& root : roots) root = std::sqrt(root);
    Buffer<std::int32_t> overlaps(std::min(panel_rows, size()) * size());
    for (std::size_t begin = 0; begin < size(); begin += panel_rows) {
        poll_interrupt();
        const std::size_t end = std::min(size(), begin + panel_rows);
        codes.overlaps(begin, end, overlaps.data());
        for (std::size_t i = begin; i < end; ++i) {
            const std::int32_t* in = &overlaps[(i - begin) * end];
            for (std::size_t j = 0; j <= i; ++j) *triangle++ = roots[i] * roots[j] * in[j];
        }
    }
}

}  // namespace assocmem
