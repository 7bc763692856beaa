// An error-correcting hash: it tells which of its stored keys a noisy key stands for.
//
// A memory maps each centred key to an exact code of that key. A noisy key recalls a noisy code,
// and the nearest stored code by Hamming distance names the key.
#pragma once

#include <memory>
#include <span>

#include "kernels/bit_rows.hpp"
#include "memory/memory.hpp"

namespace assocmem {

// It never changes once built, so any thread may use it.
class Corrector {
  public:
    // Learns the keys, as far as the hash can tell them apart.
    Corrector(std::shared_ptr<const Hash> hash, std::size_t code_bits, std::uint64_t seed,
              const Keys& keys);

    // Restores what the three accessors below returned.
    Corrector(std::shared_ptr<const Hash> hash, std::size_t code_bits,
              std::span<const double> centre, std::span<const std::uint64_t> codes,
              Storage<float> weights);

    std::span<const double> centre() const { return centre_; }
    std::span<const std::uint64_t> codes() const { return {codes_.data(), count_ * words_}; }
    std::span<const float> weights() const { return memory_.weights(); }

    const Hash& hash() const { return memory_.hash(); }

    // For each key that it learned, the first stored key whose code is nearest to the recalled one.
    // That is the key itself unless learning failed, or two keys have one code.
    std::span<const std::int64_t> learned_as() const { return learned_as_; }

    // Writes the same for any keys, and the share of bits in which the two codes agree.
    void identify(const Keys& keys, std::int64_t* indices, double* agreements) const;

  private:
    void require_keys(const Keys& keys) const;
    void subtract_centre(const Keys& keys, std::size_t begin, std::size_t end, double* rows) const;
    Keys as_keys(const Buffer<double>& rows) const;
    Buffer<std::uint64_t> recall_codes(const Keys& keys, std::size_t begin, std::size_t end) const;
    void find_nearest(const BitRows& codes, std::int64_t* indices, double* agreements) const;
    void find_first_equal_codes();

    Memory<float> memory_;
    std::size_t words_, count_;
    Buffer<double> centre_;
    Buffer<std::uint64_t> codes_;
    Buffer<std::int64_t> learned_as_;
};

}  // namespace assocmem
