// Sums B'DB into a packed lower triangle. Whole weights give exact counts, up to 2^53.
#pragma once

#include "memory/weighted_codes.hpp"

namespace assocmem {

// Adds the rows [next_row, end_row) of B'DB to the triangle, and advances `next_row` as it goes.
// After an interrupt, another call with the same codes finishes the job.
void add_gram(const WeightedCodes& terms, double* triangle, std::size_t& next_row,
              std::size_t end_row);

}  // namespace assocmem
