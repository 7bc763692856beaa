// Codes that are kept, without their keys, as the rows of a matrix B. `Codes` does the products.
#pragma once

#include <cstdint>
#include <span>

#include "memory/codes.hpp"

namespace assocmem {

// A code is `stride()` words: the bits of a dense one, or the entries of a sparse one.
class CodeList {
  public:
    using Code = std::span<const std::uint64_t>;

    explicit CodeList(const Hash& hash);

    const Hash& hash() const { return *hash_; }
    bool dense() const { return dense_ != nullptr; }
    std::size_t size() const { return size_; }
    std::size_t stride() const { return stride_; }
    Code operator[](std::size_t i) const { return {&words_[i * stride_], stride_}; }
    std::span<const std::uint64_t> words() const { return {words_.data(), size_ * stride_}; }
    BitRows bits(std::size_t begin, std::size_t end) const {
        return {&words_[begin * stride_], end - begin, stride_, stride_};
    }

    // Replaces the list with the codes of the keys [begin, end).
    void encode(const Keys& keys, std::size_t begin, std::size_t end);

    // Throws std::invalid_argument unless `words` are whole codes of the hash's form.
    void require_codes(std::span<const std::uint64_t> words) const;

    void append(std::span<const std::uint64_t> words);
    void clear() { resize(0); }

    // values += B weights, and weights += B' steps. The weights have `padded_rows`.
    void recall(const double* weights, std::size_t width, double* values) const;
    void add_transposed(const double* steps, std::size_t width, double* weights) const;

    // Writes B[begin:end] B[:end]'.
    void overlaps(std::size_t begin, std::size_t end, std::int32_t* out) const;

  private:
    void resize(std::size_t count);
    std::unique_ptr<Codes<double>> matrix(std::size_t width) const;

    const Hash* hash_;
    const DenseHash* dense_;  // the same hash, or null if it is sparse
    std::size_t stride_, size_ = 0;
    Buffer<std::uint64_t> words_;
};

}  // namespace assocmem
