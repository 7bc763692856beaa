// The mass-based graph: the one header that its users need.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "graph/contents.hpp"
#include "graph/recall.hpp"

namespace assocmem::graph {

struct Valued {
    Labels nodes;
    std::vector<double> values;
};

// Any thread may call any method: each takes the graph's lock, so never call one while holding a
// lock that an interrupt check needs. Bad input throws std::invalid_argument and an unknown node
// or edge NotFound, and neither changes anything. An interrupted batch keeps the phases it ran.
//
// Edges that a call forgets are appended to `forgotten`, unless that is null.
class MassGraph {
  public:
    explicit MassGraph(const Options& options = {});

    // Takes masses and weights as they are, or as the inputs of phase 1.
    enum class Start { as_given, first_phase };
    MassGraph(const Options& options, const Contents& contents, Start start);

    // Continues the graph that `contents(&history)` described.
    MassGraph(const Options& options, const Contents& contents, const History& history);

    const Options& options() const { return model_.options; }
    std::size_t num_nodes() const;
    std::size_t num_edges() const;
    std::uint64_t phase() const;

    // True from the first node with a text name on, even if that node goes. Takes no lock.
    bool has_had_text() const { return has_had_text_.load(std::memory_order_relaxed); }

    void add_node(Label node, std::optional<double> mass = {});
    void add_edge(Label u, Label v, double weight, EdgeLabels* forgotten = nullptr);

    // One phase for each edge, in order. A lone weight stands for all.
    void add_edges(std::span<const std::int64_t> us, std::span<const std::int64_t> vs,
                   std::span<const double> weights, EdgeLabels* forgotten = nullptr);
    void add_edges(const Labels& us, const Labels& vs, std::span<const double> weights,
                   EdgeLabels* forgotten = nullptr);

    void fade(double amount, EdgeLabels* forgotten = nullptr);
    void pin(Label u, Label v);
    void unpin(Label u, Label v);
    void remove_edge(Label u, Label v);
    void remove_node(Label node);

    bool has_node(Label node) const;
    bool has_edge(Label u, Label v) const;
    double mass(Label node) const;
    double weight(Label u, Label v) const;
    Valued neighbors(Label node) const;
    Valued nodes() const;
    Contents contents(History* history = nullptr) const;
    EdgeLabels weakest(std::size_t count) const;

    Valued recall(const Cues& cues, std::size_t count, const RecallOptions& options = {}) const;
    double activation(const Cues& cues, Label node, const RecallOptions& options = {}) const;

  private:
    class Lock;
    class ChangeLock;

    template <class Names>
    void add_batch(const Names& us, const Names& vs, std::span<const double> weights,
                   EdgeLabels* forgotten);

    mutable std::timed_mutex mutex_;
    mutable std::atomic<std::thread::id> holder_;
    std::atomic<bool> has_had_text_ = false;
    mutable Model model_;  // queries bring its adjacency up to date
    mutable std::optional<Transitions> transitions_;
};

}  // namespace assocmem::graph
