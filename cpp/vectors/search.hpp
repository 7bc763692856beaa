// Finds the best rows for a batch of queries.
#pragma once

#include <optional>

#include "vectors/coder.hpp"
#include "vectors/shortlist.hpp"

namespace assocmem::vectors {

class Search {
  public:
    // Searches the rows in `among`, which may repeat, or else all. `k` is cut to their number.
    Search(const Coder& coder, const Centres& centres, const Rows& rows, std::size_t k,
           const std::optional<Buffer<Location>>& among);

    std::size_t k() const { return k_; }

    // For each query, `k` matches in the order of their scores.
    Buffer<Match> run(const InputMatrix& queries) const;

  private:
    // Part `index` of `count` of the rows.
    struct Part {
        std::size_t index, count;

        template <class Items>
        auto of(const Items& items) const {
            const std::size_t begin = items.size() * index / count;
            return std::span(items).subspan(begin, items.size() * (index + 1) / count - begin);
        }
    };

    void allow(const Buffer<Location>& among);
    std::uint64_t candidates_in(std::uint32_t page) const;
    void list_candidates();

    std::vector<Shortlist> search(const float* queries, std::size_t count, Part part) const;
    void score_listed(const float* query, Part part, Shortlist& shortlist) const;
    void scan(const float* queries, Part part, std::span<Shortlist> shortlists) const;

    const Coder& coder_;
    const Centres& centres_;
    const Rows& rows_;
    std::size_t k_, candidates_;
    // Few candidates are listed, segment by segment, and all scored. Many are scanned, and then a
    // search among some has a word of bits for each page.
    Buffer<Location> listed_;
    Buffer<std::uint64_t> allowed_;
};

// The score that callers see.
float reported_score(Metric metric, float score);

}  // namespace assocmem::vectors
