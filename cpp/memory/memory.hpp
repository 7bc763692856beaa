// The hashed memory: weights W, from which a key with code b recalls b W.
#pragma once

#include <memory>
#include <span>

#include "hashing/hash.hpp"
#include "memory/codes.hpp"
#include "memory/solver.hpp"
#include "runtime/lock.hpp"
#include "runtime/storage.hpp"

namespace assocmem {

// Any thread may call any method. A call that refuses its input changes nothing.
template <class T>
class Memory {
  public:
    // Larger values would leave the sums over weights no room below infinity.
    static constexpr double largest_value = sizeof(T) == 4 ? 1e30 : 1e290;

    Memory(std::shared_ptr<const Hash> hash, std::size_t width);

    // Takes over `size * width` weights, or those of `padded_rows` with zeros in the padding.
    Memory(std::shared_ptr<const Hash> hash, std::size_t width, Storage<T> weights);

    const Hash& hash() const { return *hash_; }
    std::size_t width() const { return width_; }

    // Writes `width` values for each key.
    void recall(const Keys& keys, T* values) const;

    // Kaczmarz: for each pair in turn, W += rate * outer(b, y - b W) / active, in the columns where
    // `where` is not zero. An interrupt keeps the pairs stored so far.
    void store(const Keys& keys, const InputMatrix& values, double rate = 1,
               const InputMatrix* where = nullptr);

    // Keeps the solver's weights if it converged or the options are not strict.
    FitReport fit(const Keys& keys, const InputMatrix& values, const FitOptions& options);

    // The weights never move, but this view is not locked against a call in another thread.
    std::span<const T> weights() const { return {weights_.data(), hash_->size() * width_}; }
    void copy_weights(std::span<T> out) const;

  private:
    std::unique_ptr<Codes<T>> make_codes(Use use) const;
    std::size_t code_bytes() const;
    void require_pairs(const Keys& keys, const InputMatrix& values, const InputMatrix* where) const;

    std::shared_ptr<const Hash> hash_;
    const DenseHash* dense_;  // the same hash, or null if it is sparse
    std::size_t width_;
    Storage<T> weights_;
    mutable Lock lock_;
};

}  // namespace assocmem
