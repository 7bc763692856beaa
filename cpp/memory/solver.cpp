// CGLS: conjugate gradients on the normal equations, each column with its own step lengths.
// Every step lies in the span of the codes, which makes the total change the smallest possible.
#include "memory/solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "memory/columns.hpp"
#include "memory/error_limits.hpp"
#include "runtime/interrupt.hpp"

namespace assocmem {
namespace {

// The scalars of one column's CGLS. Gamma is the squared norm of the gradient.
struct Descent {
    bool moving;
    double target_norm;  // above it, some error is surely past its limit
    double least_norm;   // below it, rounding cannot follow
    double error_norm;
    double gamma = 0;
    double curvature = 0;  // the largest seen, a lower bound on the top eigenvalue of B'B

    // Stops at a least-squares answer, where the gradient is no more than rounding error.
    bool stops_on_flat(double new_gamma, double epsilon) {
        const double noise = 20 * epsilon * error_norm;
        const bool flat = moving && new_gamma <= noise * noise * curvature;
        moving &= !flat;
        return flat;
    }

    double beta(double new_gamma) {
        const double previous = std::exchange(gamma, new_gamma);
        return moving && previous > 0 ? new_gamma / previous : 0;
    }

    // An exact line search, so that rounding can never make the error grow.
    double alpha(double image_dot_errors, double image_square) {
        if (!moving || image_square == 0) return 0;
        curvature = std::max(curvature, image_square / gamma);
        return image_dot_errors / image_square;
    }

    bool may_be_done() const { return moving && error_norm <= target_norm; }
};

template <class T>
class Solver {
  public:
    Solver(const Codes<T>& codes, const InputMatrix& values, std::span<T> weights,
           const FitOptions& options)
        : codes_(codes), values_(values), weights_(weights), options_(options) {}

    // Iterative refinement: the recurrence drifts from the true errors, so descend, measure, and
    // descend again from there.
    FitReport run() {
        recall_in_batches(keys_);
        choose_scales();
        const bool precise_enough = set_limits();
        measure();
        while (report_.outcome == FitOutcome::converged && !all_hold()) {
            const std::vector<Column> before = column_;
            descend();
            recall_in_batches(keys_);
            measure();
            if (report_.outcome == FitOutcome::converged && !improved_on(before)) {
                report_.outcome = FitOutcome::out_of_precision;
            }
        }
        if (all_hold()) {
            report_.outcome = precise_enough && holds_in_short_batches()
                                  ? FitOutcome::converged
                                  : FitOutcome::out_of_precision;
        }
        return report_;
    }

  private:
    static constexpr double epsilon = std::numeric_limits<T>::epsilon();

    // The recurrence aims this far below a limit, to allow for its drift.
    static constexpr double aim = 0.9;

    // Errors and their limits are in units of `scale`, so that squares neither overflow nor vanish.
    struct Column {
        double scale = std::numeric_limits<T>::min();
        double value_norm = 0, limit_norm = 0, error_norm = 0;
        double max_error = 0;  // unscaled
        bool all_zero = true, within_limits = false;

        double residual() const { return error_norm == 0 ? 0 : error_norm / value_norm; }
    };

    // Writes to `errors_` what `Memory::recall` gives for batches of this length.
    void recall_in_batches(std::size_t length) {
        columns_.clear(errors_);
        parallel_for(keys_, std::max<std::size_t>(length, 256),
                     [&](std::size_t from, std::size_t to) {
                         for (; from < to; from += length) {
                             codes_.recall_as_once(from, std::min(to, from + length),
                                                   weights_.data(), &errors_[from * width_]);
                         }
                     });
    }

    // Close to T's precision, rounding alone can use up the half of each limit that is left for it.
    bool holds_in_short_batches() {
        const auto tight = [](T limit) { return limit < 256 * epsilon; };
        if (!codes_.rounds_by_batch() || std::ranges::none_of(limits_, tight)) return true;
        bool within = true;
        for (const std::size_t length : {1, 16}) {
            recall_in_batches(length);
            for_each_value(values_, [&](std::size_t place, std::size_t c, double value) {
                const double error = std::abs(value - errors_[place]) / column_[c].scale;
                within &= error * ErrorLimit::share < aim * limits_[place];
            });
        }
        return within;
    }

    // Needs the present recalls in `errors_`. They are the yardstick for a column of zeros.
    void choose_scales() {
        for_each_value(values_, [&](std::size_t place, std::size_t c, double value) {
            Column& column = column_[c];
            column.scale =
                std::max({column.scale, std::abs(value), std::abs(double{errors_[place]})});
            column.all_zero &= value == 0;
        });
    }

    // Returns whether T can tell all the whole numbers from their neighbours.
    bool set_limits() {
        const std::vector<ErrorLimit> rules = error_limits(values_, options_);
        bool precise_enough = true;
        for_each_value(values_, [&](std::size_t place, std::size_t c, double value) {
            Column& column = column_[c];
            const double unit = 1 / column.scale;
            const double scaled = (column.all_zero ? errors_[place] : value) * unit;
            const double limit =
                std::min(1.0, rules[c].of(column.all_zero ? column.scale : value) * unit);
            limits_[place] = static_cast<T>(limit);
            column.value_norm += scaled * scaled;
            column.limit_norm += limit * limit;
            precise_enough &= std::abs(value) * epsilon <= ErrorLimit::of_whole_numbers ||
                              !rules[c].must_round_back(value);
        });
        for (Column& column : column_) {
            column.value_norm = std::sqrt(column.value_norm);
            column.limit_norm = std::sqrt(column.limit_norm);
        }
        return precise_enough;
    }

    // Turns the recalls in `errors_` into errors.
    void measure() {
        for (Column& column : column_) column.error_norm = column.max_error = 0;
        for_each_value(values_, [&](std::size_t place, std::size_t c, double value) {
            Column& column = column_[c];
            const double error = value - errors_[place], scaled = error / column.scale;
            errors_[place] = static_cast<T>(scaled);
            column.error_norm += scaled * scaled;
            column.max_error = std::max(column.max_error, std::abs(error));
        });
        const PerColumn excesses = columns_.count_above(errors_, limits_, 1);
        report_.residual = report_.max_error = 0;
        for (std::size_t c = 0; c < width_; ++c) {
            Column& column = column_[c];
            if (!std::isfinite(column.error_norm)) {
                throw std::overflow_error("the weights for these values overflow: scale them down");
            }
            column.error_norm = std::sqrt(column.error_norm);
            column.within_limits = excesses[c] == 0;
            report_.residual = std::max(report_.residual, column.residual());
            report_.max_error = std::max(report_.max_error, column.max_error);
        }
    }

    Descent start_descent(const Column& column) const {
        const double needed = std::min(options_.tolerance * column.value_norm, column.limit_norm);
        return {!holds(column), std::min(aim * needed, 0.7 * column.error_norm),
                epsilon * column.error_norm, column.error_norm};
    }

    void descend() {
        // The gradient and the image of the direction are never needed together.
        Buffer<T> direction(weights_.size(), 0), shared(std::max(weights_.size(), errors_.size()));
        const std::span gradient(shared.data(), weights_.size()),
            image(shared.data(), errors_.size());
        std::vector<Descent> descents;
        descents.reserve(width_);
        for (const Column& column : column_) descents.push_back(start_descent(column));
        PerColumn factors(width_), weight_factors(width_);

        while (std::ranges::any_of(descents, &Descent::moving)) {
            if (report_.iterations == options_.max_iterations) {
                if (report_.outcome == FitOutcome::converged)
                    report_.outcome = FitOutcome::out_of_iterations;
                return;
            }
            columns_.clear(gradient);
            codes_.add_transposed(0, keys_, errors_.data(), {width_}, gradient.data());
            const PerColumn gammas = columns_.dot(gradient, gradient);
            for (std::size_t c = 0; c < width_; ++c) {
                if (descents[c].stops_on_flat(gammas[c], epsilon))
                    report_.outcome = FitOutcome::inconsistent;
                factors[c] = descents[c].beta(gammas[c]);
            }
            columns_.scale_and_add(direction, factors, gradient);

            columns_.clear(image);
            codes_.recall(0, keys_, direction.data(), {width_}, image.data());
            const PerColumn products = columns_.dot(image, errors_),
                            squares = columns_.dot(image, image);
            for (std::size_t c = 0; c < width_; ++c) {
                factors[c] = -descents[c].alpha(products[c], squares[c]);
                weight_factors[c] = -factors[c] * column_[c].scale;
            }
            columns_.add_scaled(weights_, weight_factors, direction);
            columns_.add_scaled(errors_, factors, image);

            const double residual = stop_finished(descents);
            ++report_.iterations;
            if (options_.progress) options_.progress(report_.iterations, residual);
            poll_interrupt();
        }
    }

    // Stops the columns that the recurrence finds good enough, and returns the worst residual.
    double stop_finished(std::vector<Descent>& descents) const {
        const PerColumn squares = columns_.dot(errors_, errors_);
        double residual = 0;
        for (std::size_t c = 0; c < width_; ++c) {
            Descent& descent = descents[c];
            descent.error_norm = std::sqrt(squares[c]);
            descent.moving &= descent.error_norm > descent.least_norm;
            if (squares[c] > 0)
                residual = std::max(residual, descent.error_norm / column_[c].value_norm);
        }
        if (std::ranges::any_of(descents, &Descent::may_be_done)) {
            const PerColumn excesses = columns_.count_above(errors_, limits_, aim);
            for (std::size_t c = 0; c < width_; ++c) {
                if (descents[c].may_be_done() && excesses[c] == 0) descents[c].moving = false;
            }
        }
        return residual;
    }

    bool holds(const Column& column) const {
        return column.within_limits && column.residual() <= options_.tolerance;
    }

    bool all_hold() const {
        return std::ranges::all_of(column_, [&](const Column& column) { return holds(column); });
    }

    bool improved_on(const std::vector<Column>& before) const {
        return std::ranges::equal(column_, before, [&](const Column& now, const Column& then) {
            return holds(now) || now.error_norm < 0.8 * then.error_norm;
        });
    }

    const Codes<T>& codes_;
    const InputMatrix& values_;
    std::span<T> weights_;
    const FitOptions& options_;
    std::size_t keys_ = values_.rows, width_ = values_.columns;
    Columns<T> columns_{width_};
    std::vector<Column> column_ = std::vector<Column>(width_);
    Buffer<T> errors_ = Buffer<T>(keys_ * width_), limits_ = Buffer<T>(keys_ * width_);
    FitReport report_{.pairs = keys_};
};

template <class T>
std::optional<std::pair<std::size_t, std::size_t>> find_conflict(const Codes<T>& codes,
                                                                 const InputMatrix& values) {
    // An open-addressed table of the first key that has each code, plus one.
    Buffer<std::size_t> slots(2 * values.rows, 0);
    Buffer<typename Codes<T>::Signature> signatures(values.rows);
    std::vector<double> first(values.columns), second(values.columns);
    for (std::size_t key = 0; key < values.rows; ++key) {
        if (key % 1024 == 0) poll_interrupt();
        const auto signature = signatures[key] = codes.signature(key);
        std::size_t slot = signature.fingerprint % slots.size();
        while (slots[slot] != 0 &&
               signatures[slots[slot] - 1].fingerprint != signature.fingerprint) {
            slot = (slot + 1) % slots.size();
        }
        if (slots[slot] == 0) {
            slots[slot] = key + 1;
            continue;
        }
        const std::size_t earlier = slots[slot] - 1;
        values.read(earlier, earlier + 1, first.data());
        values.read(key, key + 1, second.data());
        if (signatures[earlier].starts_negative != signature.starts_negative) {
            for (double& value : second) value = -value;
        }
        if (first != second) return std::pair(earlier, key);
    }
    return std::nullopt;
}

}  // namespace

template <class T>
FitReport solve(const Codes<T>& codes, const InputMatrix& values, std::span<T> weights,
                const FitOptions& options) {
    FitReport report = Solver<T>(codes, values, weights, options).run();
    const bool explained =
        report.outcome == FitOutcome::converged || report.outcome == FitOutcome::out_of_precision;
    if (options.strict && !explained) report.conflict = find_conflict(codes, values);
    return report;
}

template FitReport solve(const Codes<float>&, const InputMatrix&, std::span<float>,
                         const FitOptions&);
template FitReport solve(const Codes<double>&, const InputMatrix&, std::span<double>,
                         const FitOptions&);

}  // namespace assocmem
