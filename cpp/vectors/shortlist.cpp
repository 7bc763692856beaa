#include "vectors/shortlist.hpp"

namespace assocmem::vectors {
namespace {

// What may wait for the end of a search.
constexpr std::size_t max_waiting = 4096, max_waiting_queries = 64;

}  // namespace

bool Better::lower_id(Location a, Location b) const {
    const Label left = rows->id(a), right = rows->id(b);
    if (left.is_text() != right.is_text()) return right.is_text();
    return left.is_text() ? left.text() < right.text() : left.number() < right.number();
}

Shortlist::Shortlist(const Format& format, const Rows& rows, std::size_t k)
    : format_(&format), rows_(&rows), k_(k) {
    heap_.reserve(k);
}

Query& Shortlist::start(const float* rotated, const Centre& centre) {
    if (queries_.size() == max_waiting_queries) {
        score_waiting();
        queries_.clear();
    }
    return queries_.emplace_back(*format_, rotated, centre);
}

void Shortlist::offer(const Match& match) {
    const Better better{rows_, &Match::key};
    if (heap_.size() == k_) {
        if (!better(match, heap_.front())) return;
        std::ranges::pop_heap(heap_, better);
        heap_.pop_back();
    }
    heap_.push_back(match);
    std::ranges::push_heap(heap_, better);
    if (heap_.size() == k_) threshold_ = heap_.front().key;
}

void Shortlist::score(Location location) {
    const float score = query().score(rows_->pages().row(location));
    if (score >= threshold_) offer({score, score, location});
}

void Shortlist::score(const Candidate& candidate) {
    const Query& query = queries_[candidate.query];
    const float score = query.score(rows_->pages().row(candidate.location));
    if (score < threshold_) return;
    offer({std::min(score, candidate.estimate.with(query.upper_bias(score))), score,
           candidate.location});
}

void Shortlist::add(std::uint32_t page, const PageHits& hits) {
    const auto index = static_cast<std::uint32_t>(queries_.size() - 1);
    for (std::uint64_t rest = hits.rows; rest != 0; rest &= rest - 1) {
        const int row = std::countr_zero(rest);
        const auto location = static_cast<Location>(page * page_rows + row);
        const Candidate candidate{query().estimate(rows_->pages().row(location), hits.sums[row]),
                                  location, index};
        if (candidate.estimate.with(query().centre_bias()) >= threshold_) {
            rows_->pages().prefetch_fine(location);
            likely_.push_back(candidate);
        } else {
            waiting_.push_back(candidate);
        }
    }
}

void Shortlist::score_likely() {
    for (const Candidate& candidate : likely_) {
        if (candidate.estimate.with(query().centre_bias()) >= threshold_) {
            score(candidate);
        } else {
            waiting_.push_back(candidate);
        }
    }
    likely_.clear();
    if (waiting_.size() > max_waiting) score_waiting();
}

void Shortlist::score_waiting() {
    if (waiting_.empty()) return;
    std::int32_t biases[max_waiting_queries];
    for (std::size_t index = 0; index < queries_.size(); ++index)
        biases[index] = queries_[index].upper_bias(threshold_);
    std::size_t count = 0;
    for (const Candidate candidate : waiting_) {
        waiting_[count] = candidate;
        count += candidate.estimate.with(biases[candidate.query]) >= threshold_;
    }
    for (std::size_t index = 0; index < count + rows_ahead; ++index) {
        if (index < count) rows_->pages().prefetch(waiting_[index].location);
        if (index >= rows_ahead) score(waiting_[index - rows_ahead]);
    }
    waiting_.clear();
}

}  // namespace assocmem::vectors
