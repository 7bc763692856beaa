#include "graph/transitions.hpp"

#include <numeric>

namespace assocmem::graph {
namespace {

struct Tally {
    double strength = 0;
    Id count = 0;
    Id leader = none;  // towards the one node that stands for the component
};

Id component_of(std::vector<Tally>& tallies, Id node) {
    while (tallies[node].leader != node) {
        node = tallies[node].leader = tallies[tallies[node].leader].leader;
    }
    return node;
}

std::vector<Tally> tally_edges(const Store& store) {
    std::vector<Tally> tallies(store.nodes.id_bound());
    for (Id node = 0; node < tallies.size(); ++node) tallies[node].leader = node;
    const auto look_ahead = [&](const Edge& edge) {
        for (const Id end : {edge.u, Id{edge.v}}) {
            prefetch(&store.nodes[end]);
            prefetch(&tallies[end]);
        }
    };
    store.for_each_edge(look_ahead, [&](Id id, const Edge& edge) {
        const double weight = store.weight(id);
        if (!is_passable(weight)) return;
        for (const Id end : {edge.u, Id{edge.v}}) {
            tallies[end].strength += weight;
            ++tallies[end].count;
        }
        if (tallies[edge.u].leader == tallies[edge.v].leader) return;
        const Id first = component_of(tallies, edge.u), second = component_of(tallies, edge.v);
        tallies[std::max(first, second)].leader = std::min(first, second);
    });
    return tallies;
}

// A stable counting sort. Returns where each bucket starts, and then the end.
template <class BucketOf>
std::vector<Id> sort_by_bucket(std::vector<Id>& ids, std::size_t buckets,
                               const BucketOf& bucket_of) {
    std::vector<Id> starts(buckets + 2), sorted(ids.size());
    for (const Id id : ids) ++starts[bucket_of(id) + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Id id : ids) sorted[starts[bucket_of(id) + 1]++] = id;
    ids.swap(sorted);
    starts.pop_back();
    return starts;
}

}  // namespace

// The order of rows follows the nodes' ages and never their ids, which a reloaded graph changes.
Transitions::Transitions(const Store& store)
    : rows(store.nodes.id_bound(), none), nodes(store.nodes.oldest_first()) {
    std::vector<Tally> tallies = tally_edges(store);
    std::erase_if(nodes, [&](Id node) { return tallies[node].count == 0; });
    constexpr Id longest = 1024;
    sort_by_bucket(nodes, longest,
                   [&](Id node) { return longest - std::min(tallies[node].count, longest); });
    std::vector<Id> numbers(tallies.size(), none);
    Id components = 0;
    for (const Id node : nodes) {
        Id& number = numbers[tallies[node].leader = component_of(tallies, node)];
        if (number == none) number = components++;
    }
    component_starts =
        sort_by_bucket(nodes, components, [&](Id node) { return numbers[tallies[node].leader]; });

    struct Cursor {
        double per_weight;
        Id next;
        Id row;
    };
    std::vector<Cursor> cursors(tallies.size());
    starts.resize(nodes.size() + 1);
    strengths.resize(nodes.size());
    for (Id row = 0; row < nodes.size(); ++row) {
        const Tally& tally = tallies[nodes[row]];
        starts[row + 1] = starts[row] + tally.count;
        strengths[row] = tally.strength;
        cursors[nodes[row]] = {1 / tally.strength, starts[row], row};
        rows[nodes[row]] = row;
    }
    tallies = std::vector<Tally>();

    arrivals.resize(starts.back());
    const auto look_ahead = [&](const Edge& edge) {
        for (const Id end : {edge.u, Id{edge.v}}) {
            prefetch(&store.nodes[end]);
            prefetch(arrivals.data() + cursors[end].next);
        }
    };
    store.for_each_edge(look_ahead, [&](Id id, const Edge& edge) {
        const double weight = store.weight(id);
        if (!is_passable(weight)) return;
        Cursor &u = cursors[edge.u], &v = cursors[edge.v];
        arrivals[u.next++] = {v.row, static_cast<float>(weight * v.per_weight)};
        arrivals[v.next++] = {u.row, static_cast<float>(weight * u.per_weight)};
    });
}

}  // namespace assocmem::graph
