#include "vectors/scan.hpp"

#include "runtime/target.hpp"

namespace assocmem::vectors {
namespace {

// Thresholds are raised between tiles, whose signs are still in the second-level cache. Without a
// seed the first tiles are shorter, while those still rise fast.
constexpr std::size_t max_tile_pages = 64, tile_bytes = std::size_t{256} << 10;

// Not a round number, so that the lists of different queries use different sets of the cache.
constexpr std::size_t max_waiting = 2000;

// The first threshold comes from a sample of the pages, which are later scanned again. There are
// this many leaders for each match, and each is the best of at most this many rows.
constexpr std::size_t leaders_per_match = 4, rows_per_leader = 128, pages_per_sampled = 12;

// Up to this many queries, a scan waits for memory and not for the lookups.
constexpr std::size_t few_queries = 8;
constexpr std::size_t run_pages = 4;

// Vectors often arrive topic by topic, and a threshold would stay low until the query's topic came.
// So runs of pages are visited in bit-reversed order.
Buffer<PageView> scattered(std::span<const PageView> pages) {
    Buffer<PageView> order;
    order.reserve(pages.size() + pages_past_end);
    const std::size_t runs = std::bit_ceil(ceil_div(pages.size(), run_pages));
    for (std::size_t run = 0; order.size() < pages.size();) {
        for (std::size_t at = run * run_pages; at < std::min(pages.size(), (run + 1) * run_pages);
             ++at)
            order.push_back(pages[at]);
        std::size_t bit = runs / 2;
        for (; (run & bit) != 0; bit /= 2) run ^= bit;
        run |= bit;
    }
    return order;
}

// Adds the pages that the kernel reads past the end, and returns the others.
std::span<const PageView> padded(Buffer<PageView>& pages) {
    pages.resize(pages.size() + pages_past_end, pages.back());
    return {pages.data(), pages.size() - pages_past_end};
}

}  // namespace

Scan::Scan(const Format& format, std::size_t k, std::span<Shortlist> shortlists)
    : format_(format),
      k_(k),
      shortlists_(shortlists),
      tables_(count() * table_bytes(format.sign_words)),
      probes_(count()),
      full_tile_(std::clamp<std::size_t>(tile_bytes / (4 * page_rows * format.coarse_words) / 4 * 4,
                                         4, max_tile_pages)) {
    const std::size_t room = full_tile_ * page_rows + max_waiting;
    hits_.resize(count() * room);
    for (std::size_t i = 0; i < count(); ++i) shortlists_[i].use_room({&hits_[i * room], room});
}

void Scan::visit(const float* queries, const Centre& centre, Buffer<PageView> pages) {
    for (std::size_t i = 0; i < count(); ++i)
        shortlists_[i].start(queries + i * format_.dim, centre).make_tables(tables(i), count());
    if (tile_ == 1) seed(pages);
    // Memory is fastest when it is read in order.
    if (count() > few_queries) pages = scattered(pages);
    for (std::span<const PageView> rest = padded(pages); !rest.empty();) {
        const std::size_t size = std::min(tile_, rest.size());
        scan_tile(rest.first(size));
        rest = rest.subspan(size);
        tile_ = std::min(2 * tile_, full_tile_);
    }
}

void Scan::finish() {
    for (Shortlist& shortlist : shortlists_) shortlist.finish();
}

void Scan::run_kernel(std::span<const PageView> pages) {
    kernels<SearchKernels>().scan(pages.data(), pages.size(), format_.sign_words, probes_.data(),
                                  count());
}

void Scan::seed(std::span<const PageView> pages) {
    const std::size_t groups = ceil_div(leaders_per_match * k_, page_rows);
    const std::size_t depth =
        std::min(rows_per_leader, pages.size() / pages_per_sampled / groups) / 4 * 4;
    if (depth == 0) return;
    Buffer<PageView> sample(groups * depth);
    for (std::size_t index = 0; index < sample.size(); ++index)
        sample[index] =
            pages[(index % depth * groups + index / depth) * pages.size() / sample.size()];
    const auto sampled = padded(sample);

    Leaders none{};
    std::ranges::fill(none.estimates, -std::numeric_limits<float>::infinity());
    Buffer<Leaders> leaders(count() * groups, none);
    for (std::size_t group = 0; group < groups; ++group) {
        for (std::size_t i = 0; i < count(); ++i)
            probes_[i] = shortlists_[i].query().probe(tables(i), leaders[i * groups + group]);
        run_kernel(sampled.subspan(group * depth, depth));
    }
    for (std::size_t i = 0; i < count(); ++i)
        shortlists_[i].seed(std::span(leaders).subspan(i * groups, groups));
    tile_ = full_tile_;
}

void Scan::scan_tile(std::span<const PageView> pages) {
    for (std::size_t i = 0; i < count(); ++i)
        probes_[i] = shortlists_[i].probe(tables(i), pages.size() * page_rows);
    run_kernel(pages);
    for (std::size_t i = 0; i < count(); ++i) {
        shortlists_[i].score_likely();
        shortlists_[i].note(probes_[i]);
    }
    // Codes need time to arrive, so with few queries the rows are scored after the next tile.
    if (count() <= few_queries && tile_ == full_tile_) return;
    for (Shortlist& shortlist : shortlists_) shortlist.score_likely();
}

}  // namespace assocmem::vectors
