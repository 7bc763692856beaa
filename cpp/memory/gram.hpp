// Counts B'B, exactly, into a packed lower triangle.
#pragma once

#include <cstdint>

#include "memory/code_list.hpp"

namespace assocmem {

// Where a row starts in a packed lower triangle, and so the length of one with that many rows.
constexpr std::size_t triangle_start(std::size_t row) { return row * (row + 1) / 2; }

// Adds sign * B'B to the triangle's rows from `next_row` on, and advances `next_row` as it goes.
// After an interrupt, another call with the same codes finishes the job.
void count_gram(const CodeList& codes, int sign, std::int64_t* triangle, std::size_t& next_row);

}  // namespace assocmem
