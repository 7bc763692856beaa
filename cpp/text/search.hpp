// The state of one recall. Its steps are in candidates.cpp, matching.cpp and hops.cpp.
#pragma once

#include <cmath>

#include "text/recall.hpp"

namespace assocmem::text {

// Every sum runs in an order that the query or a text gives, and every tie goes by position, so
// that nothing depends on the numbers that the graph gave its nodes.
class Search {
  public:
    Search(Index& index, const graph::View& view, const Query& query, const Weights& weights,
           Workspace& room);

    std::vector<Hit> run();

  private:
    // A word of the question that some text has.
    struct Cue {
        Id node;
        std::uint32_t word;
        float idf;
        std::uint64_t followers;  // a bit for each cue that comes next somewhere in the question
    };

    // How a text matches the question, taken alone.
    struct Match {
        Id node;
        float pairs = 0;    // the IDF of pairs of cues that it has in order
        float cosine = 0;   // 0 for a typical text, and 1 at most
        float prior = 0;    // from the context and its age
        double direct = 0;  // activation, from the question and the episode
        double hopped = 0, best_hop = 0;
        Route route = Route::meaning;
        std::int64_t via = 0;
    };

    // candidates.cpp
    void apply_filter();
    void read_question();
    void spread_from_question();
    void spread_from_context();
    std::vector<Id> nearest_vectors(std::span<const float> vector, std::size_t count) const;
    std::vector<Id> strongest(const graph::Activation& activation, std::size_t count) const;
    std::vector<Id> candidates();

    // Marks the openings that occur in `terms`, but for those made only of words that are `known`.
    template <class Known>
    void mark_openings(std::span<const Id> terms, const Known& known,
                       graph::SparseArray<std::uint8_t>& marks) const;

    // Sorts nodes by their number of texts, and drops those that would take the total past
    // `budget`.
    void keep_rarest(std::vector<Id>& nodes, std::size_t budget) const;

    // matching.cpp
    void match_all(std::span<const Id> nodes);
    void match_words(Match& match);
    void match_vectors(std::size_t first);
    std::array<Id, 8> window(Id node) const;
    void score_directly(Id node);
    void activate(std::span<const Id> nodes);
    float age_penalty(Id node) const;
    float opening_share(const Text& text, Id opening) const;
    float opening_score(const Text& text, const graph::SparseArray<std::uint8_t>& marks,
                        float heading, float opening) const;

    // hops.cpp
    void hop_from(Id seed, double share, std::span<const Id> best);
    std::vector<Id> linked_texts();
    float link_score(const Text& text, std::span<const std::uint64_t> seed_pairs) const;

    std::size_t degree(Id node) const { return view_.neighbors(node).size(); }
    bool is_allowed(Id node) const {
        return query_.filter.empty() || room_.conditions_met[node] == query_.filter.size();
    }
    bool is_newer(Id a, Id b) const { return index_[a].position > index_[b].position; }
    Match& match_of(Id node) { return matches_[room_.match[node] - 1]; }

    // BM25's term for each cue in a text that has been matched.
    std::span<float> counts_of(Id node) {
        return std::span(counts_).subspan((room_.match[node] - 1) * cues_.size(), cues_.size());
    }

    // BM25's term, with k1 = 1.2 and b = 0.75.
    float saturated(float count, Id node) const {
        return 2.2F * count / (count + 0.3F + length_scale_ * index_.length(node));
    }

    // 1 for a word that only two texts share, and near 0 for one that all do.
    float rarity(Id word) const {
        return 1 - std::log(std::max(1.0F, static_cast<float>(degree(word)) / 2)) / log_size_;
    }

    const Index& index_;
    const graph::View& view_;
    const Query& query_;
    const Weights& weights_;
    Workspace& room_;
    const bool uses_vectors_;
    const float typical_cosine_, length_scale_, log_size_;
    const double now_;

    std::vector<Id> question_;              // the node of each term, or `none`
    std::vector<std::vector<Id>> context_;  // the same for each text of the context
    std::vector<Cue> cues_;  // rarest first; `Workspace::cue` has a node's index here, plus 1
    float total_idf_ = 0;
    std::size_t num_allowed_ = 0;
    std::vector<Match> matches_;  // `Workspace::match` has a node's index here, plus 1
    std::vector<float> counts_;
};

template <class Known>
void Search::mark_openings(std::span<const Id> terms, const Known& known,
                           graph::SparseArray<std::uint8_t>& marks) const {
    marks.clear(view_.id_bound());
    for (std::size_t start = 0; start < terms.size(); ++start) {
        std::int64_t phrase = 0;
        bool is_new = false;
        for (const Id term : terms.subspan(start, std::min(max_opening, terms.size() - start))) {
            if (term == none) break;
            phrase = phrase_label(phrase, view_.label(term).number());
            is_new = is_new || !known(term);
            const Id node = is_new ? view_.find(phrase) : none;
            if (node != none) marks.set(node, 1);
        }
    }
}

}  // namespace assocmem::text
