// The transform of lengths m * 2^k, as the Kronecker product of a Hadamard matrix of order m with
// Sylvester's matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/factor_kernels.hpp"
#include "transform/fwht.hpp"

namespace assocmem {

// The signs of Paley's matrix by rows, or none if his constructions give none of this order.
std::vector<std::int8_t> paley_signs(std::size_t order);

class Factor {
  public:
    // Takes the signs of a square matrix by rows. Throws std::invalid_argument unless `order` is
    // 1, 2 or a multiple of 4, as that of every Hadamard matrix is.
    Factor(std::span<const std::int8_t> signs, std::size_t order);

    std::size_t order() const { return order_; }
    SignMatrix matrix() const { return {order_, terms_.data(), compiled_}; }

  private:
    std::size_t order_;
    std::vector<SignedEntry> terms_;
    Compiled compiled_ = Compiled::no;
};

// Like the plain `fwht`, for a length that is the factor's order times a power of two. Sylvester's
// stages come first, then the factor, then the scale.
template <class T>
void fwht(const T* source, T* destination, const AxisShape& shape, const Factor& factor, T scale);

}  // namespace assocmem
