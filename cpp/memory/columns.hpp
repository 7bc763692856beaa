// Arithmetic on each column of a row-major matrix, as the solver needs it.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"

namespace assocmem {

using PerColumn = std::vector<double>;

// Works along runs of several rows, so that the loops vectorise however narrow the matrix is.
template <class T>
class Columns {
  public:
    explicit Columns(std::size_t width)
        : width_(width),
          run_(round_up(64, width)),
          chunk_(run_ * std::max<std::size_t>(8, 32768 / run_)) {}

    // The dot product of each column of `a` with the same column of `b`.
    PerColumn dot(std::span<const T> a, std::span<const T> b) const {
        return sum(a, b, [](T x, T y) { return x * y; });
    }

    // How many entries of each column exceed, in magnitude, a `share` of their limits.
    PerColumn count_above(std::span<const T> a, std::span<const T> limits, double share) const {
        return sum(a, limits, [factor = static_cast<T>(share)](T x, T limit) {
            return std::abs(x) > factor * limit ? T{1} : T{0};
        });
    }

    // y += factor x
    void add_scaled(std::span<T> y, const PerColumn& factors, std::span<const T> x) const {
        update(y, factors, x, [](T old, T factor, T other) { return old + factor * other; });
    }

    // y = factor y + x
    void scale_and_add(std::span<T> y, const PerColumn& factors, std::span<const T> x) const {
        update(y, factors, x, [](T old, T factor, T other) { return factor * old + other; });
    }

    void clear(std::span<T> y) const {
        parallel_for(y.size(), 8 * chunk_, [&](std::size_t begin, std::size_t end) {
            std::fill(y.data() + begin, y.data() + end, T{0});
        });
    }

  private:
    template <class Term>
    PerColumn sum(std::span<const T> a, std::span<const T> b, const Term& term) const {
        Buffer<T> parts(ceil_div(a.size(), chunk_) * run_, 0);
        for_runs(a.size(), [&](std::size_t at, std::size_t count) {
            T* part = &parts[at / chunk_ * run_];
            for (std::size_t i = 0; i < count; ++i) part[i] += term(a[at + i], b[at + i]);
        });
        PerColumn sums(width_);
        for (std::size_t at = 0; at < parts.size(); at += width_) {
            for (std::size_t column = 0; column < width_; ++column)
                sums[column] += parts[at + column];
        }
        return sums;
    }

    template <class Body>
    void for_runs(std::size_t size, const Body& body) const {
        parallel_for(size, chunk_, [&](std::size_t begin, std::size_t end) {
            for (; begin < end; begin += run_) body(begin, std::min(run_, end - begin));
        });
    }

    template <class Rule>
    void update(std::span<T> y, const PerColumn& factors, std::span<const T> x,
                const Rule& rule) const {
        Buffer<T> repeated(run_);
        for (std::size_t i = 0; i < run_; ++i) repeated[i] = static_cast<T>(factors[i % width_]);
        for_runs(y.size(), [&](std::size_t at, std::size_t count) {
            for (std::size_t i = 0; i < count; ++i)
                y[at + i] = rule(y[at + i], repeated[i], x[at + i]);
        });
    }

    std::size_t width_, run_, chunk_;
};

}  // namespace assocmem
