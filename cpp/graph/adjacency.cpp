#include "graph/adjacency.hpp"

#include <numeric>
#include <utility>

namespace assocmem::graph {

void Adjacency::update(const Store& store) {
    const std::size_t recent = store.edges.size() - sorted_;
    if (recent == previous_.size()) return;
    if (recent > (sorted_ + store.nodes.id_bound()) / 4) return sort_into_rows(store);
    newest_.resize(store.nodes.id_bound(), none);
    std::size_t next = previous_.size();
    previous_.resize(recent);
    for (; next < recent; ++next) {
        const auto id = static_cast<Id>(sorted_ + next);
        const Edge& edge = store.edges[id];
        if (edge.is_removed()) continue;
        previous_[next] = {std::exchange(newest_[edge.u], id), std::exchange(newest_[edge.v], id)};
    }
}

void Adjacency::sort_into_rows(const Store& store) {
    *this = {};
    // Shifted by two, so that filling each row leaves its end where the next row's start belongs.
    Buffer<Id> starts(store.nodes.id_bound() + 2, 0);
    store.for_each_edge([&](Id, const Edge& edge) {
        ++starts[edge.u + 2];
        ++starts[edge.v + 2];
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    rows_.resize(starts.back());
    const auto look_ahead = [&](const Edge& edge) {
        prefetch(rows_.data() + starts[edge.u + 1]);
        prefetch(rows_.data() + starts[edge.v + 1]);
    };
    store.for_each_edge(look_ahead, [&](Id id, const Edge& edge) {
        rows_[starts[edge.u + 1]++] = id;
        rows_[starts[edge.v + 1]++] = id;
    });
    starts.pop_back();
    row_starts_ = std::move(starts);
    sorted_ = store.edges.size();
}

bool Adjacency::edges_at(const Store& store, Id node, std::vector<Id>& ids,
                         std::size_t limit) const {
    ids.clear();
    if (node + 1 < row_starts_.size()) {
        const Id begin = row_starts_[node], end = row_starts_[node + 1];
        // Even if every gap is in this row, the rest may be too many.
        if (end - begin > limit + store.edges.size() - store.num_edges()) return false;
        for (Id place = begin; place < end; ++place) prefetch(&store.edges[rows_[place]]);
        for (Id place = begin; place < end; ++place) {
            if (!store.edges[rows_[place]].is_removed()) ids.push_back(rows_[place]);
        }
    }
    const auto older = std::ssize(ids);
    for (Id id = node < newest_.size() ? newest_[node] : none; id != none;) {
        const Edge& edge = store.edges[id];
        if (!edge.is_removed()) ids.push_back(id);
        id = previous_[id - sorted_][edge.v == node];  // a removed edge still knows its v
    }
    std::reverse(ids.begin() + older, ids.end());
    return ids.size() <= limit;
}

}  // namespace assocmem::graph
