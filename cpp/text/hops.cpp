// The second hop: a good text asks again, for a text that it is linked to and that has what it
// lacks.
#include "text/search.hpp"

namespace assocmem::text {
namespace {

// How many edges activation follows from a seed's words, and from the openings that it names.
constexpr std::size_t word_budget = 1024, opening_budget = 256;
constexpr std::size_t num_linked = 24;

std::uint64_t pair_of(Id first, Id second) { return std::uint64_t{first} << 32 | second; }

}  // namespace

// Needs `rarity_in_seed` and `named_by_seed`.
std::vector<Id> Search::linked_texts() {
    graph::Activation& activation = room_.from_seed;
    activation.clear(view_.id_bound());
    std::vector<Id> sources;
    for (const Id word : room_.rarity_in_seed.nodes()) {
        if (room_.cue[word] == 0 && degree(word) > 1) sources.push_back(word);
    }
    keep_rarest(sources, word_budget);
    for (const Id word : sources) {
        // The rarest shared word comes first and counts most, as it does in the full score.
        const float gain = 0.01F + weights_.link * room_.rarity_in_seed[word];
        graph::spread(view_, word, activation, [&](const graph::Neighbor& text) {
            return activation[text.node] == 0 ? gain : gain / 8;
        });
    }
    sources.assign(room_.named_by_seed.nodes().begin(), room_.named_by_seed.nodes().end());
    keep_rarest(sources, opening_budget);
    for (const Id opening : sources) {
        const float gain = 1 + weights_.link_opening / static_cast<float>(degree(opening));
        graph::spread(view_, opening, activation, [&](const auto&) { return gain; });
    }
    for (const Id node : activation.nodes()) {
        activation.set(node, activation[node] + room_.from_question[node] / 2);
    }
    return strongest(activation, num_linked);
}

// The rarest word and the rarest pair that a text shares with the seed, and not with the question.
float Search::link_score(const Text& text, std::span<const std::uint64_t> seed_pairs) const {
    float word = 0, pair = 0, last_rarity = 0;
    Id last = none;
    for (const Id term : text.terms) {
        const float rarity = room_.rarity_in_seed[term];
        if (rarity > 0) {
            if (room_.cue[term] == 0) word = std::max(word, rarity);
            if (last_rarity > 0 && last_rarity + rarity > 2 * pair &&
                std::ranges::binary_search(seed_pairs, pair_of(last, term))) {
                pair = (last_rarity + rarity) / 2;
            }
        }
        last = term;
        last_rarity = rarity;
    }
    return weights_.link * word + weights_.link_pair * pair +
           opening_score(text, room_.named_by_seed, weights_.link_heading, weights_.link_opening);
}

// Divides up to `share` among the texts that the seed leads to, by a softmax.
void Search::hop_from(Id seed, double share, std::span<const Id> best) {
    const Text& text = index_[seed];
    if (text.previous != none || text.next != none) share *= weights_.hop_in_episode;
    room_.rarity_in_seed.clear(view_.id_bound());
    std::vector<std::uint64_t> pairs;
    Id last = none;
    for (const Id term : text.terms) {
        if (room_.rarity_in_seed[term] == 0) room_.rarity_in_seed.set(term, rarity(term));
        if (last != none && (room_.cue[last] == 0 || room_.cue[term] == 0)) {
            pairs.push_back(pair_of(last, term));
        }
        last = term;
    }
    std::ranges::sort(pairs);

    const auto is_in_seed = [&](Id term) { return room_.rarity_in_seed[term] != 0; };
    mark_openings(text.terms, [&](Id term) { return room_.cue[term] != 0; }, room_.named_by_seed);
    mark_openings(question_, is_in_seed, room_.named);
    float lacking = 0;
    for (const Cue& cue : cues_) lacking += is_in_seed(cue.node) ? 0 : cue.idf;
    std::vector<float> cue_weights;
    cue_weights.reserve(cues_.size());
    for (const Cue& cue : cues_) {
        cue_weights.push_back(cue.idf * (is_in_seed(cue.node) ? -weights_.repeated / total_idf_
                                                              : weights_.lacking / (lacking + 2)));
    }

    std::vector<Id> nodes = linked_texts();
    for (const Id node : best) {
        if (std::ranges::find(nodes, node) == nodes.end()) nodes.push_back(node);
    }
    std::erase(nodes, seed);
    match_all(nodes);
    // A hop is favoured or faded as its seed was, so only the difference counts again.
    double total = std::exp(double{weights_.no_link} + match_of(seed).prior +
                            (uses_vectors_ ? weights_.no_link_cosine : 0));
    std::vector<double> odds;
    std::vector<bool> is_linked;
    for (const Id node : nodes) {
        const Match& match = match_of(node);
        const float link = link_score(index_[node], pairs);
        const std::span<const float> counts = counts_of(node);
        float score = link + weights_.hop_cosine * match.cosine + match.prior;
        score += opening_score(index_[node], room_.named, weights_.heading, weights_.opening);
        for (std::size_t cue = 0; cue < cues_.size(); ++cue)
            score += cue_weights[cue] * counts[cue];
        total += odds.emplace_back(std::exp(double{score}));
        is_linked.push_back(link > 0);
    }
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        Match& match = match_of(nodes[index]);
        // Activation flows downhill, so that texts which match alike do not raise each other.
        const double slope = 1 - match.direct / match_of(seed).direct;
        if (!is_linked[index] || slope <= 0) continue;
        const double gain = slope * share * odds[index] / total;
        match.hopped += gain;
        if (gain <= std::max(match.direct, match.best_hop)) continue;
        match.best_hop = gain;
        match.route = Route::hop;
        match.via = text.row;
    }
}

}  // namespace assocmem::text
