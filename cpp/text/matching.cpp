// Scores a text against the question: alone, and with what its neighbours in an episode lend it.
#include <numeric>

#include "runtime/prefetch.hpp"
#include "text/search.hpp"

namespace assocmem::text {
namespace {

// How much each text of `Search::window` lends: a text continues what came before it.
constexpr std::array<float, 8> nearness{1.0F, 0.75F, 1.0F, 0.75F, 0.7F, 0.6F, 0.65F, 0.55F};

}  // namespace

// The texts 1 before, 1 after, 2 before and so on, with `none` for those that are absent.
std::array<Id, 8> Search::window(Id node) const {
    std::array<Id, 8> nodes{};
    Id before = node, after = node;
    for (std::size_t place = 0; place < nodes.size(); place += 2) {
        if (before != none) before = index_[before].previous;
        if (after != none) after = index_[after].next;
        nodes[place] = before != none && is_allowed(before) ? before : none;
        nodes[place + 1] = after != none && is_allowed(after) ? after : none;
    }
    return nodes;
}

// A text one half-life older than the newest counts half, and one n older 1 / (n + 1). Halving on
// and on would bury an old text that is the only answer under new ones that are none.
float Search::age_penalty(Id node) const {
    if (query_.half_life == 0) return 0;
    const double half_lives = (now_ - index_[node].time) / query_.half_life;
    return static_cast<float>(std::log1p(std::min(half_lives, 1e30)));
}

void Search::match_all(std::span<const Id> nodes) {
    const std::size_t first = matches_.size();
    for (const Id node : nodes) {
        if (node == none || room_.match[node] != 0) continue;
        matches_.push_back({.node = node});
        room_.match.set(node, static_cast<std::uint32_t>(matches_.size()));
        prefetch_line(index_[node].terms.data());
    }
    counts_.resize(matches_.size() * cues_.size());
    if (uses_vectors_) match_vectors(first);
    // The fewer words a question has, the more it leans on its context. One of no text counts half.
    const float vagueness =
        6 / static_cast<float>(std::max<std::size_t>(2, question_.size() + cues_.size()));
    for (Match& match : std::span(matches_).subspan(first)) {
        match_words(match);
        // The context is bounded, to steer the question and not to replace it. Its own texts, which
        // are often stored as well, gain nothing from it.
        const float context = vagueness * (match.prior + room_.from_context[match.node]);
        const bool is_context = std::ranges::count(context_, index_[match.node].terms) > 0;
        match.prior = is_context ? 0 : weights_.context * std::tanh(context / weights_.context);
        match.prior -= age_penalty(match.node);
    }
}

void Search::match_words(Match& match) {
    const std::span<float> counts = counts_of(match.node);
    std::uint64_t paired = 0;
    int last = 0;
    for (const Id term : index_[match.node].terms) {
        const int cue = room_.cue[term];
        if (cue != 0) {
            counts[cue - 1] += 1;
            const std::uint64_t bit = std::uint64_t{1} << (cue - 1);
            if (last != 0 && (cues_[last - 1].followers & bit & ~paired) != 0) {
                paired |= bit;
                match.pairs += std::min(cues_[last - 1].idf, cues_[cue - 1].idf);
            }
        }
        last = cue;
    }
    for (float& count : counts) count = count > 0 ? saturated(count, match.node) : 0;
}

void Search::match_vectors(std::size_t first) {
    Labels rows;
    std::vector<Match*> matches;
    for (Match& match : std::span(matches_).subspan(first)) {
        if (!index_[match.node].has_vector) continue;
        rows.push_back(index_[match.node].row);
        matches.push_back(&match);
    }
    if (matches.empty()) return;
    std::vector<float> cosines(matches.size());
    const auto score = [&](std::span<const float> vector, float Match::* field, float typical,
                           float weight) {
        const auto matrix =
            InputMatrix::contiguous(vector.data(), Scalar::float32, 1, vector.size());
        index_.vectors()->score(matrix, rows, cosines.data());
        for (std::size_t index = 0; index < matches.size(); ++index) {
            matches[index]->*field = weight * (cosines[index] - typical) / (1 - typical_cosine_);
        }
    };
    score(query_.vector, &Match::cosine, typical_cosine_, 1);
    if (query_.steering.empty()) return;
    const std::span<const float> mean = index_.mean_vector();
    const float typical =
        std::inner_product(mean.begin(), mean.end(), query_.steering.begin(), 0.0F);
    score(query_.steering, &Match::prior, typical, weights_.context_cosine);
}

// A text's part of an opening that others may have too. One word that is no heading may open a text
// by chance, so then the word's other uses count as well.
float Search::opening_share(const Text& text, Id opening) const {
    const auto texts = static_cast<float>(degree(opening));
    if (opening != text.openings[1]) return 1 / texts;
    return 1 / std::sqrt(texts * static_cast<float>(degree(text.terms[0])));
}

float Search::opening_score(const Text& text, const graph::SparseArray<std::uint8_t>& marks,
                            float heading, float opening) const {
    const auto is_marked = [&](Id node) { return node != none && marks[node] != 0; };
    float share = 0;
    for (const Id node : text.openings) {
        if (is_marked(node)) share = std::max(share, opening_share(text, node));
    }
    return (is_marked(text.openings[0]) ? heading : 0) + opening * share;
}

// Leaves the logarithm of its activation in `direct`.
void Search::score_directly(Id node) {
    const Text& text = index_[node];
    Match& match = match_of(node);
    const std::span<const float> counts = counts_of(node);
    const std::array<Id, 8> neighbors = window(node);
    const bool is_reply = neighbors[0] != none && index_[neighbors[0]].asks;
    float own = weights_.pair * match.pairs / total_idf_;
    std::array<float, 8> lent{};
    for (std::size_t cue = 0; cue < cues_.size(); ++cue) {
        const float share = cues_[cue].idf / total_idf_;
        if (counts[cue] > 0) {
            own += share * (weights_.coverage + weights_.bm25 * counts[cue]);
            if (match.route != Route::word) match.via = cues_[cue].word;
            match.route = Route::word;
        }
        std::size_t lender = 0;
        float most = 0;
        for (std::size_t place = 0; place < neighbors.size(); ++place) {
            if (neighbors[place] == none) continue;
            const float theirs = counts_of(neighbors[place])[cue];
            float gain = weights_.window * (nearness[place] * theirs - counts[cue]);
            if (place == 0 && is_reply) gain += weights_.reply * (theirs - counts[cue]);
            if (gain <= most) continue;
            most = gain;
            lender = place;
        }
        lent[lender] += share * most;
    }
    std::size_t nearest = 0;
    float most = 0;
    for (std::size_t place = 0; place < neighbors.size(); ++place) {
        if (neighbors[place] == none) continue;
        const float gain = nearness[place] * match_of(neighbors[place]).cosine - match.cosine;
        if (gain <= most) continue;
        most = gain;
        nearest = place;
    }
    lent[nearest] += weights_.window_cosine * most;

    own += weights_.cosine * match.cosine;
    own += opening_score(text, room_.named, weights_.heading, weights_.opening);
    float borrowed = 0;
    for (const float gain : lent) borrowed += gain;
    if (borrowed > std::max(own, 0.0F)) {
        match.route = Route::episode;
        match.via = index_[neighbors[std::ranges::max_element(lent) - lent.begin()]].row;
    }
    match.direct = own + borrowed + match.prior;
}

// Gives the candidates a softmax of their scores.
void Search::activate(std::span<const Id> nodes) {
    room_.match.clear(view_.id_bound());
    std::vector<Id> needed(nodes.begin(), nodes.end());
    for (const Id node : nodes) {
        if (index_[node].episode == 0) continue;
        const std::array<Id, 8> neighbors = window(node);
        needed.insert(needed.end(), neighbors.begin(), neighbors.end());
    }
    match_all(needed);
    double top = -std::numeric_limits<double>::infinity();
    for (const Id node : nodes) {
        score_directly(node);
        top = std::max(top, match_of(node).direct);
    }
    for (const Id node : nodes) match_of(node).direct = std::exp(match_of(node).direct - top);
}

}  // namespace assocmem::text
