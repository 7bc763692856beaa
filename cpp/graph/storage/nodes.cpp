#include "graph/storage/nodes.hpp"

#include <cstring>
#include <random>

namespace assocmem::graph {
namespace {

// No result depends on it. It keeps chosen names from piling up in one part of a table.
std::uint64_t process_salt() {
    static const std::uint64_t salt = Random::mix(std::random_device{}());
    return salt;
}

}  // namespace

Nodes::Nodes() : salt_(process_salt()) {}

std::int64_t Nodes::text_key(std::string_view text) const {
    std::uint64_t state = Random::mix(salt_ + text.size()), word = 0;
    for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
        std::memcpy(&word, text.data(), sizeof word);
        state = Random::mix(state ^ word);
    }
    word = 0;
    for (const char byte : text) word = word << 8 | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(state ^ word);
}

Id Nodes::at(Label label) const {
    const Id id = find(lookup(label));
    if (id == none) throw NotFound("the graph has no node " + label.quoted());
    return id;
}

Id Nodes::add(const Lookup& name, double mass) {
    // All that can throw comes before the first change.
    if (free_.empty()) {
        if (size() == max_count) throw std::overflow_error("a graph holds at most 10^9 nodes");
        if (nodes_.size() >= free_.capacity()) {
            const std::size_t room = std::max<std::size_t>(16, 2 * nodes_.size());
            nodes_.reserve(room);
            facts_.reserve(room);
            free_.reserve(room);
        }
        facts_.resize(nodes_.size() + 1);
        nodes_.emplace_back();
        free_.push_back(static_cast<Id>(nodes_.size() - 1));
    }
    const Id id = free_.back();
    const bool is_text = name.label.is_text();
    IndexTable& index = is_text ? by_text_ : by_number_;
    // Twice the room: these tables are small beside the edges, and probed twice a phase.
    index.reserve(2 * (is_text ? text_count_ : size() - text_count_) + 1);
    if (is_text) {
        texts_.resize(nodes_.size());
        texts_[id] = name.label.text();
        ++text_count_;
        has_had_text = true;
    }
    free_.pop_back();
    index.insert(name.hash, id);
    nodes_[id] = {name.key, mass, {}};
    facts_[id] = {++births_, is_text, false};
    return id;
}

void Nodes::remove(Id id) noexcept {
    const bool is_text = facts_[id].is_text;
    (is_text ? by_text_ : by_number_).erase(hash(nodes_[id].key), id);
    if (is_text) {
        std::string().swap(texts_[id]);
        --text_count_;
    }
    facts_[id] = {};
    free_.push_back(id);
}

std::vector<Id> Nodes::oldest_first() const {
    AgeOrder order;
    update(order);
    return std::move(order.ids);
}

const std::vector<Id>& Nodes::update(AgeOrder& order) const {
    std::vector<Id>& ids = order.ids;
    if (order.births == births_) return ids;
    const auto is_new = [&](Id id) { return facts_[id].birth > order.births; };
    std::erase_if(ids, [&](Id id) { return facts_[id].birth == 0 || is_new(id); });
    const auto known = std::ssize(ids);
    if (ids.capacity() < size()) ids.reserve(size() + size() / 8);
    for (Id id = 0; id < id_bound(); ++id) {
        if (is_new(id)) ids.push_back(id);
    }
    const auto older = [&](Id a, Id b) { return is_older(a, b); };
    if (!std::is_sorted(ids.begin() + known, ids.end(), older)) {
        std::sort(ids.begin() + known, ids.end(), older);
    }
    order.births = births_;
    return ids;
}

}  // namespace assocmem::graph
