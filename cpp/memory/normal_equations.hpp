// The sums behind ridge regression on codes B, weights D and values Y: G = B'DB and R = B'DY.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "memory/value_sums.hpp"

namespace assocmem {

// Adding to G costs a pass over it, so codes wait in a queue until there are enough of them. Until
// the first pass there is no G at all, and the queue is the whole of B: it is `listed`.
//
// The owner serialises calls. One that refuses its input changes nothing, and an interrupt keeps
// the pairs taken so far.
class NormalEquations {
  public:
    static constexpr std::size_t max_size = 32768, max_width = std::size_t{1} << 24;
    static constexpr std::size_t max_pairs = std::size_t{1} << 53;
    static constexpr double largest_value = 1e200, largest_weight = 1e50;

    struct Pairs {
        const Keys& keys;
        const InputMatrix& values;
        const InputMatrix* weights;  // one column, or null for weights of 1
    };

    // The pairs since `start_journal`, from which a solution can be updated.
    struct Journal {
        WeightedCodes rows;
        std::vector<double> values;
        double decay;  // of all that came before
        std::size_t capacity;
    };

    NormalEquations(std::shared_ptr<const Hash> hash, std::size_t width);

    const Hash& hash() const { return *hash_; }
    std::size_t width() const { return sums_.width(); }
    std::size_t pairs() const { return pairs_; }
    bool listed() const { return triangle_.empty(); }

    // Whether any weight was other than 1, and whether any has decayed.
    bool weighted() const { return weighted_; }
    bool decayed() const { return decayed_; }

    // Each pair halves the weight of the one `half_life` before it. That may be infinite.
    void add(const Pairs& pairs, double half_life);
    void remove(const Pairs& pairs);

    // `other` is another object, with an equal hash. Its pairs count as the later ones.
    void merge(NormalEquations& other, double half_life);

    const ValueSums& sums() const { return sums_; }
    void widen(std::size_t width, std::span<const std::int64_t> places);

    // B and D, while they are listed. They are sorted, so that no result depends on their order.
    WeightedCodes list() const;

    // The packed lower triangle of G. This ends the listing.
    std::span<const double> triangle();

    // Writes the first `rows` rows of that triangle, without a pass over the rest.
    void leading_rows(std::size_t rows, double* out);

    // The journal ends at any change but `add`, and when it would exceed `capacity` pairs.
    void start_journal(std::size_t capacity);
    const std::optional<Journal>& journal() const { return journal_; }

    // These fill an object that is still empty. `weights` may be empty, for weights of 1.
    void restore_codes(std::span<const std::uint64_t> words, std::span<const double> weights);
    void restore_triangle(const InputMatrix& triangle, std::size_t pairs);
    void restore_flags(bool weighted, bool decayed);
    void restore_sums(int bin, std::span<const double> sums,
                      std::span<const std::uint64_t> checksums) {
        sums_.restore(bin, sums, checksums);
    }

  private:
    struct Block;

    void require_pairs(const Pairs& pairs) const;
    void require_room(std::size_t more_pairs) const;
    void require_precision_left(const InputMatrix& removed_weights) const;
    Block read(const Pairs& pairs, std::size_t begin, std::size_t end, double half_life) const;
    void take(const Pairs& pairs, double half_life, int sign);
    void decay(double factor);
    void make_room();
    void allocate_triangle();
    void empty_queue();

    std::shared_ptr<const Hash> hash_;
    ValueSums sums_;
    std::size_t pairs_ = 0;
    bool weighted_ = false, decayed_ = false;

    // G = triangle_scale_ * triangle_ + the queue's B'DB. A removed pair has a negative weight.
    Buffer<double> triangle_;
    double triangle_scale_ = 1;
    WeightedCodes queue_;
    std::size_t next_row_ = 0;  // after an interrupt, the rows above it have the queue already

    std::optional<Journal> journal_;
};

}  // namespace assocmem
