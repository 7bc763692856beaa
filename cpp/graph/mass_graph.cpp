#include "graph/mass_graph.hpp"

#include "graph/batch_checks.hpp"

namespace assocmem::graph {

class MassGraph::Lock {
  public:
    explicit Lock(const MassGraph& graph) : graph_(graph) {
        if (!graph.mutex_.try_lock()) wait();
        graph.holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    }
    ~Lock() {
        graph_.holder_.store({}, std::memory_order_relaxed);
        graph_.mutex_.unlock();
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

  private:
    void wait() {
        if (graph_.holder_.load(std::memory_order_relaxed) == std::this_thread::get_id()) {
            throw std::runtime_error("a signal handler cannot use the graph that it interrupted");
        }
        // The system clock, because thread sanitizers do not follow a wait on the steady one.
        const auto soon = [] {
            return std::chrono::system_clock::now() + std::chrono::milliseconds(50);
        };
        while (!graph_.mutex_.try_lock_until(soon())) poll_interrupt();
    }

    const MassGraph& graph_;
};

class MassGraph::ChangeLock : Lock {
  public:
    explicit ChangeLock(MassGraph& graph) : Lock(graph), changed_(graph) {
        graph.transitions_.reset();
    }
    ~ChangeLock() {
        changed_.has_had_text_.store(changed_.model_.store.nodes.has_had_text,
                                     std::memory_order_relaxed);
    }

  private:
    MassGraph& changed_;
};

MassGraph::MassGraph(const Options& options) : model_(build_state(options, {}, nullptr)) {}

MassGraph::MassGraph(const Options& options, const Contents& contents, Start start)
    : model_(build_state(options, contents, nullptr)) {
    const ChangeLock lock(*this);
    if (start == Start::first_phase) {
        for (std::size_t index = 0; index < contents.weights.size(); ++index) {
            if (is_valid_input(contents.weights[index])) continue;
            refuse_input("weights[" + std::to_string(contents.us[index]) + ", " +
                             std::to_string(contents.vs[index]) + "], unless it is 0,",
                         contents.weights[index]);
        }
        model_.run_first_phase();
    }
    model_.forget(nullptr);
}

MassGraph::MassGraph(const Options& options, const Contents& contents, const History& history)
    : model_(build_state(options, contents, &history)) {
    has_had_text_ = model_.store.nodes.has_had_text;
}

std::size_t MassGraph::num_nodes() const {
    const Lock lock(*this);
    return model_.store.nodes.size();
}

std::size_t MassGraph::num_edges() const {
    const Lock lock(*this);
    return model_.store.num_edges();
}

std::uint64_t MassGraph::phase() const {
    const Lock lock(*this);
    return model_.phase;
}

void MassGraph::add_node(Label node, std::optional<double> mass) {
    if (mass && !is_valid_input(*mass)) refuse_input("mass", *mass);
    const ChangeLock lock(*this);
    model_.keep_node(node, mass);
}

void MassGraph::add_edge(Label u, Label v, double weight, EdgeLabels* forgotten) {
    if (!is_valid_input(weight)) refuse_input("weight", weight);
    if (u == v) refuse_self_loop(u, "");
    const ChangeLock lock(*this);
    if (!model_.run_phase(u, v, weight, forgotten)) refuse_repeat(u, v, "");
}

template <class Names>
void MassGraph::add_batch(const Names& us, const Names& vs, std::span<const double> weights,
                          EdgeLabels* forgotten) {
    check_batch(us, vs, weights);
    const ChangeLock lock(*this);
    if (options().repeats == Repeats::error) check_no_repeats(model_, us, vs, weights);
    model_.run_phases(us, vs, weights, forgotten);
}

void MassGraph::add_edges(std::span<const std::int64_t> us, std::span<const std::int64_t> vs,
                          std::span<const double> weights, EdgeLabels* forgotten) {
    add_batch(us, vs, weights, forgotten);
}

void MassGraph::add_edges(const Labels& us, const Labels& vs, std::span<const double> weights,
                          EdgeLabels* forgotten) {
    add_batch(us, vs, weights, forgotten);
}

void MassGraph::fade(double amount, EdgeLabels* forgotten) {
    if (!(amount >= 0 && amount <= max_input)) refuse("amount", "from 0 to 1e200", amount);
    const ChangeLock lock(*this);
    model_.fade(amount, forgotten);
}

void MassGraph::pin(Label u, Label v) {
    const ChangeLock lock(*this);
    const Id edge = model_.store.edge_at(u, v);
    const std::optional<std::uint64_t> budget = options().max_edges;
    if (budget && !model_.store.edges[edge].is_pinned && model_.store.pins.size() + 1 >= *budget) {
        throw std::invalid_argument("this pin would leave no free place within max_edges=" +
                                    std::to_string(*budget));
    }
    model_.pin(edge);
}

void MassGraph::unpin(Label u, Label v) {
    const ChangeLock lock(*this);
    model_.unpin(model_.store.edge_at(u, v));
}

void MassGraph::remove_edge(Label u, Label v) {
    const ChangeLock lock(*this);
    const Id edge = model_.store.edge_at(u, v);
    model_.remove_edges({&edge, 1});
}

void MassGraph::remove_node(Label node) {
    const ChangeLock lock(*this);
    const Id id = model_.store.nodes.at(node);
    std::vector<Id> edges;
    model_.adjacency().edges_at(model_.store, id, edges);
    model_.remove_edges(edges);
    model_.store.nodes.remove(id);
}

bool MassGraph::has_node(Label node) const {
    const Lock lock(*this);
    return model_.store.nodes.find(model_.store.nodes.lookup(node)) != none;
}

bool MassGraph::has_edge(Label u, Label v) const {
    const Lock lock(*this);
    return model_.store.find_edge(u, v) != none;
}

double MassGraph::mass(Label node) const {
    const Lock lock(*this);
    return model_.store.nodes[model_.store.nodes.at(node)].mass;
}

double MassGraph::weight(Label u, Label v) const {
    const Lock lock(*this);
    return model_.store.weight(model_.store.edge_at(u, v));
}

Valued MassGraph::neighbors(Label node) const {
    const Lock lock(*this);
    const Store& store = model_.store;
    const Id id = store.nodes.at(node);
    std::vector<Id> edges;
    model_.adjacency().edges_at(store, id, edges);
    Valued neighbors;
    for (const Id edge : edges) {
        neighbors.nodes.push_back(store.nodes.label(store.edges[edge].other(id)));
        neighbors.values.push_back(store.weight(edge));
    }
    return neighbors;
}

Valued MassGraph::nodes() const {
    const Lock lock(*this);
    Contents listed = list_nodes(model_);
    return {std::move(listed.nodes), std::move(listed.masses)};
}

Contents MassGraph::contents(History* history) const {
    const Lock lock(*this);
    return list_contents(model_, history);
}

EdgeLabels MassGraph::weakest(std::size_t count) const {
    const Lock lock(*this);
    EdgeLabels labels;
    for (const Id edge : model_.weakest(count)) model_.store.append_ends(edge, labels);
    return labels;
}

Valued MassGraph::recall(const Cues& cues, std::size_t count, const RecallOptions& options) const {
    const Lock lock(*this);
    Valued answer;
    count = std::min(count, max_count);
    for (const auto [node, value] :
         spread_activation(model_, transitions_, cues, count, none, options)) {
        answer.nodes.push_back(model_.store.nodes.label(node));
        answer.values.push_back(value);
    }
    return answer;
}

double MassGraph::activation(const Cues& cues, Label node, const RecallOptions& options) const {
    const Lock lock(*this);
    const Id target = model_.store.nodes.at(node);
    const auto found = spread_activation(model_, transitions_, cues, 1, target, options);
    return found.empty() ? 0 : found[0].value;
}

}  // namespace assocmem::graph
