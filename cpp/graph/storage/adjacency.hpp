// The weighted neighbours of each node, in contiguous rows.
#pragma once

#include <span>

#include "graph/storage/store.hpp"
#include "graph/storage/strength_index.hpp"

namespace assocmem::graph {

// Its weight is a double without the sign and the last 31 bits, so it has a double's range, and
// counts up to 2^22 are exact. An edge that is not passable weighs 0 here.
struct Neighbor {
    Id node;
    std::uint32_t bits;

    static Neighbor of(Id node, double weight) {
        const std::uint64_t rounded = (std::bit_cast<std::uint64_t>(weight) + (1U << 30)) >> 31;
        return {node, is_passable(weight) ? static_cast<std::uint32_t>(rounded) : 0};
    }

    double weight() const { return std::bit_cast<double>(std::uint64_t{bits} << 31); }
};

// The first query builds the rows. From then on a change is only logged, and the next query
// appends the new edges and makes one pass over each row that has a changed or removed one.
//
// Rows list the oldest edge first and have no gaps, so they depend on the graph alone and not on
// when it was queried.
class Adjacency {
  public:
    struct Row {
        std::size_t start = 0;
        Id size = 0;
        Id capacity = 0;
        double strength = 0;  // the sum of its weights, from first to last
    };

    // The store reports its changes, other than new edges. An edge that goes is reported first.
    void edge_changed(Id id, const Edge& edge) noexcept {
        if (id < indexed_) record({edge.u, edge.v, false});
    }
    void edge_removed(Id id, const Edge& edge) noexcept {
        if (id < indexed_) record({edge.u, edge.v, true});
    }
    void offset_changed(Id node) noexcept {
        if (node < rows_.size() && rows_[node].size > 0) record({node, none, false});
    }
    void all_weights_changed() noexcept { are_weights_stale_ = true; }
    void compacted(const Buffer<Id>& new_ids, std::size_t count) noexcept {
        indexed_ = indexed_ < new_ids.size() ? new_ids[indexed_] : count;
    }

    // Brings everything up to date.
    void update(const Store& store);

    // Brings one row's nodes up to date, but not their weights.
    std::vector<Id> adjacent(const Store& store, Id node);

    // These are valid from `update` to the next change.
    const Row& row(Id node) const { return rows_[node]; }
    std::span<const Neighbor> neighbors(Id node) const {
        return {entries_.data() + rows_[node].start, rows_[node].size};
    }
    const StrengthIndex& by_strength() const { return by_strength_; }

  private:
    struct Change {
        Id u;
        Id v;  // `none` for all edges at u
        bool is_removal;
    };

    // A change that one row has yet to take in.
    struct Pending {
        Id other : 31;
        Id is_removal : 1;
        Id next;
    };

    void record(Change change) noexcept {
        if (log_.size() == log_.capacity()) return clear();
        log_.push_back(change);
    }

    // Drops the rows, for the next query to build again.
    void clear() noexcept { *this = {}; }

    // A step that fails half way leaves no rows.
    template <class Step>
    void guarded(const Step& step);

    void build(const Store& store);
    void catch_up(const Store& store);
    void append(Id node, Neighbor neighbor);
    void add_pending(Id node, Id other, bool is_removal);
    void rewrite(const Store& store, Id node);
    void set_strength(Id node, double strength);

    Buffer<Row> rows_;
    Buffer<Neighbor> entries_;
    StrengthIndex by_strength_;
    std::size_t indexed_ = 0;  // edges with smaller ids are in the rows
    bool are_weights_stale_ = false;
    double growth_ = 1;  // of the store, when the pinned edges were last read

    std::vector<Change> log_;
    std::vector<Id> shifted_;     // nodes whose offsets have changed
    std::vector<Id> stale_rows_;  // those that have had something pending
    std::vector<Pending> pending_;
    std::vector<Id> first_pending_;  // by node
    std::vector<Id> marks_;          // by node; 0 outside `rewrite`
};

}  // namespace assocmem::graph
