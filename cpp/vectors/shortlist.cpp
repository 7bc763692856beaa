#include "vectors/shortlist.hpp"

#include <cmath>

namespace assocmem::vectors {
namespace {

// Hits from this many centres may wait for the end of a search.
constexpr std::size_t max_waiting_queries = 64;

// The offset of a hit that has been scored, whose estimates then fail every comparison.
constexpr float scored = std::numeric_limits<float>::quiet_NaN();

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
        finish();
        queries_.clear();
    }
    return queries_.emplace_back(*format_, rotated, centre);
}

void Shortlist::offer(const Match& match) {
    const Better better{rows_, &Match::key};
    if (heap_.size() < k_) {
        heap_.push_back(match);
        if (heap_.size() < k_) return;
        std::ranges::make_heap(heap_, better);
    } else if (better(match, heap_.front())) {
        // The standard library has no replacement of a heap's top, which takes half the steps.
        std::size_t hole = 0;
        for (std::size_t child = 1; child < k_; hole = child, child = 2 * hole + 1) {
            if (child + 1 < k_) child += better(heap_[child], heap_[child + 1]);
            if (better(heap_[child], match)) break;
            heap_[hole] = heap_[child];
        }
        heap_[hole] = match;
    }
    threshold_ = std::max(threshold_, heap_.front().key);
}

void Shortlist::score(Location location) {
    const float score = queries_.back().score(rows_->pages().row(location));
    if (score >= threshold_) offer({score, score, location});
}

float Shortlist::key(const Hit& hit, float score) const {
    const Query& query = queries_[hit.tag];
    return std::min(score, query.estimate(hit, query.upper_bias(score)));
}

void Shortlist::score(const Hit& hit) {
    const float score = queries_[hit.tag].score(rows_->pages().row(hit.location));
    if (score >= threshold_) offer({key(hit, score), score, hit.location});
}

void Shortlist::seed(std::span<const Leaders> leaders) {
    // Bisection finds an estimate that a few more than k rows reach, with no branch on a row.
    float low = std::numeric_limits<float>::max(), high = -low;
    for (const Leaders& group : leaders) {
        for (const float estimate : group.estimates) {
            if (std::isfinite(estimate))
                low = std::min(low, estimate), high = std::max(high, estimate);
        }
    }
    for (int step = 0; step < 8; ++step) {
        const float middle = low / 2 + high / 2;
        std::uint32_t count = 0;
        for (const Leaders& group : leaders) {
            for (const float estimate : group.estimates) count += estimate >= middle;
        }
        (count >= k_ + k_ / 4 ? low : high) = middle;
    }
    Buffer<Hit> hits(leaders.size() * page_rows);
    std::size_t count = 0;
    for (const auto& [estimates, sums, pages] : leaders) {
        for (std::size_t row = 0; row < page_rows; ++row) {
            hits[count].location =
                static_cast<Location>(static_cast<std::size_t>(pages[row]) * page_rows + row);
            hits[count].sum = sums[row];
            count += estimates[row] >= low;
        }
    }
    if (count < k_) return;

    for (std::size_t index = 0; index < count; ++index)
        rows_->pages().prefetch(hits[index].location);
    Buffer<float> keys(count);
    for (std::size_t index = 0; index < count; ++index) {
        const Row row = rows_->pages().row(hits[index].location);
        const Hit hit{hits[index].location, hits[index].sum, row.scale(*format_),
                      row.offset(*format_), static_cast<std::uint32_t>(queries_.size() - 1)};
        keys[index] = key(hit, query().score(row));
    }
    const auto kth = keys.end() - static_cast<std::ptrdiff_t>(k_);
    std::ranges::nth_element(keys, kth);
    threshold_ = std::max(threshold_, *kth);
}

Probe Shortlist::probe(const std::uint8_t* tables, std::size_t rows) {
    if (waiting_count_ + rows > waiting_.size()) finish();
    Probe probe = queries_.back().probe(tables, threshold_);
    probe.tag = static_cast<std::uint32_t>(queries_.size() - 1);
    probe.hits = waiting_.data() + waiting_count_;
    return probe;
}

bool Shortlist::is_likely(const Hit& hit) const {
    const Query& query = queries_[hit.tag];
    return query.estimate(hit, query.centre_bias()) >= threshold_;
}

void Shortlist::note(const Probe& probe) {
    const auto end = static_cast<std::size_t>(probe.hits - waiting_.data());
    if (end == waiting_count_) return;
    if (likely_.size() < end - waiting_count_) likely_.resize(end - waiting_count_ + page_rows);
    std::size_t count = 0;
    for (std::size_t place = waiting_count_; place < end; ++place) {
        likely_[count] = static_cast<std::uint32_t>(place);
        count += is_likely(waiting_[place]);
    }
    for (const std::uint32_t place : std::span(likely_.data(), count))
        rows_->pages().prefetch_fine(waiting_[place].location);
    waiting_count_ = end;
    likely_count_ = count;
}

void Shortlist::score_likely() {
    for (const std::uint32_t place : std::span(likely_.data(), std::exchange(likely_count_, 0))) {
        if (!is_likely(waiting_[place])) continue;
        score(waiting_[place]);
        waiting_[place].offset = scored;
    }
}

void Shortlist::finish() {
    score_likely();
    drop_unreachable();
    score_waiting();
}

void Shortlist::drop_unreachable() {
    std::int32_t biases[max_waiting_queries];
    for (std::size_t index = 0; waiting_count_ > 0 && index < queries_.size(); ++index)
        biases[index] = queries_[index].upper_bias(threshold_);
    std::size_t count = 0;
    for (const Hit hit : std::span(waiting_.data(), waiting_count_)) {
        waiting_[count] = hit;
        count += queries_[hit.tag].estimate(hit, biases[hit.tag]) >= threshold_;
    }
    waiting_count_ = count;
}

void Shortlist::score_waiting() {
    const std::size_t count = std::exchange(waiting_count_, 0);
    for (std::size_t index = 0; index < count + rows_ahead; ++index) {
        if (index < count) rows_->pages().prefetch(waiting_[index].location);
        if (index >= rows_ahead) score(waiting_[index - rows_ahead]);
    }
}

}  // namespace assocmem::vectors
