#include "text/index.hpp"

#include <numeric>

#include "runtime/interrupt.hpp"

namespace assocmem::text {
namespace {

constexpr std::size_t edges_per_call = 1 << 16;
constexpr std::size_t sample_size = 64;
constexpr std::array<double, 1> one{1};

// The labels for `Text::openings`, or 0: the heading, the first term, and the first longer phrase
// that ends at a stop word. Where none comes, as in other languages, that is two terms.
std::array<std::int64_t, 3> openings_of(std::span<const Term> terms) {
    std::int64_t phrase = 0, first = 0, name = 0;
    for (const Term& term : terms.first(std::min(terms.size(), max_opening))) {
        phrase = phrase_label(phrase, term.label);
        if (term.after == Boundary::punctuation) return {phrase, first, name};
        if (first != 0 && name == 0 && term.after == Boundary::stop_word) name = phrase;
        if (first == 0) first = phrase;
    }
    if (first != 0 && name == 0) name = phrase_label(first, terms[1].label);
    return {0, first, name};
}

std::uint64_t sample_hash(const Text& text) {
    return Random::mix(static_cast<std::uint64_t>(text.position));
}

}  // namespace

void Index::add(const Words& words, const Rows& batch) {
    add_edges(words, batch.rows);
    graph_.read([&](const graph::View& view) {
        texts_.resize(std::max(texts_.size(), view.id_bound()));
        lengths_.resize(texts_.size());
        std::vector<Id> word_nodes(words.num_words(), none);
        std::vector<Term> terms;
        for (std::size_t index = 0; index < words.num_texts(); ++index) {
            if (index % 1024 == 1023) poll_interrupt();
            const Id node = view.find(batch.rows[index]);
            Text& text = *(texts_[node] = std::make_unique<Text>());
            text.row = batch.rows[index];
            text.position = batch.positions[index];
            text.episode = batch.episodes[index];
            text.time = batch.times[index];
            text.asks = words.asks(index);
            words.read_terms(index, terms);
            text.terms.reserve(terms.size());
            for (const Term& term : terms) {
                if (word_nodes[term.word] == none) word_nodes[term.word] = view.find(term.label);
                text.terms.push_back(word_nodes[term.word]);
            }
            std::ranges::transform(openings_of(terms), text.openings.begin(),
                                   [&](auto label) { return label ? view.find(label) : none; });
            lengths_[node] = static_cast<float>(terms.size());
            num_terms_ += terms.size();
            if (text.episode != 0) link_in_episode(node);
            if (newest_ != nullptr) consider_newest(text);
            ++size_;
        }
    });
}

// The weight of an edge between a text and a word is the number of times that the word occurs.
void Index::add_edges(const Words& words, std::span<const std::int64_t> rows) {
    std::vector<std::int64_t> us, vs;
    std::vector<Term> terms;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        words.read_terms(index, terms);
        if (terms.empty()) graph_.add_node(rows[index]);
        for (const Term& term : terms) vs.push_back(term.label);
        for (const std::int64_t label : openings_of(terms)) {
            if (label != 0) vs.push_back(label);
        }
        us.resize(vs.size(), rows[index]);
        if (us.size() < edges_per_call && index + 1 < rows.size()) continue;
        if (!us.empty()) graph_.strengthen(us, vs, one);
        us.clear();
        vs.clear();
        poll_interrupt();
    }
}

void Index::link_in_episode(Id node) {
    Text& text = *texts_[node];
    const auto place =
        episodes_.emplace_hint(episodes_.end(), std::pair(text.episode, text.position), node);
    if (place != episodes_.begin() && std::prev(place)->first.first == text.episode) {
        text.previous = std::prev(place)->second;
        texts_[text.previous]->next = node;
    }
    if (std::next(place) != episodes_.end() && std::next(place)->first.first == text.episode) {
        text.next = std::next(place)->second;
        texts_[text.next]->previous = node;
    }
}

void Index::add_vectors(std::span<const std::int64_t> rows, const InputMatrix& vectors) {
    if (!vectors_) {
        // A centre would make each code depend on the vectors that came before it.
        vectors_ = std::make_unique<vectors::VectorMemory>(
            vectors::Options{.dim = vectors.columns,
                             .bits = 8,
                             .metric = vectors::Metric::cosine,
                             .seed = 0,
                             .centred = false});
    }
    Labels ids;
    for (const Id node : nodes_of(rows)) {
        ids.push_back(texts_[node]->row);
        texts_[node]->has_vector = true;
        forget_sample_if_in(*texts_[node]);
    }
    vectors_->store(ids, vectors);
}

void Index::add_tags(std::span<const std::int64_t> rows, std::span<const std::int64_t> tags) {
    std::vector<std::int64_t> labels(tags.size());
    std::ranges::transform(tags, labels.begin(), hashed_label);
    if (!rows.empty()) graph_.strengthen(rows, labels, one);
}

void Index::remove(std::span<const std::int64_t> rows) {
    Labels with_vectors;
    for (const Id node : nodes_of(rows)) {
        const std::unique_ptr<Text> text = std::move(texts_[node]);
        if (text->previous != none) texts_[text->previous]->next = text->next;
        if (text->next != none) texts_[text->next]->previous = text->previous;
        episodes_.erase({text->episode, text->position});
        if (newest_ == text.get()) newest_ = nullptr;
        if (text->has_vector) with_vectors.push_back(text->row);
        forget_sample_if_in(*text);
        num_terms_ -= text->terms.size();
        --size_;
        graph_.remove_node(text->row);
    }
    if (vectors_) vectors_->remove(with_vectors);
}

std::vector<Id> Index::nodes_of(std::span<const std::int64_t> rows) const {
    return graph_.read([&](const graph::View& view) {
        std::vector<Id> nodes;
        nodes.reserve(rows.size());
        for (const std::int64_t row : rows) {
            nodes.push_back(row < 0 ? none : view.find(row));
            if (nodes.back() == none) throw std::invalid_argument("the index has no such row");
        }
        return nodes;
    });
}

float Index::mean_length() const {
    return num_terms_ == 0 ? 1 : static_cast<float>(num_terms_) / static_cast<float>(size_);
}

void Index::consider_newest(const Text& text) {
    const auto age = [](const Text& of) { return std::pair(of.time, of.position); };
    if (newest_ == nullptr || age(text) > age(*newest_)) newest_ = &text;
}

const Text* Index::newest() {
    if (newest_ != nullptr) return newest_;
    for (const auto& text : texts_) {
        if (text) consider_newest(*text);
    }
    return newest_;
}

void Index::forget_sample_if_in(const Text& text) {
    if (sample_hash(text) <= sample_bound_) typical_cosine_.reset();
}

// From a bottom-k sample, which depends on nothing but the present texts, and seldom changes.
float Index::typical_cosine() {
    if (typical_cosine_) return *typical_cosine_;
    mean_vector_.clear();
    std::vector<std::pair<std::uint64_t, std::int64_t>> sample;
    for (const auto& text : texts_) {
        if (text && text->has_vector) sample.emplace_back(sample_hash(*text), text->row);
    }
    const std::size_t count = std::min(sample.size(), sample_size);
    if (count < 2 || !vectors_) return 0;
    std::ranges::partial_sort(sample, sample.begin() + std::ptrdiff_t(count));
    Labels ids;
    for (const auto& [hash, row] : std::span(sample).first(count)) ids.push_back(row);
    const std::size_t dim = vectors_->options().dim;
    std::vector<float> rows(count * dim), sum(dim);
    vectors_->reconstruct(ids, rows.data());
    const auto square = [](std::span<const float> x) {
        return std::inner_product(x.begin(), x.end(), x.begin(), 0.0F);
    };
    for (std::size_t index = 0; index < count; ++index) {
        const auto row = std::span(rows).subspan(index * dim, dim);
        const float scale = 1 / std::sqrt(square(row));
        for (std::size_t column = 0; column < dim; ++column) sum[column] += scale * row[column];
    }
    // One imagined pair of unrelated texts tempers the estimate from very few.
    const auto n = static_cast<float>(count);
    mean_vector_ = sum;
    for (float& entry : mean_vector_) entry /= n;
    sample_bound_ = count < sample_size ? ~std::uint64_t{0} : sample[count - 1].first;
    return typical_cosine_.emplace(std::clamp((square(sum) - n) / (n * (n - 1) + 2), 0.0F, 0.9F));
}

}  // namespace assocmem::text
