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

    // Starts on the rows of another centre.
    Query& start(const float* rotated, const Centre& centre);

    // Scores a row whatever its signs say.
    void score(Location location);

    const Query& query() const { return queries_.back(); }

    // Starts the threshold at the k-th key among the best of these rows, without keeping them.
    void seed(std::span<const Leaders> leaders);

    // The hits of scans wait here, until `finish` or until it is full.
    void use_room(std::span<Hit> room) { waiting_ = room; }

    // A probe for a scan of `rows` rows. What it finds goes to `note`, after any `score_likely`.
    Probe probe(const std::uint8_t* tables, std::size_t rows);
    void note(const Probe& probe);
    // Scores the noted rows that are likely to enter, and so raises the threshold. The others wait:
    // by the end, most of them are out of reach.
    void score_likely();
    void finish();

    // In no order.
    const std::vector<Match>& matches() const { return heap_; }

  private:
    float key(const Hit& hit, float score) const;
    void score(const Hit& hit);
    bool is_likely(const Hit& hit) const;
    void drop_unreachable();
    void score_waiting();
    void offer(const Match& match);

    const Format* format_;
    const Rows* rows_;
    std::size_t k_;
    float threshold_ = -std::numeric_limits<float>::infinity();  // No lower key can enter.
    std::vector<Match> heap_;
    std::vector<Query> queries_;
    // These have their own counts, so that they can be filled without branches.
    std::span<Hit> waiting_;        // A hit's tag is the index of its query.
    Buffer<std::uint32_t> likely_;  // places in `waiting_`
    std::size_t waiting_count_ = 0, likely_count_ = 0;
};

}  // namespace assocmem::vectors
