// Sums that do not depend on the order of their terms.
#pragma once

namespace assocmem::graph {

// A weight is put together from parts that were added at different times. In plain doubles, two
// edges with the same history would differ in the last bit, and rounding would pick the victim.
// So each term is split into a multiple of 2^-24 and a multiple of 2^-52 below 2^-25, and both
// parts add without error up to 2^29 and 2^26 terms. Beyond that they round as doubles do.
struct ExactSum {
    double coarse;
    double fine;

    static ExactSum of(double term) {
        const double coarse = to_coarse_grid(term);
        return {coarse, (term - coarse + 1.5) - 1.5};
    }

    // Keeps every bit of a small term, at the price of exact sums.
    static ExactSum unrounded(double term) {
        const double coarse = to_coarse_grid(term);
        return {coarse, term - coarse};
    }

    double value() const { return coarse + fine; }

    // The same sum with a small fine part, for one that is fed back into itself.
    ExactSum carried() const {
        const double carry = to_coarse_grid(fine);
        return {coarse + carry, fine - carry};
    }

    ExactSum operator+(ExactSum other) const { return {coarse + other.coarse, fine + other.fine}; }
    ExactSum operator-(ExactSum other) const { return {coarse - other.coarse, fine - other.fine}; }
    bool operator<(ExactSum other) const { return (*this - other).value() < 0; }

  private:
    static double to_coarse_grid(double term) { return (term + 0x1.8p28) - 0x1.8p28; }
};

}  // namespace assocmem::graph
