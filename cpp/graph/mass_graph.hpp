// The mass-based graph: the one header that its users need.
#pragma once

#include <atomic>

#include "graph/contents.hpp"
#include "graph/pagerank/recall.hpp"
#include "runtime/lock.hpp"

namespace assocmem::graph {

// Any thread may call any method: each takes the graph's lock, so never call one while holding a
// lock that an interrupt check needs. Bad input throws std::invalid_argument and an unknown node
// or edge NotFound, and neither changes anything. An interrupted batch keeps the events it ran.
//
// Edges that a call forgets are appended to `forgotten`, unless that is null.
class MassGraph {
  public:
    using Integers = std::span<const std::int64_t>;
    using Reals = std::span<const double>;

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

    // The latest time that the graph was told.
    std::optional<double> time() const;

    // True from the first node with a text name on, even if that node goes. Takes no lock.
    bool has_had_text() const { return has_had_text_.load(std::memory_order_relaxed); }

    void add_node(Label node, std::optional<double> mass = {});

    // Runs events as `Events` describes them. `Names` is Labels or Integers.
    template <class Names>
    void run(const Events<Names>& events, EdgeLabels* forgotten = nullptr);
    void run(Rule rule, Label u, Label v, std::optional<double> value, std::optional<double> time,
             EdgeLabels* forgotten = nullptr);

    // The same, for events in the present.
    void add_edge(Label u, Label v, std::optional<double> weight = {},
                  EdgeLabels* forgotten = nullptr) {
        run(Rule::phase, u, v, weight, {}, forgotten);
    }
    void add_edges(Integers us, Integers vs, Reals weights = {}, EdgeLabels* forgotten = nullptr) {
        run<Integers>({Rule::phase, us, vs, weights, {}}, forgotten);
    }
    void strengthen(Integers us, Integers vs, Reals amounts, EdgeLabels* forgotten = nullptr) {
        run<Integers>({Rule::strengthen, us, vs, amounts, {}}, forgotten);
    }
    void strengthen(const Labels& us, const Labels& vs, Reals amounts,
                    EdgeLabels* forgotten = nullptr) {
        run<Labels>({Rule::strengthen, us, vs, amounts, {}}, forgotten);
    }

    void advance(double time, EdgeLabels* forgotten = nullptr);
    void fade(double amount, EdgeLabels* forgotten = nullptr);
    void pin(Label u, Label v);
    void unpin(Label u, Label v);
    void remove_edge(Label u, Label v);
    void remove_node(Label node);

    bool has_node(Label node) const;
    bool has_edge(Label u, Label v) const;
    double mass(Label node) const;
    double weight(Label u, Label v) const;

    // What is not there reads as `fallback`, if that is given.
    std::vector<double> masses(const Labels& nodes, std::optional<double> fallback = {}) const;
    std::vector<double> weights(const Labels& us, const Labels& vs,
                                std::optional<double> fallback = {}) const;

    NodeValues neighbors(Label node) const;
    NodeValues nodes() const;
    Contents contents(History* history = nullptr) const;
    EdgeLabels weakest(std::size_t count) const;

    NodeValues recall(const Cues& cues, std::size_t count, const RecallOptions& options = {}) const;

    // Separate queries, on the thread pool.
    std::vector<NodeValues> recall_many(std::span<const Cues> queries, std::size_t count,
                                        const RecallOptions& options = {}) const;
    double activation(const Cues& cues, Label node, const RecallOptions& options = {}) const;

    // Returns call(view), which runs under the lock and so must call no method of this graph.
    template <class Call>
    auto read(const Call& call) const {
        const std::unique_lock lock(lock_);
        const View view = model_.view();
        return call(view);
    }

  private:
    class ChangeLock;

    mutable Lock lock_;
    std::atomic<bool> has_had_text_ = false;
    mutable Model model_;  // queries bring its adjacency up to date
    mutable WorkspacePool workspaces_;
};

}  // namespace assocmem::graph
