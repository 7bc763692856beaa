// Finds the centres that vectors are coded against, while the vectors arrive.
//
// A code's error grows with the vector's distance from its centre, but each centre costs every
// query some time. So a centre never moves, and there are two reasons to open another:
//   drift: the mean of the rows that a centre took has moved far enough, for long enough;
//   a jump: a row is much farther from every recent centre than rows usually are.
#pragma once

#include <span>
#include <vector>

#include "vectors/format.hpp"

namespace assocmem::vectors {

struct Centre {
    // `samples` is the number of vectors that `position` is the mean of.
    Centre(Buffer<float> position, float samples);

    // The offset of a cosine or dot row for `x`: its length along this centre.
    float along(const float* x) const;

    Buffer<float> mean;
    float inverse_length;  // or 0, at the origin

    Buffer<float> residuals;  // the sum over `count` rows, of which old ones fade
    struct Statistics {
        float samples, count = 0;
        float spread = 0, seen = 0;  // the running mean of the squared residual, and over how many
    } statistics;
};

class Centres {
  public:
    std::size_t size() const { return centres_.size(); }
    const Centre& operator[](std::size_t index) const { return centres_[index]; }
    std::size_t nbytes() const;

    // The one that took the last row.
    std::size_t current() const { return current_; }
    void set_current(std::size_t index) { current_ = index; }

    std::uint32_t add(Centre centre);
    // Like `add`, unless there is a centre in the same place.
    std::uint32_t find_or_add(const Centre& centre);
    void erase(std::size_t index);

    // Chooses a centre for each of the consecutive `rows`. Needs at least one centre.
    // `total` is the number of rows in the memory, which limits that of the centres.
    // `foreseen` tells that the first centre is the mean of the batch that these rows come from.
    void assign(const float* rows, std::span<std::uint32_t> chosen, std::size_t total,
                bool foreseen);

  private:
    float leave_if_far(const float* row, float distance, bool may_open);
    bool has_drifted(bool foreseen) const;
    void follow_drift();

    std::vector<Centre> centres_;
    std::size_t current_ = 0;
};

// The mean of `count` consecutive rows.
Centre centre_of(const float* rows, std::size_t count, std::size_t dim);

}  // namespace assocmem::vectors
