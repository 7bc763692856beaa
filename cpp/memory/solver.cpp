// Conjugate gradients on the normal equations (CGLS), each column with its own step lengths.
// Every step lies in the span of the codes, which makes the total change the smallest possible.
#include "memory/solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "memory/columns.hpp"
#include "runtime/interrupt.hpp"

namespace assocmem {
namespace {

// Half of what rounding allows, since a recall in another batch may round a little differently.
constexpr double integer_margin = 0.25;

// The scalars of one column's conjugate gradients. A slope is the squared norm of the gradient.
struct Descent {
    bool moving;
    double goal, error_norm;
    double slope = 0;
    double curvature = 0;  // the largest seen, a lower bound on the top eigenvalue of B'B

    // Stops at a least-squares answer, where the gradient is no more than rounding error.
    bool stops_on_flat(double new_slope, double epsilon) {
        const double noise = 20 * epsilon * error_norm;
        const bool flat = moving && new_slope <= noise * noise * curvature;
        moving &= !flat;
        return flat;
    }

    double momentum(double new_slope) {
        const double previous = std::exchange(slope, new_slope);
        return moving && previous > 0 ? new_slope / previous : 0;
    }

    // An exact line search, so that rounding can never make the error grow.
    double step(double along, double length) {
        if (!moving || length == 0) return 0;
        curvature = std::max(curvature, length / slope);
        return along / length;
    }

    void arrive(double norm) {
        error_norm = norm;
        moving &= norm > goal;
    }
};

template <class T>
class Solver {
  public:
    Solver(const Codes<T>& codes, const InputMatrix& values, std::span<T> weights,
           const FitOptions& options)
        : codes_(codes), values_(values), weights_(weights), options_(options) {}

    // The recurrence drifts from the true errors, so descend, measure, and descend again from
    // there.
    FitReport run() {
        recall(weights_, errors_);
        choose_scales();
        measure();
        while (report_.outcome == FitOutcome::converged && !all_hold()) {
            const std::vector<Column> before = column_;
            descend();
            recall(weights_, errors_);
            measure();
            if (report_.outcome == FitOutcome::converged && !improved_on(before)) {
                report_.outcome = FitOutcome::out_of_precision;
            }
        }
        if (all_hold()) {
            report_.outcome = integers_fit_ ? FitOutcome::converged : FitOutcome::out_of_precision;
        }
        return report_;
    }

  private:
    static constexpr double epsilon = std::numeric_limits<T>::epsilon();

    // Errors are kept in units of `scale`, so that their squares neither overflow nor vanish.
    struct Column {
        double scale = std::numeric_limits<T>::min();
        double value_norm = 0, error_norm = 0;
        double max_error = 0;  // unscaled
        bool all_zero = true;

        double residual() const { return error_norm == 0 ? 0 : error_norm / value_norm; }
    };

    // Calls use(place, column, value) on each value, unrounded.
    template <class Use>
    void for_values(const Use& use) {
        const std::size_t block = ceil_div(4096, width_);
        Buffer<double> exact(block * width_);
        for (std::size_t begin = 0; begin < keys_; begin += block) {
            const std::size_t count = std::min(block, keys_ - begin);
            values_.read(begin, begin + count, exact.data());
            for (std::size_t at = 0; at < count * width_; at += width_) {
                for (std::size_t c = 0; c < width_; ++c)
                    use(begin * width_ + at + c, column_[c], exact[at + c]);
            }
            poll_interrupt();
        }
    }

    void recall(std::span<const T> weights, std::span<T> out) const {
        columns_.clear(out);
        codes_.recall(0, keys_, weights.data(), {width_}, out.data());
    }

    // Needs the present recalls in `errors_`. They are the yardstick for a column of zeros.
    void choose_scales() {
        for_values([&](std::size_t place, Column& column, double value) {
            column.scale =
                std::max({column.scale, std::abs(value), std::abs(double{errors_[place]})});
            column.all_zero &= value == 0;
            integers_fit_ &=
                !values_.holds_integers() || std::abs(value) * epsilon <= integer_margin;
        });
        for_values([&](std::size_t place, Column& column, double value) {
            const double scaled = (column.all_zero ? errors_[place] : value) / column.scale;
            column.value_norm += scaled * scaled;
        });
        for (Column& column : column_) column.value_norm = std::sqrt(column.value_norm);
    }

    // Turns the recalls in `errors_` into errors.
    void measure() {
        for (Column& column : column_) column.error_norm = column.max_error = 0;
        for_values([&](std::size_t place, Column& column, double value) {
            const double error = value - errors_[place], scaled = error / column.scale;
            errors_[place] = static_cast<T>(scaled);
            column.error_norm += scaled * scaled;
            column.max_error = std::max(column.max_error, std::abs(error));
        });
        report_.residual = report_.max_error = 0;
        for (Column& column : column_) {
            if (!std::isfinite(column.error_norm)) {
                throw std::overflow_error("the weights for these values overflow: scale them down");
            }
            column.error_norm = std::sqrt(column.error_norm);
            report_.residual = std::max(report_.residual, column.residual());
            report_.max_error = std::max(report_.max_error, column.max_error);
        }
    }

    // The norm of error to descend to: below what is needed, but no further than rounding can
    // follow.
    double goal(const Column& column) const {
        double norm =
            std::min(0.9 * options_.tolerance * column.value_norm, 0.7 * column.error_norm);
        if (values_.holds_integers()) {
            norm = std::min(norm, column.error_norm * 0.2 * integer_margin / column.max_error);
        }
        return std::max(norm, epsilon * column.error_norm);
    }

    void descend() {
        // The gradient and the image of the direction are never needed together.
        Buffer<T> direction(weights_.size(), 0), shared(std::max(weights_.size(), errors_.size()));
        const std::span gradient(shared.data(), weights_.size()),
            image(shared.data(), errors_.size());
        std::vector<Descent> descents;
        descents.reserve(width_);
        for (const Column& column : column_)
            descents.push_back({!holds(column), goal(column), column.error_norm});
        PerColumn factors(width_), weight_factors(width_);

        while (std::ranges::any_of(descents, &Descent::moving)) {
            if (report_.iterations == options_.max_iterations) {
                if (report_.outcome == FitOutcome::converged)
                    report_.outcome = FitOutcome::out_of_iterations;
                return;
            }
            columns_.clear(gradient);
            codes_.spread(0, keys_, errors_.data(), {width_}, gradient.data());
            const PerColumn slopes = columns_.dot(gradient, gradient);
            for (std::size_t c = 0; c < width_; ++c) {
                if (descents[c].stops_on_flat(slopes[c], epsilon))
                    report_.outcome = FitOutcome::inconsistent;
                factors[c] = descents[c].momentum(slopes[c]);
            }
            columns_.scale_and_add(direction, factors, gradient);

            recall(direction, image);
            const PerColumn along = columns_.dot(image, errors_),
                            lengths = columns_.dot(image, image);
            for (std::size_t c = 0; c < width_; ++c) {
                factors[c] = -descents[c].step(along[c], lengths[c]);
                weight_factors[c] = -factors[c] * column_[c].scale;
            }
            columns_.add_scaled(weights_, weight_factors, direction);
            columns_.add_scaled(errors_, factors, image);

            const PerColumn squares = columns_.dot(errors_, errors_);
            double residual = 0;
            for (std::size_t c = 0; c < width_; ++c) {
                descents[c].arrive(std::sqrt(squares[c]));
                if (squares[c] > 0)
                    residual = std::max(residual, descents[c].error_norm / column_[c].value_norm);
            }
            ++report_.iterations;
            if (options_.progress) options_.progress(report_.iterations, residual);
            poll_interrupt();
        }
    }

    bool holds(const Column& column) const {
        return column.residual() <= options_.tolerance &&
               (!values_.holds_integers() || column.max_error <= integer_margin);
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
    Buffer<T> errors_ = Buffer<T>(keys_ * width_);
    bool integers_fit_ = true;
    FitReport report_;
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
