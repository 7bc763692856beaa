// Hashes under which vectors at a small angle have similar codes.
#pragma once

#include "hashing/hash.hpp"
#include "hashing/projections.hpp"

namespace assocmem {

// The signs of `size` projections.
class SignHash final : public DenseHash {
  public:
    SignHash(std::size_t dim, std::size_t size, double bias, std::uint64_t seed);
    void encode(const Keys& keys, std::size_t begin, std::size_t end,
                std::uint64_t* codes) const override;

  private:
    Projections projections_;
};

// The signs of the `active` projections of largest magnitude; among equals, the first.
class TopHash final : public SparseHash {
  public:
    TopHash(std::size_t dim, std::size_t size, std::size_t active, double bias, std::uint64_t seed);
    void encode(const Keys& keys, std::size_t begin, std::size_t end,
                Entry* entries) const override;
    bool segmented() const override { return false; }

  private:
    void select(const Keys& keys, std::size_t begin, std::size_t end, float cutoff,
                Entry* entries) const;

    Projections projections_;
    float usual_cutoff_;  // in standard deviations; it affects speed alone
};

// One +1 in each table of 2^bits rows, at the number that `bits` signs spell.
class BucketHash final : public SparseHash {
  public:
    BucketHash(std::size_t dim, std::size_t tables, std::size_t bits, double bias,
               std::uint64_t seed);
    void encode(const Keys& keys, std::size_t begin, std::size_t end,
                Entry* entries) const override;

  private:
    std::size_t bits_;
    Projections projections_;
};

}  // namespace assocmem
