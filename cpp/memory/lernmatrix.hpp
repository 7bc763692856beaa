// Steinbuch's and Willshaw's memory: a matrix of bits, with a packed row for each input.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/buffer.hpp"
#include "runtime/input_matrix.hpp"
#include "runtime/lock.hpp"

namespace assocmem {

// Any thread may call any method. A call that refuses its input changes nothing.
class Lernmatrix {
  public:
    Lernmatrix(std::size_t key_dim, std::size_t value_dim);

    std::size_t key_dim() const { return key_dim_; }
    std::size_t value_dim() const { return value_dim_; }
    std::size_t words() const { return links_.size(); }

    // ORs in the outer product of each pair. An interrupt keeps the pairs stored so far.
    void store(const InputMatrix& keys, const InputMatrix& values);

    // Writes for each key the AND of the rows of its active inputs, or zeros if it has none.
    void recall(const InputMatrix& keys, bool* values) const;

    void copy_words(std::span<std::uint64_t> out) const;
    void set_words(std::span<const std::uint64_t> words);

  private:
    std::size_t key_dim_, value_dim_, key_words_, value_words_;
    Buffer<std::uint64_t> links_;
    mutable Lock lock_;
};

}  // namespace assocmem
