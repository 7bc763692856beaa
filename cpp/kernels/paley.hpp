// Hadamard matrices by Paley's two constructions, over any finite field of odd size. Kernels use
// them at compile time only.
#pragma once

#include <cstddef>
#include <cstdint>

namespace assocmem {

class PaleyMatrix {
  public:
    static constexpr std::size_t max_order = 1024;

    // The size of the field that gives `order`, by the first construction if it can; or else 0.
    static constexpr std::size_t field_for(std::size_t order) {
        if (order == 0 || order % 4 != 0 || order > max_order) return 0;
        if (is_prime_power(order - 1)) return order - 1;
        return order % 8 == 4 && is_prime_power(order / 2 - 1) ? order / 2 - 1 : 0;
    }

    // Needs an order that has a field.
    constexpr explicit PaleyMatrix(std::size_t order)
        : size_(field_for(order)), prime_(least_factor(size_)) {
        // Tries the polynomials t^degree = rule, with the rule's constant term changing slowest.
        for (std::size_t index = size_ / prime_; !mark_squares(reversed(index));) ++index;
    }

    // +1 or -1.
    constexpr int operator()(std::size_t row, std::size_t column) const {
        if (size_ % 4 == 3) return row == column ? 1 : column == 0 ? -1 : conference(row, column);
        const int corner = row % 2 == 1 && column % 2 == 1 ? -1 : 1;
        if (row / 2 != column / 2) return corner * conference(row / 2, column / 2);
        return row % 2 == 0 && column % 2 == 0 ? 1 : -1;
    }

  private:
    static constexpr std::size_t least_factor(std::size_t number) {
        std::size_t factor = 2;
        while (number % factor != 0) ++factor;
        return factor;
    }

    static constexpr bool is_prime_power(std::size_t number) {
        const std::size_t prime = least_factor(number);
        while (number % prime == 0) number /= prime;
        return number == 1;
    }

    // An element of the field is a polynomial in t, whose coefficients are its digits in base p.
    constexpr std::size_t add_multiple(std::size_t a, std::size_t times, std::size_t b) const {
        std::size_t sum = 0;
        for (std::size_t place = 1; place < size_; place *= prime_) {
            sum += (a / place + times * (b / place)) % prime_ * place;
        }
        return sum;
    }

    constexpr std::size_t reversed(std::size_t element) const {
        std::size_t result = 0;
        for (std::size_t place = 1; place < size_; place *= prime_) {
            result = result * prime_ + element / place % prime_;
        }
        return result;
    }

    // Walks through the powers of t, of which the even ones are squares. Returns whether they
    // reached every nonzero element, as they do for a primitive polynomial.
    constexpr bool mark_squares(std::size_t rule) {
        std::size_t power = 1, exponent = 0;
        do {
            character_[power] = exponent++ % 2 == 0 ? 1 : -1;
            power = add_multiple(power * prime_ % size_, power * prime_ / size_, rule);
        } while (power != 1);
        return exponent == size_ - 1;
    }

    // Off the diagonal: the quadratic character of a difference, inside a border of ones.
    constexpr int conference(std::size_t row, std::size_t column) const {
        if (row == 0 || column == 0) return 1;
        return character_[add_multiple(row - 1, prime_ - 1, column - 1)];
    }

    std::size_t size_, prime_;
    std::int16_t character_[max_order] = {};
};

}  // namespace assocmem
