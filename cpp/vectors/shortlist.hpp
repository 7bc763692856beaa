// The best rows for one query, found by branch and bound.
//
// A row ranks by its key: the smaller of its score and the upper bound that its signs give. Nearly
// always that is the score. But the bound holds for the key without exception, so the result is the
// same in whatever order, and on however many threads, the rows are visited. Ties go by id.
#pragma once

#include <limits>

#include "vectors/query.hpp"
#include "vectors/rows.hpp"

namespace assocmem::vectors {

struct Match {
    float key, score;
    Location location;
};

// Whether a has the higher value, or an equal one and the lower id. Numbers come before texts.
struct Better {
    const Rows* rows;
    float Match::* value;

    bool operator()(const Match& a, const Match& b) const {
        return a.*value != b.*value ? a.*value > b.*value : lower_id(a.location, b.location);
    }
    bool lower_id(Location a, Location b) const;
};

class Shortlist {
  public:
    Shortlist(const Format& format, const Rows& rows, std::size_t k);

    // No row with a lower key can enter.
    float threshold() const { return threshold_; }

    // Starts on the rows of another centre.
    Query& start(const float* rotated, const Centre& centre);
    const Query& query() const { return queries_.back(); }

    // Scores a row whatever its signs say.
    void score(Location location);

    // Notes the rows that the scan found in a page.
    void add(std::uint32_t page, const PageHits& hits);
    // Scores the noted rows that are likely to enter, and so raises the threshold. The others wait:
    // by the end, most of them are out of reach.
    void score_likely();
    void score_waiting();

    // In no order.
    const std::vector<Match>& matches() const { return heap_; }

  private:
    struct Candidate {
        Query::Estimate estimate;
        Location location;
        std::uint32_t query;
    };

    void score(const Candidate& candidate);
    void offer(const Match& match);

    const Format* format_;
    const Rows* rows_;
    std::size_t k_;
    float threshold_ = -std::numeric_limits<float>::infinity();
    std::vector<Match> heap_;
    std::vector<Query> queries_;
    std::vector<Candidate> likely_, waiting_;
};

}  // namespace assocmem::vectors
