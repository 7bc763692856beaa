#include "text/search.hpp"

namespace assocmem::text {
namespace {

constexpr std::size_t num_seeds = 4;
constexpr std::size_t num_rescored = 24;  // of the best texts, which each seed looks at again

}  // namespace

Search::Search(Index& index, const graph::View& view, const Query& query, const Weights& weights,
               Workspace& room)
    : index_(index),
      view_(view),
      query_(query),
      weights_(weights),
      room_(room),
      uses_vectors_(std::ranges::any_of(query.vector, [](float x) { return x != 0; }) &&
                    index.vectors() != nullptr && index.vectors()->size() > 0),
      typical_cosine_(uses_vectors_ ? index.typical_cosine() : 0),
      length_scale_(0.9F / index.mean_length()),
      log_size_(std::log(static_cast<float>(index.size()) + 100)),
      now_(query.half_life > 0 ? index.newest()->time : 0) {}

std::vector<Hit> Search::run() {
    apply_filter();
    if (num_allowed_ == 0) return {};
    read_question();
    spread_from_question();
    spread_from_context();
    std::vector<Id> best = candidates();
    if (best.empty()) return {};
    activate(best);

    const auto score = [&](Id node) { return match_of(node).direct + match_of(node).hopped; };
    const auto keep_best = [&](std::size_t count) {
        const auto end = best.begin() + std::ptrdiff_t(std::min(count, best.size()));
        std::ranges::partial_sort(best, end, [&](Id a, Id b) {
            return score(a) != score(b) ? score(a) > score(b) : is_newer(a, b);
        });
        best.erase(end, best.end());
    };
    keep_best(num_rescored);
    const double top = match_of(best[0]).direct;
    for (const Id seed : std::span(best).first(std::min(num_seeds, best.size()))) {
        // The power evens out the seeds, since the best match is often not the one to start from.
        const double share = weights_.hop * top * std::pow(match_of(seed).direct / top, 0.65);
        if (share > 0) hop_from(seed, share, best);
    }

    best.clear();
    double total = 0;
    for (const Match& match : matches_) {
        if (score(match.node) > 0) best.push_back(match.node);
        total += score(match.node);
    }
    keep_best(query_.k);
    std::vector<Hit> hits;
    hits.reserve(best.size());
    for (const Id node : best) {
        const Match& match = match_of(node);
        hits.push_back({index_[node].row, score(node) / total, match.route, match.via});
    }
    return hits;
}

std::vector<Hit> recall(Index& index, const Query& query, const Weights& weights, Workspace& room) {
    if (index.size() == 0) return {};
    if (index.vectors() != nullptr && !query.vector.empty() &&
        query.vector.size() != index.vectors()->options().dim) {
        throw std::invalid_argument("the question's vector differs in length from the texts'");
    }
    return index.graph().read(
        [&](const graph::View& view) { return Search(index, view, query, weights, room).run(); });
}

}  // namespace assocmem::text
