// The edges at each node.
#pragma once

#include <array>

#include "graph/store.hpp"

namespace assocmem::graph {

// Phases never read this index, so they do not write it: a query first takes in the edges that
// are new since the last one. Older edges lie in sorted rows and a few recent ones in chains.
class Adjacency {
  public:
    void update(const Store& store);

    // Replaces `ids` by the edges at `node`, oldest first. Gives up, returning false, if they are
    // more than `limit`.
    bool edges_at(const Store& store, Id node, std::vector<Id>& ids,
                  std::size_t limit = max_count) const;

  private:
    void sort_into_rows(const Store& store);

    std::size_t sorted_ = 0;  // edges with smaller ids are in the rows
    Buffer<Id> row_starts_;
    Buffer<Id> rows_;
    std::vector<Id> newest_;                   // by node
    std::vector<std::array<Id, 2>> previous_;  // by id - sorted_: the next older edge at u and v
};

}  // namespace assocmem::graph
