#include "vectors/search.hpp"

#include <cmath>
#include <numeric>

#include "runtime/parallel.hpp"
#include "vectors/scan.hpp"

namespace assocmem::vectors {
namespace {

// Scoring a row costs about as much as scanning this many. A scan also has a fixed cost, and it
// scores some rows for each of the k best.
constexpr std::size_t scanned_per_scored = 64, always_listed = 512, scored_per_match = 16;

// Sorting a candidate costs about as much as looking through this many pages.
constexpr std::size_t pages_per_sorted = 16;

// A batch's tables stay in the second-level cache.
constexpr std::size_t cached_table_bytes = std::size_t{256} << 10;

// The least work worth a thread, in rows times dimensions.
constexpr std::size_t work_per_part = std::size_t{1} << 22;

}  // namespace

float reported_score(Metric metric, float score) {
    if (metric == Metric::euclidean) return score < 0 ? std::sqrt(-2 * score) : 0;
    return metric == Metric::cosine ? std::clamp(score, -1.0F, 1.0F) : score;
}

Search::Search(const Coder& coder, const Centres& centres, const Rows& rows, std::size_t k,
               const std::optional<Buffer<Location>>& among)
    : coder_(coder), centres_(centres), rows_(rows), k_(k), candidates_(rows.size()) {
    const Pages& pages = rows.pages();
    const std::size_t few = std::max({always_listed, rows.size() / scanned_per_scored,
                                      std::min(k, rows.size()) * scored_per_match});
    if (among && among->size() <= few && among->size() * pages_per_sorted < pages.page_count()) {
        Buffer<std::uint64_t> order(among->size());
        std::ranges::transform(*among, order.begin(), [&](Location location) {
            return std::uint64_t{pages.segment_of(location)} << 32 | location;
        });
        std::ranges::sort(order);
        listed_.assign(order.begin(), std::unique(order.begin(), order.end()));
        candidates_ = listed_.size();
    } else {
        if (among) allow(*among);
        if (candidates_ <= few) list_candidates();
    }
    k_ = std::min(k, candidates_);
}

void Search::allow(const Buffer<Location>& among) {
    allowed_.assign(rows_.pages().page_count(), 0);
    candidates_ = 0;
    for (const Location location : among) {
        std::uint64_t& word = allowed_[location / page_rows];
        candidates_ += ~word >> location % page_rows & 1;
        word |= std::uint64_t{1} << location % page_rows;
    }
}

std::uint64_t Search::candidates_in(std::uint32_t page) const {
    if (!allowed_.empty()) return allowed_[page];
    return ~std::uint64_t{0} >> (page_rows - rows_.pages().page(page).count);
}

void Search::list_candidates() {
    listed_.reserve(candidates_);
    for (const Segment& segment : rows_.pages().segments()) {
        for (const std::uint32_t page : segment.pages) {
            for (std::uint64_t rest = candidates_in(page); rest != 0; rest &= rest - 1)
                listed_.push_back(static_cast<Location>(page * page_rows + std::countr_zero(rest)));
        }
    }
}

Buffer<Match> Search::run(const InputMatrix& queries) const {
    const std::size_t dim = coder_.format().dim, count = queries.rows;
    const std::size_t work =
        dim * (listed_.empty() ? rows_.size() : candidates_ * scanned_per_scored);
    const std::size_t threads =
        std::clamp<std::size_t>(work / work_per_part * count, 1, num_threads());
    // Threads take different queries where there are enough, and otherwise different rows.
    const std::size_t most = std::clamp<std::size_t>(
        cached_table_bytes / table_bytes(coder_.format().sign_words) / 4 * 4, 16, max_probes);
    const std::size_t group = std::min(most, round_up(ceil_div(count + 1, threads), 4));
    const std::size_t groups = ceil_div(count, group);
    const std::size_t parts = std::max<std::size_t>(1, threads / std::max<std::size_t>(1, groups));

    Buffer<Match> found(count * parts * k_);
    Buffer<std::size_t> sizes(count * parts);
    const auto finish = [&](std::size_t query) {
        Match* const first = found.data() + query * parts * k_;
        Match* last = first + sizes[query * parts];
        for (std::size_t part = 1; part < parts; ++part) {
            for (std::size_t i = 0; i < sizes[query * parts + part]; ++i)
                *last++ = first[part * k_ + i];
        }
        std::nth_element(first, first + k_, last, Better{&rows_, &Match::key});
        std::sort(first, first + k_, Better{&rows_, &Match::score});
    };
    const std::size_t grain = threads > 1 ? 1 : work_per_part / (work + 1) + 1;
    parallel_for(groups * parts, grain, [&](std::size_t first_task, std::size_t end_task) {
        for (std::size_t task = first_task; task < end_task; ++task) {
            const std::size_t begin = task / parts * group, end = std::min(count, begin + group);
            Buffer<float> rotated((end - begin) * dim);
            coder_.read(queries, begin, end, "queries", rotated.data());
            if (k_ == 0) continue;
            const auto shortlists = search(rotated.data(), end - begin, {task % parts, parts});
            for (std::size_t query = begin; query < end; ++query) {
                const std::vector<Match>& matches = shortlists[query - begin].matches();
                const std::size_t place = query * parts + task % parts;
                std::ranges::copy(matches, found.data() + place * k_);
                sizes[place] = matches.size();
                if (parts == 1) finish(query);
            }
        }
    });
    for (std::size_t query = 0; parts > 1 && k_ > 0 && query < count; ++query) {
        finish(query);
        std::memmove(&found[query * k_], &found[query * parts * k_], k_ * sizeof(Match));
    }
    found.resize(count * k_);
    return found;
}

std::vector<Shortlist> Search::search(const float* queries, std::size_t count, Part part) const {
    std::vector<Shortlist> shortlists;
    shortlists.reserve(count);
    for (std::size_t query = 0; query < count; ++query) {
        Shortlist& shortlist = shortlists.emplace_back(coder_.format(), rows_, k_);
        score_listed(queries + query * coder_.format().dim, part, shortlist);
    }
    if (listed_.empty()) scan(queries, part, shortlists);
    return shortlists;
}

void Search::score_listed(const float* query, Part part, Shortlist& shortlist) const {
    std::size_t current = centres_.size();
    const auto listed = part.of(listed_);
    for (std::size_t index = 0; index < listed.size(); ++index) {
        const Location location = listed[index];
        // Neighbours share their lines of signs.
        if (index + rows_ahead < listed.size() && listed[index + rows_ahead] - location > page_rows)
            rows_.pages().prefetch(listed[index + rows_ahead]);
        const std::size_t segment = rows_.pages().segment_of(location);
        if (segment != current) shortlist.start(query, centres_[segment]);
        current = segment;
        shortlist.score(location);
    }
}

void Search::scan(const float* queries, Part part, std::span<Shortlist> shortlists) const {
    const Pages& pages = rows_.pages();
    // The largest segment gives the best first threshold.
    std::vector<std::uint32_t> order(centres_.size());
    std::iota(order.begin(), order.end(), 0);
    std::iter_swap(order.begin(), std::ranges::max_element(order, {}, [&](std::uint32_t index) {
                       return pages.segments()[index].count;
                   }));
    Scan scan(coder_.format(), k_, shortlists);
    for (const std::uint32_t segment : order) {
        const auto indices = part.of(pages.segments()[segment].pages);
        Buffer<PageView> views(indices.size() + pages_past_end);
        std::size_t count = 0;
        for (const std::uint32_t index : indices) {
            views[count] = {pages.page(index).coarse, candidates_in(index), index};
            count += views[count].rows != 0;
        }
        views.resize(count);
        if (count > 0) scan.visit(queries, centres_[segment], std::move(views));
    }
    scan.finish();
}

}  // namespace assocmem::vectors
