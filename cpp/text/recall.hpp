// Recall by association. docs/text-memory.md describes the method.
#pragma once

#include "graph/spreading/activation.hpp"
#include "text/index.hpp"

namespace assocmem::text {

// What each piece of evidence adds to the logarithm of a text's activation, at full strength.
struct Weights {
    // Matching the question. A word counts by its share of the question's IDF.
    float coverage = 7.8F;  // the text has the word
    float bm25 = 4.9F;      // times BM25's term for its count and the text's length
    float pair = 4.1F;      // the text has two words in the question's order
    float cosine = 8.0F;
    float heading = 2.2F;  // the question names the text's heading
    float opening = 3.4F;  // or any of its openings; divided among the texts that have it
    float unknown = 0.5F;  // the part of its IDF that a word of no text takes from the others

    // Lent by the neighbours in an episode, where they match better than the text itself.
    float window = 7.0F;
    float reply = 4.5F;  // more, from a question just before the text
    float window_cosine = 4.3F;

    // Hops from a seed, which is one of the best texts.
    float hop = 0.4F;             // the share of its activation that the best seed passes on
    float hop_in_episode = 0.2F;  // times this, since it has lent to its neighbours already
    float lacking = 5.3F;         // the question's words that the seed lacks
    float repeated = 2.7F;        // taken for those that it has
    float hop_cosine = 13.7F;
    float link = 8.5F;       // the rarest word shared with the seed
    float link_pair = 4.9F;  // the rarest pair of words
    float link_heading = 1.2F;
    float link_opening = 2.4F;
    float no_link = 13.0F;  // the rival that keeps weak links from getting a seed's whole share
    float no_link_cosine = 5.0F;

    // The context.
    float context = 9.0F;  // the most that it adds
    float context_words = 2.5F;
    float context_opening = 7.0F;
    float context_cosine = 8.0F;
};

struct Query {
    const Words& words;  // the question, and then the texts of its context
    std::size_t k;
    // Unit vectors, or zero or empty for none: the question's, and the direction in which the
    // context steers it.
    std::span<const float> vector, steering;
    std::span<const std::vector<std::int64_t>> filter;  // a hit has one tag from each list
    double half_life;                                   // 0 for none
};

enum class Route { word, meaning, episode, hop };

struct Hit {
    std::int64_t row;
    double score;
    Route route;
    std::int64_t via;  // the index of a word of the query, or the row of a text
};

// Room for one query at a time, kept because it is as large as the graph.
struct Workspace {
    graph::SparseArray<std::uint8_t> cue, named, named_by_seed;
    graph::SparseArray<std::uint32_t> conditions_met, match;
    graph::Activation from_question, from_context, from_seed, rarity_in_seed;
};

// Best first. The scores of all texts that were reached add up to 1.
std::vector<Hit> recall(Index& index, const Query& query, const Weights& weights, Workspace& room);

}  // namespace assocmem::text
