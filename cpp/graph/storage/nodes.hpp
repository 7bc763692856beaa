// The nodes of a graph, and the way from a name to its node.
#pragma once

#include "graph/labels.hpp"
#include "graph/storage/exact_sum.hpp"
#include "graph/storage/index_table.hpp"
#include "runtime/random.hpp"

namespace assocmem::graph {

// Of nodes, and of edges. Ids then fit 31 bits, with the removed edges that still hold one.
inline constexpr std::size_t max_count = 1'000'000'000;

// All that a phase needs of a node, in half a cache line.
struct Node {
    std::int64_t key;  // the integer name, or a hash of the text
    double mass;
    ExactSum offset;  // what phases have added to each of its edges
};

// A name with its hash, computed ahead of its use.
struct Lookup {
    Label label = 0;
    std::int64_t key = 0;
    std::uint32_t hash = 0;
};

// The ids of the nodes, oldest first, as of some number of births.
struct AgeOrder {
    std::vector<Id> ids;
    std::uint64_t births = 0;
};

class Nodes {
  public:
    bool has_had_text = false;

    Nodes();

    std::size_t size() const { return nodes_.size() - free_.size(); }
    std::size_t id_bound() const { return nodes_.size(); }
    Node& operator[](Id id) { return nodes_[id]; }
    const Node& operator[](Id id) const { return nodes_[id]; }

    std::uint32_t hash(std::int64_t key) const {
        return static_cast<std::uint32_t>(Random::mix(static_cast<std::uint64_t>(key) ^ salt_));
    }

    Lookup lookup(Label label) const {
        const std::int64_t key = label.is_text() ? text_key(label.text()) : label.number();
        return {label, key, hash(key)};
    }

    Id find(const Lookup& name) const {
        return table(name).find(name.hash, [&](Id id) {
            return name.label.is_text() ? texts_[id] == name.label.text()
                                        : nodes_[id].key == name.key;
        });
    }

    Id find(Label label) const { return find(lookup(label)); }

    // Throws NotFound.
    Id at(Label label) const;

    // The name must be new. Ids of removed nodes are used again.
    Id add(const Lookup& name, double mass);
    void remove(Id id) noexcept;

    void prefetch_slot(const Lookup& name) const { table(name).prefetch_slot(name.hash); }

    // Returns the id that it guessed.
    Id prefetch_node(const Lookup& name) const {
        const Id id = table(name).guess(name.hash);
        prefetch_line(nodes_.data() + id);
        return id;
    }

    void prefetch_removal(Id id) const {
        prefetch_line(&facts_[id]);
        (has_had_text ? by_text_ : by_number_).prefetch_slot(hash(nodes_[id].key));
    }

    Label label(Id id) const { return facts_[id].is_text ? Label(texts_[id]) : nodes_[id].key; }

    // A kept node outlives its edges.
    bool is_kept(Id id) const { return facts_[id].is_kept; }
    void keep(Id id) { facts_[id].is_kept = true; }

    bool is_older(Id id, Id other) const { return facts_[id].birth < facts_[other].birth; }
    std::vector<Id> oldest_first() const;

    // Sorts only the nodes that are new since its last update. Removed ones stay until a birth.
    const std::vector<Id>& update(AgeOrder& order) const;

  private:
    struct Facts {
        std::uint64_t birth : 62;  // 0 for a free id
        std::uint64_t is_text : 1;
        std::uint64_t is_kept : 1;
    };

    const IndexTable& table(const Lookup& name) const {
        return name.label.is_text() ? by_text_ : by_number_;
    }
    std::int64_t text_key(std::string_view text) const;

    Buffer<Node> nodes_;
    std::vector<Facts> facts_;
    std::vector<std::string> texts_;
    std::vector<Id> free_;
    IndexTable by_number_;
    IndexTable by_text_;
    std::size_t text_count_ = 0;
    std::uint64_t births_ = 0;
    std::uint64_t salt_;
};

}  // namespace assocmem::graph
