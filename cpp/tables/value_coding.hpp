// How the values of a static map become codes of as few bits as their range needs.
#pragma once

#include <span>
#include <vector>

#include "kernels/fuse_layout.hpp"
#include "runtime/input_matrix.hpp"

namespace assocmem::tables {

// Of a column's bit patterns, with the sign bit of signed integers flipped so that they keep their
// order. `ones` is the OR of them all, whose trailing zeros need no room.
struct Range {
    std::uint64_t lowest, highest, ones;
};

std::vector<Range> ranges_of(const InputMatrix& values);

class ValueCoding {
  public:
    ValueCoding(Scalar scalar, std::span<const Range> ranges, unsigned check_bits);

    Scalar scalar() const { return scalar_; }
    SlotLayout layout() const;

    // Writes the codes that one column of `values` has in the given rows.
    void encode(const InputMatrix& values, std::size_t column, std::span<const std::uint32_t> rows,
                std::uint64_t* codes) const;

  private:
    Scalar scalar_;
    std::vector<Column> columns_;
    unsigned check_bits_;
    std::size_t slot_bits_;
};

// Whether two rows have the same bits.
bool same_value(const InputMatrix& values, std::size_t first, std::size_t second);

}  // namespace assocmem::tables
