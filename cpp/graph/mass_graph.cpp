#include "graph/mass_graph.hpp"

#include "graph/batch_checks.hpp"

namespace assocmem::graph {

class MassGraph::ChangeLock {
  public:
    explicit ChangeLock(MassGraph& graph) : lock_(graph.lock_), graph_(graph) {}
    ~ChangeLock() {
        graph_.has_had_text_.store(graph_.model_.store.nodes.has_had_text,
                                   std::memory_order_relaxed);
    }

  private:
    std::unique_lock<Lock> lock_;
    MassGraph& graph_;
};

MassGraph::MassGraph(const Options& options) : model_(build_state(options, {}, nullptr)) {}

MassGraph::MassGraph(const Options& options, const Contents& contents, Start start)
    : model_(build_state(options, contents, nullptr)) {
    const ChangeLock lock(*this);
    if (start == Start::first_phase) {
        for (std::size_t index = 0; index < contents.weights.size(); ++index) {
            if (is_valid_value(Rule::phase, options, contents.weights[index])) continue;
            refuse_input("weights[" + std::to_string(contents.us[index]) + ", " +
                             std::to_string(contents.vs[index]) + "], unless it is 0,",
                         contents.weights[index], options, 1,
                         ": for counts or similarities, use strengthen(us, vs, amounts)");
        }
        for (const double mass : contents.masses) options.check_mass("each mass", mass);
        model_.run_first_phase();
    }
    model_.forget(nullptr);
}

MassGraph::MassGraph(const Options& options, const Contents& contents, const History& history)
    : model_(build_state(options, contents, &history)) {
    has_had_text_ = model_.store.nodes.has_had_text;
}

std::size_t MassGraph::num_nodes() const {
    const std::shared_lock lock(lock_);
    return model_.store.nodes.size();
}

std::size_t MassGraph::num_edges() const {
    const std::shared_lock lock(lock_);
    return model_.store.num_edges();
}

std::uint64_t MassGraph::phase() const {
    const std::shared_lock lock(lock_);
    return model_.phase;
}

std::optional<double> MassGraph::time() const {
    const std::shared_lock lock(lock_);
    return model_.clock.is_set ? std::optional(model_.clock.now) : std::nullopt;
}

void MassGraph::add_node(Label node, std::optional<double> mass) {
    if (mass) options().check_mass("mass", *mass);
    const ChangeLock lock(*this);
    model_.keep_node(node, mass);
}

void MassGraph::run(Rule rule, Label u, Label v, std::optional<double> value,
                    std::optional<double> time, EdgeLabels* forgotten) {
    if (rule == Rule::strengthen) value = value.value_or(1);
    if (value && !is_valid_value(rule, options(), *value))
        refuse_value(rule, options(), *value, "");
    if (time) options().check_time("times", *time);
    if (u == v) refuse_self_loop(u, "");
    const ChangeLock lock(*this);
    if (rule == Rule::phase && options().repeats == Repeats::error &&
        model_.store.find_edge(u, v) != none) {
        // The threshold may take the edge by then, and only a rehearsal can tell.
        const auto rehearse = [&] {
            return Model(static_cast<const State&>(model_)).run(rule, u, v, value, time, nullptr);
        };
        if (!(time && options().threshold && rehearse())) refuse_repeat(u, v, "");
    }
    model_.run(rule, u, v, value, time, forgotten);
}

template <class Names>
void MassGraph::run(const Events<Names>& events, EdgeLabels* forgotten) {
    check_events(events, options());
    const ChangeLock lock(*this);
    if (events.rule == Rule::phase && options().repeats == Repeats::error) {
        const std::size_t at = first_repeat(model_, events);
        if (at < events.us.size()) refuse_repeat(events.us[at], events.vs[at], at_index(at));
    }
    model_.run(events, forgotten);
}

template void MassGraph::run(const Events<Labels>&, EdgeLabels*);
template void MassGraph::run(const Events<Integers>&, EdgeLabels*);

void MassGraph::advance(double time, EdgeLabels* forgotten) {
    options().check_time("time", time);
    const ChangeLock lock(*this);
    model_.advance(time, forgotten);
}

void MassGraph::fade(double amount, EdgeLabels* forgotten) {
    if (!(amount >= 0 && amount <= options().largest_input())) {
        refuse("amount", options().half_life ? "from 0 to 1e100" : "from 0 to 1e200", amount);
    }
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
    model_.remove_edge(model_.store.edge_at(u, v));
}

void MassGraph::remove_node(Label node) {
    const ChangeLock lock(*this);
    model_.remove_node(model_.store.nodes.at(node));
}

bool MassGraph::has_node(Label node) const {
    const std::shared_lock lock(lock_);
    return model_.store.nodes.find(node) != none;
}

bool MassGraph::has_edge(Label u, Label v) const {
    const std::shared_lock lock(lock_);
    return model_.store.find_edge(u, v) != none;
}

double MassGraph::mass(Label node) const {
    const std::shared_lock lock(lock_);
    return model_.store.nodes[model_.store.nodes.at(node)].mass / model_.store.growth;
}

double MassGraph::weight(Label u, Label v) const {
    const std::shared_lock lock(lock_);
    return model_.store.weight(model_.store.edge_at(u, v)) / model_.store.growth;
}

std::vector<double> MassGraph::masses(const Labels& nodes, std::optional<double> fallback) const {
    const std::shared_lock lock(lock_);
    const Store& store = model_.store;
    std::vector<double> masses(nodes.size());
    for (std::size_t index = 0; index < masses.size(); ++index) {
        poll_at(index);
        const Id node = fallback ? store.nodes.find(nodes[index]) : store.nodes.at(nodes[index]);
        masses[index] = node == none ? fallback.value_or(0) : store.nodes[node].mass / store.growth;
    }
    return masses;
}

std::vector<double> MassGraph::weights(const Labels& us, const Labels& vs,
                                       std::optional<double> fallback) const {
    check_length(us.size(), "vs", vs.size());
    const std::shared_lock lock(lock_);
    const Store& store = model_.store;
    const auto hash_at = [&](std::size_t index) {
        return Store::edge_hash(store.nodes.lookup(us[index]), store.nodes.lookup(vs[index]));
    };
    std::vector<double> weights(us.size());
    for (std::size_t index = 0; index < weights.size(); ++index) {
        poll_at(index);
        if (index + 16 < weights.size()) {
            store.prefetch_slot(hash_at(index + 16));
            store.prefetch_edge(hash_at(index + 8));
        }
        const Label u = us[index], v = vs[index];
        const Id edge = fallback ? store.find_edge(u, v) : store.edge_at(u, v);
        weights[index] = edge == none ? fallback.value_or(0) : store.weight(edge) / store.growth;
    }
    return weights;
}

NodeValues MassGraph::neighbors(Label node) const {
    const std::unique_lock lock(lock_);
    const Store& store = model_.store;
    const Id id = store.nodes.at(node);
    NodeValues neighbors;
    for (const Id edge : model_.edges_at(id)) {
        neighbors.nodes.push_back(store.nodes.label(store.edges[edge].other(id)));
        neighbors.values.push_back(store.weight(edge) / store.growth);
    }
    return neighbors;
}

NodeValues MassGraph::nodes() const {
    const std::shared_lock lock(lock_);
    Contents listed = list_nodes(model_);
    return {std::move(listed.nodes), std::move(listed.masses)};
}

Contents MassGraph::contents(History* history) const {
    const std::shared_lock lock(lock_);
    return list_contents(model_, history);
}

EdgeLabels MassGraph::weakest(std::size_t count) const {
    const std::shared_lock lock(lock_);
    EdgeLabels labels;
    for (const Id edge : model_.weakest(count)) model_.store.append_ends(edge, labels);
    return labels;
}

NodeValues MassGraph::recall(const Cues& cues, std::size_t count,
                             const RecallOptions& options) const {
    return std::move(recall_many({&cues, 1}, count, options)[0]);
}

std::vector<NodeValues> MassGraph::recall_many(std::span<const Cues> queries, std::size_t count,
                                               const RecallOptions& options) const {
    const std::unique_lock lock(lock_);
    return Recaller(model_, workspaces_, options).top(queries, count);
}

double MassGraph::activation(const Cues& cues, Label node, const RecallOptions& options) const {
    const std::unique_lock lock(lock_);
    return Recaller(model_, workspaces_, options).activation(cues, model_.store.nodes.at(node));
}

}  // namespace assocmem::graph
