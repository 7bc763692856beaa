#include "graph/options.hpp"

#include <cmath>
#include <sstream>
#include <stdexcept>

namespace assocmem::graph {

void refuse(const std::string& name, const std::string& expected, double value) {
    std::ostringstream message;
    message.precision(15);
    message << name << " must be " << expected << ", got " << value;
    throw std::invalid_argument(message.str());
}

void refuse_input(const std::string& name, double value) {
    const bool is_huge = std::isfinite(value) && value > 1;
    refuse(name, is_huge ? "at most 1e200" : "finite and above 1", value);
}

void Options::check() const {
    if (!std::isfinite(mu)) refuse("mu", "finite", mu);
    if (!(std::isfinite(sigma) && sigma >= 1 / max_input)) {
        refuse("sigma", "finite and above 0 (at least 1e-200)", sigma);
    }
    if (!is_valid_input(initial_mass)) refuse_input("initial_mass", initial_mass);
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
