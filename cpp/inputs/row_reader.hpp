// Reads the rows of float or double from input of any layout. Rows that lie across the cache lines,
// as a data frame's do, are read in groups, so that each line is fetched once.
#pragma once

#include <algorithm>

#include "runtime/buffer.hpp"
#include "runtime/input_matrix.hpp"

namespace assocmem {

// How many rows are best read together: 1, unless they lie across the lines.
std::size_t row_group(const InputMatrix& matrix);

// Converts rows [begin, end) to consecutive rows of `out`.
template <class T>
void read_rows(const InputMatrix& matrix, std::size_t begin, std::size_t end, T* out);

// The same for rows that lie across the lines, which it writes `stride` apart.
template <class T>
void gather_rows(const InputMatrix& matrix, std::size_t begin, std::size_t end, T* out,
                 std::size_t stride);

// Gives the rows [begin, end) one by one.
template <class T>
class RowReader {
  public:
    RowReader(const InputMatrix& matrix, std::size_t begin, std::size_t end)
        : matrix_(matrix),
          next_(begin),
          end_(end),
          group_(end - begin > 1 ? row_group(matrix) : 1) {}

    void read_next(T* out) {
        if (group_ == 1) {
            matrix_.read(next_, next_ + 1, out);
        } else {
            if (used_ == held_.size()) refill();
            std::copy_n(&held_[used_], matrix_.columns, out);
            used_ += stride();
        }
        ++next_;
    }

  private:
    // An odd number of whole lines, so that the rows fall in different sets of the cache.
    std::size_t stride() const {
        constexpr std::size_t line = cache_line / sizeof(T);
        return (ceil_div(matrix_.columns, line) | 1) * line;
    }

    void refill() {
        const std::size_t count = std::min(group_, end_ - next_);
        held_.resize(count * stride());
        gather_rows(matrix_, next_, next_ + count, held_.data(), stride());
        used_ = 0;
    }

    const InputMatrix& matrix_;
    std::size_t next_, end_, group_, used_ = 0;
    Buffer<T> held_;
};

}  // namespace assocmem
