// From rotated vectors to codes. Every `dim` is a multiple of `group_dims`, and sums of floats are
// taken in one order on all targets.
#pragma once

#include "kernels/vector_codes.hpp"

namespace assocmem::vectors {

// Describes a vector that was rounded to 16-bit multiples of `step`. The rest are in steps.
struct Rounded {
    float step, largest, squares;
};

// The sums of |x| and of |x| * level, over a rounded vector x and its code.
struct CodeSums {
    std::int32_t magnitudes, products;
};

// Describes a rounded query that was rounded again, to multiples of `step`, for the scan's tables.
// The rest are in those steps.
struct TableSums {
    float step;
    std::int32_t magnitudes;
    float squared_error;
};

struct QuantiserKernels {
    float (*dot)(const float* a, const float* b, std::size_t dim);
    float (*squared_distance)(const float* a, const float* b, std::size_t dim);
    void (*scale)(float* x, float factor, std::size_t dim);
    // sum += x - centre
    void (*add_difference)(const float* x, const float* centre, float* sum, std::size_t dim);

    // Rounds x - factor * centre as finely as lets a product with any levels fit 32 bits.
    Rounded (*round)(const float* x, const float* centre, float factor, std::size_t dim,
                     std::int16_t* out);

    // For 1, 2, 4 and 8 bits. The words of `signs` are consecutive.
    using Encode = CodeSums (*)(const std::int16_t* x, const Rounded& rounded, std::size_t dim,
                                std::uint8_t* signs, std::uint8_t* magnitudes);
    Encode encode[4];

    // An entry sums the magnitudes of those of four coordinates whose signs agree with its index.
    TableSums (*make_tables)(const std::int16_t* x, std::size_t dim, std::uint8_t* tables);

    static const QuantiserKernels baseline, avx2, avx512;
};

}  // namespace assocmem::vectors
