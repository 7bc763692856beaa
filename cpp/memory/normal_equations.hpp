// The sums behind ridge regression on codes B and values Y: G = B'B and R = B'Y.
#pragma once

#include <memory>
#include <span>

#include "memory/code_list.hpp"

namespace assocmem {

// Counting into G costs a pass over it, so codes wait until there are enough of them. Until the
// first count there is no G at all, and the waiting codes are the whole of B: it is `listed`.
//
// The owner serialises calls. One that refuses its input changes nothing, and an interrupt keeps
// the pairs taken so far.
class NormalEquations {
  public:
    static constexpr std::size_t max_size = 32768, max_width = std::size_t{1} << 24;
    static constexpr std::size_t max_pairs = std::size_t{1} << 53;
    static constexpr double largest_value = 1e200;

    NormalEquations(std::shared_ptr<const Hash> hash, std::size_t width);

    const Hash& hash() const { return *hash_; }
    std::size_t width() const { return width_; }
    std::size_t pairs() const { return pairs_; }
    bool listed() const { return triangle_.empty(); }

    void add(const Keys& keys, const InputMatrix& values);
    void remove(const Keys& keys, const InputMatrix& values);

    // `other` is another object, with an equal hash.
    void merge(NormalEquations& other);

    // R, by rows. Setting it may change the width.
    std::span<const double> sums() const { return {sums_.data(), hash_->size() * width_}; }
    void set_sums(std::span<const double> sums);

    // B, while it is listed. It is sorted, so that it tells nothing of the order of the pairs.
    const CodeList& codes();

    // The packed lower triangle of G. This ends the listing.
    std::span<const std::int64_t> triangle();

    // Each fills an object that is still empty.
    void restore_codes(std::span<const std::uint64_t> words);
    void restore_triangle(std::span<const std::int64_t> triangle, std::size_t pairs);

  private:
    struct Queue {
        CodeList codes;
        int sign;
        std::size_t next_row = 0;  // the rows of G above it have these codes already
    };

    void require_pairs(const Keys& keys, const InputMatrix& values) const;
    void require_room(std::size_t more_pairs) const;
    void take(const Keys& keys, const InputMatrix& values, Queue& queue);
    void spread(const CodeList& codes, const InputMatrix& values, std::size_t begin, int sign);
    void make_room(Queue& queue);
    void allocate_triangle();
    void count(Queue& queue);

    std::shared_ptr<const Hash> hash_;
    std::size_t width_, pairs_ = 0;
    Buffer<double> sums_;
    Buffer<std::int64_t> triangle_;
    Queue added_, removed_;
};

}  // namespace assocmem
