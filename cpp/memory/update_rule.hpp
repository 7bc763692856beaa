// The Kaczmarz method, or normalised LMS, by which `Memory::store` changes the weights pair by
// pair.
#pragma once

#include "memory/codes.hpp"

namespace assocmem {

// Pairs are stored a run at a time. Every pair of a run is recalled from the same weights, and the
// steps of the earlier ones reach it through the overlaps of their codes. That forward substitution
// gives the rule exactly.
template <class T>
class UpdateRule {
  public:
    // For at most `pairs` >= 1 at a time, whose codes have `active` non-zero entries.
    UpdateRule(const Codes<T>& codes, std::size_t active, std::size_t width, std::size_t pairs);

    std::size_t run_length() const { return run_; }

    // Stores the first `count` codes. `steps` holds their negated values, and is overwritten. A
    // pair's step is its error times its row of `gains`, whose rows are `gain_stride` apart.
    // An interrupt leaves the first few pairs stored, in all columns.
    void apply(std::size_t count, T* steps, const T* gains, std::size_t gain_stride, T* weights);

  private:
    const Codes<T>& codes_;
    std::size_t width_, run_;
    std::size_t stretch_;  // the pairs between two polls, in whole runs
    std::size_t slice_;    // the columns that one thread takes
    Buffer<std::int32_t> overlaps_;
};

}  // namespace assocmem
