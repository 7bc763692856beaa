// What a text memory keeps in RAM: a MassGraph of texts and their words, and a VectorMemory.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "graph/mass_graph.hpp"
#include "text/words.hpp"
#include "vectors/vector_memory.hpp"

namespace assocmem::text {

using graph::Id;
using graph::none;

// The most terms in an opening: a text's first words, which often name what it is about.
inline constexpr std::size_t max_opening = 6;

struct Text {
    std::int64_t row = 0;
    std::int64_t position = 0;  // orders the texts of an episode, and equal scores
    std::int64_t episode = 0;   // 0 for none
    double time = 0;
    Id previous = none, next = none;
    // The nodes of its openings: its heading, which ends at punctuation as a title or a speaker's
    // name does, its first word, and its first longer phrase. Any may be `none`.
    std::array<Id, 3> openings{none, none, none};
    bool asks = false;
    bool has_vector = false;
    std::vector<Id> terms;
};

// Columns with an entry for each text of a batch.
struct Rows {
    std::span<const std::int64_t> rows, positions, episodes;
    std::span<const double> times;
};

// No answer depends on the order in which texts came and went, so an index that is built again
// from the file gives the same ones. It takes no lock, and after an exception in a change it must
// be discarded.
class Index {
  public:
    // The rows must be new.
    void add(const Words& words, const Rows& batch);

    // One vector that is not zero for each of some rows.
    void add_vectors(std::span<const std::int64_t> rows, const InputMatrix& vectors);

    // Links each row to a tag: the hash of a piece of metadata, by which recall can filter.
    void add_tags(std::span<const std::int64_t> rows, std::span<const std::int64_t> tags);

    void remove(std::span<const std::int64_t> rows);

    const graph::MassGraph& graph() const { return graph_; }
    const vectors::VectorMemory* vectors() const { return vectors_.get(); }
    std::size_t size() const { return size_; }
    const Text& operator[](Id node) const { return *texts_[node]; }
    float length(Id node) const { return lengths_[node]; }
    float mean_length() const;

    // The text with the latest time, or null if there is none.
    const Text* newest();

    // The mean cosine of two texts: near 0 for some embedding models, and 0.8 for others.
    float typical_cosine();

    // The mean direction of the vectors, as of the last `typical_cosine`. Empty for under two.
    std::span<const float> mean_vector() const { return mean_vector_; }

  private:
    void add_edges(const Words& words, std::span<const std::int64_t> rows);
    void link_in_episode(Id node);
    void consider_newest(const Text& text);
    std::vector<Id> nodes_of(std::span<const std::int64_t> rows) const;
    void forget_sample_if_in(const Text& text);

    graph::MassGraph graph_;
    std::unique_ptr<vectors::VectorMemory> vectors_;
    std::vector<std::unique_ptr<Text>> texts_;  // by node, and null for nodes of other kinds
    std::vector<float> lengths_;                // by node, apart from `texts_` to stay in the cache
    std::map<std::pair<std::int64_t, std::int64_t>, Id> episodes_;  // by episode and position
    std::size_t size_ = 0, num_terms_ = 0;
    const Text* newest_ = nullptr;  // null until it is found again
    std::optional<float> typical_cosine_;
    std::vector<float> mean_vector_;
    std::uint64_t sample_bound_ = 0;  // the largest hash in the sample behind `typical_cosine_`
};

}  // namespace assocmem::text
