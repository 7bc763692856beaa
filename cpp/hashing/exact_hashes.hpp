// Hashes under which any two different keys have independent codes.
#pragma once

#include "hashing/hash.hpp"
#include "hashing/segments.hpp"

namespace assocmem {

class DenseExactHash final : public DenseHash {
  public:
    DenseExactHash(std::size_t size, std::uint64_t seed);
    void encode(const Keys& keys, std::size_t begin, std::size_t end,
                std::uint64_t* codes) const override;

  private:
    std::uint64_t salt_;
};

class SparseExactHash final : public SparseHash {
  public:
    SparseExactHash(std::size_t size, std::size_t active, std::uint64_t seed);
    void encode(const Keys& keys, std::size_t begin, std::size_t end,
                Entry* entries) const override;

  private:
    std::uint64_t salt_;
    Segments segments_;
};

}  // namespace assocmem
