// Finds the few texts that are worth scoring in full.
#include <numeric>

#include "text/search.hpp"

namespace assocmem::text {
namespace {

constexpr std::size_t max_cues = 64;  // one bit each in `Cue::followers`
constexpr std::size_t num_by_words = 48, num_by_vector = 32;
constexpr std::size_t num_with_neighbors = 12;  // of each kind

constexpr std::size_t few_vectors = 4096;  // which are quick to search whatever their offset

// How many edges activation follows from the question, and from the context.
constexpr std::size_t question_budget = 16384, context_budget = 4096;

}  // namespace

void Search::apply_filter() {
    num_allowed_ = index_.size();
    if (query_.filter.empty()) return;
    room_.conditions_met.clear(view_.id_bound());
    std::uint32_t met = 0;
    for (const auto& tags : query_.filter) {
        num_allowed_ = 0;
        for (const std::int64_t tag : tags) {
            const Id node = view_.find(hashed_label(static_cast<std::uint64_t>(tag)));
            if (node == none) continue;
            for (const graph::Neighbor& text : view_.neighbors(node)) {
                if (room_.conditions_met[text.node] != met) continue;
                room_.conditions_met.set(text.node, met + 1);
                ++num_allowed_;
            }
        }
        ++met;
    }
}

void Search::read_question() {
    const auto size = static_cast<float>(index_.size());
    const auto idf = [&](std::size_t texts) {
        return std::log((size + 1) / (static_cast<float>(texts) + 0.5F));
    };
    std::vector<Term> terms;
    query_.words.read_terms(0, terms);
    room_.cue.clear(view_.id_bound());
    for (const Term& term : terms) {
        const Id node = question_.emplace_back(view_.find(term.label));
        if (node == none) {
            total_idf_ += uses_vectors_ ? weights_.unknown * idf(1) : 0;
        } else if (room_.cue[node] == 0) {
            room_.cue.set(node, 1);
            cues_.push_back({node, term.word, idf(degree(node)), 0});
        }
    }
    std::ranges::sort(cues_, {}, [](const Cue& cue) { return std::pair(-cue.idf, cue.word); });
    cues_.resize(std::min(cues_.size(), max_cues));
    room_.cue.clear(view_.id_bound());
    for (std::size_t index = 0; index < cues_.size(); ++index) {
        room_.cue.set(cues_[index].node, static_cast<std::uint8_t>(index + 1));
        total_idf_ += cues_[index].idf;
    }
    if (cues_.empty()) total_idf_ = 1;
    int last = 0;
    for (const Id node : question_) {
        const int cue = node == none ? 0 : room_.cue[node];
        if (last != 0 && cue != 0) cues_[last - 1].followers |= std::uint64_t{1} << (cue - 1);
        last = cue;
    }
    mark_openings(question_, [](Id) { return false; }, room_.named);
}

void Search::spread_from_question() {
    room_.from_question.clear(view_.id_bound());
    float all = 0;
    for (const Cue& cue : cues_) all += cue.idf;
    float rest = all;
    std::size_t edges = 0;
    for (const Cue& cue : cues_) {
        // Common words that weigh little are left to the full scoring of the candidates.
        edges += degree(cue.node);
        const bool has_enough = room_.from_question.nodes().size() >= query_.k + num_by_words;
        if (edges > question_budget && rest < all / 3 && has_enough && query_.filter.empty()) break;
        rest -= cue.idf;
        const float share = cue.idf / total_idf_;
        graph::spread(view_, cue.node, room_.from_question, [&](const graph::Neighbor& text) {
            const float count = saturated(static_cast<float>(text.weight()), text.node);
            return share * (weights_.coverage + weights_.bm25 * count);
        });
    }
    for (const Id opening : room_.named.nodes()) {
        if (degree(opening) > question_budget) continue;
        const float gain = 1 + weights_.opening / static_cast<float>(degree(opening));
        graph::spread(view_, opening, room_.from_question, [&](const auto&) { return gain; });
    }
}

void Search::spread_from_context() {
    room_.from_context.clear(view_.id_bound());
    if (query_.words.num_texts() == 1) return;
    graph::Activation& seen = room_.rarity_in_seed;
    seen.clear(view_.id_bound());
    std::vector<Term> terms;
    std::vector<Id> nodes;
    for (std::size_t text = 1; text < query_.words.num_texts(); ++text) {
        query_.words.read_terms(text, terms);
        std::vector<Id>& own = context_.emplace_back();
        for (const Term& term : terms) {
            const Id node = own.emplace_back(view_.find(term.label));
            if (node != none && room_.cue[node] == 0) seen.set(node, rarity(node));
        }
        nodes.insert(nodes.end(), own.begin(), own.end());
        nodes.push_back(none);
    }
    std::vector<Id> words(seen.nodes().begin(), seen.nodes().end());
    keep_rarest(words, context_budget);
    for (const Id word : words) {
        const float gain = weights_.context_words * seen[word] * seen[word];
        graph::spread(view_, word, room_.from_context, [&](const auto&) { return gain; });
    }
    graph::SparseArray<std::uint8_t>& named = room_.named_by_seed;
    mark_openings(nodes, [&](Id term) { return room_.cue[term] != 0; }, named);
    nodes.assign(named.nodes().begin(), named.nodes().end());
    keep_rarest(nodes, context_budget);
    for (const Id opening : nodes) {
        graph::spread(view_, opening, room_.from_context, [&](const graph::Neighbor& text) {
            return opening_share(index_[text.node], opening) * weights_.context_opening;
        });
    }
    // The context only favours texts that the question reaches.
    for (const Id node : room_.from_context.nodes()) {
        if (room_.from_question[node] == 0) continue;
        const float gain = std::min(room_.from_context[node], weights_.context);
        room_.from_question.set(node, room_.from_question[node] + gain);
    }
}

void Search::keep_rarest(std::vector<Id>& nodes, std::size_t budget) const {
    std::ranges::sort(nodes, [&](Id a, Id b) {
        if (degree(a) != degree(b)) return degree(a) < degree(b);
        return view_.label(a).number() < view_.label(b).number();
    });
    std::size_t kept = 0, edges = 0;
    for (; kept < nodes.size(); ++kept) {
        edges += degree(nodes[kept]);
        if (edges > budget) break;
    }
    nodes.resize(kept);
}

std::vector<Id> Search::strongest(const graph::Activation& activation, std::size_t count) const {
    return graph::strongest(
        activation, count, [&](Id node) { return is_allowed(node); },
        [&](Id node) { return age_penalty(node); }, [&](Id a, Id b) { return is_newer(a, b); });
}

std::vector<Id> Search::nearest_vectors(std::span<const float> vector, std::size_t count) const {
    // What all vectors share tells none apart, and would only widen the search's bound on its
    // error.
    std::vector<float> query(vector.begin(), vector.end());
    if (typical_cosine_ > 0.5F && num_allowed_ > few_vectors) {
        std::ranges::transform(query, index_.mean_vector(), query.begin(), std::minus());
    }
    if (std::ranges::all_of(query, [](float entry) { return entry == 0; })) query[0] = 1;
    const auto matrix = InputMatrix::contiguous(query.data(), Scalar::float32, 1, query.size());
    const auto search = [&](std::size_t wanted, const Labels* among) {
        const vectors::Matches found = index_.vectors()->recall(matrix, wanted, among);
        std::vector<Id> nodes;
        for (std::size_t place = 0; place < found.ids.size() && nodes.size() < count; ++place) {
            const Id node = view_.find(found.ids[place]);
            if (is_allowed(node)) nodes.push_back(node);
        }
        return nodes;
    };
    if (num_allowed_ == index_.size()) return search(count, nullptr);
    // Under a broad filter it is quicker to search all and drop some than to list the allowed.
    if (8 * num_allowed_ >= index_.size()) {
        std::vector<Id> nodes = search(2 * count * index_.size() / num_allowed_, nullptr);
        if (nodes.size() == count) return nodes;
    }
    Labels among;
    for (const Id node : room_.conditions_met.nodes()) {
        if (is_allowed(node) && index_[node].has_vector) among.push_back(view_.label(node));
    }
    return among.size() == 0 ? std::vector<Id>() : search(count, &among);
}

std::vector<Id> Search::candidates() {
    const std::size_t k = std::min(query_.k, index_.size());
    std::vector<Id> all;
    const auto take = [&](const std::vector<Id>& nodes) {
        all.insert(all.end(), nodes.begin(), nodes.end());
        for (const Id node : std::span(nodes).first(std::min(nodes.size(), num_with_neighbors))) {
            const std::array<Id, 8> neighbors = window(node);
            std::copy_if(neighbors.begin(), neighbors.begin() + 4, std::back_inserter(all),
                         [](Id neighbor) { return neighbor != none; });
        }
    };
    take(strongest(room_.from_question, std::max(k, num_by_words)));
    if (uses_vectors_) take(nearest_vectors(query_.vector, std::max(k, num_by_vector)));
    if (uses_vectors_ && !query_.steering.empty()) {
        std::vector<float> steered(query_.vector.size());
        std::ranges::transform(query_.vector, query_.steering, steered.begin(),
                               [](float own, float context) { return own + 0.7F * context; });
        const float length =
            std::sqrt(std::inner_product(steered.begin(), steered.end(), steered.begin(), 0.0F));
        for (float& entry : steered) entry /= length;
        take(nearest_vectors(steered, num_by_vector));
    }
    std::ranges::sort(all, [&](Id a, Id b) { return is_newer(a, b); });
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
}

}  // namespace assocmem::text
