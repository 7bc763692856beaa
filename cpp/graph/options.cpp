#include "graph/options.hpp"

#include <cmath>
#include <numbers>
#include <sstream>
#include <stdexcept>

namespace assocmem::graph {

void refuse(const std::string& name, const std::string& expected, double value,
            const std::string& advice) {
    std::ostringstream message;
    message.precision(15);
    message << name << " must be " << expected << ", got " << value << advice;
    throw std::invalid_argument(message.str());
}

void refuse_input(const std::string& name, double value, const Options& options, int least,
                  const std::string& advice) {
    if (std::isfinite(value) && value > least) {
        refuse(name, options.half_life ? "at most 1e100 with a half-life" : "at most 1e200", value);
    }
    refuse(name, "finite and above " + std::to_string(least), value,
           std::isfinite(value) ? advice : "");
}

double Options::mass_gain(double weight) const {
    const double log_weight = std::log(weight);
    const double z = (log_weight - mu) / sigma;
    return log_weight + 1 / (weight * std::numbers::pi * sigma * (1 + z * z));
}

// f(e) is above 1, and no Cauchy density is wide and high enough to hold f there all the way down.
double Options::neutral_weight() const {
    constexpr double step = 1.0 / 256;
    double high = std::numbers::e, low = high - step;
    while (low > 1 + step && mass_gain(low) >= 1) {
        high = low;
        low -= step;
    }
    for (int halving = 0; halving < 48; ++halving) {
        const double middle = (low + high) / 2;
        (mass_gain(middle) < 1 ? low : high) = middle;
    }
    return high;
}

void Options::check_mass(const std::string& name, double mass) const {
    if (!(mass > 1 && mass <= largest_input())) refuse_input(name, mass, *this);
}

void Options::check_time(const std::string& name, double time) const {
    if (!half_life) {
        throw std::invalid_argument(name + " needs a graph with a half_life, and this has none");
    }
    if (!(std::abs(time) <= max_timed_input)) refuse(name, "within 1e100 of 0", time);
}

void Options::check() const {
    if (!std::isfinite(mu)) refuse("mu", "finite", mu);
    if (!(std::isfinite(sigma) && sigma >= 1 / max_input)) {
        refuse("sigma", "finite and above 0 (at least 1e-200)", sigma);
    }
    check_mass("initial_mass", initial_mass);
    if (half_life && !(*half_life >= 1 / max_timed_input && *half_life <= max_timed_input)) {
        refuse("half_life", "from 1e-100 to 1e100", *half_life);
    }
    if (threshold && !std::isfinite(*threshold)) refuse("threshold", "finite", *threshold);
    if (max_edges == 0U) refuse("max_edges", "at least 1", 0);
}

void RecallOptions::check() const {
    if (!(restart >= 1e-4 && restart <= 1)) refuse("restart", "from 0.0001 to 1", restart);
    if (!std::isfinite(mass_prior)) refuse("mass_prior", "finite", mass_prior);
    if (!(std::isfinite(tolerance) && tolerance > 0))
        refuse("tol", "finite and above 0", tolerance);
}

}  // namespace assocmem::graph
