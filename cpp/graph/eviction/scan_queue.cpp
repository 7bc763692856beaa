#include "graph/eviction/scan_queue.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

namespace assocmem::graph {
namespace {

constexpr std::size_t sample_size = 256;
constexpr Ranked beyond_all{{1e300, 0}, none, none};
constexpr auto unplaced = [](const Ranked&, Id) {};

}  // namespace

inline Ranked ScanQueue::ranked(Id edge) const {
    const Edge& record = store_.edges[edge];
    ExactSum key = record.base;
    if (store_.has_offsets) key = key + store_.offsets(record.u, record.v);
    return {inflations_ != nullptr ? key + (*inflations_)[edge] : key, edge, none};
}

inline void ScanQueue::prefetch_record(Id edge) const {
    prefetch_line(&store_.edges[edge]);
    prefetch_line(&store_.edges[edge].base.fine);
    if (inflations_ != nullptr) prefetch_line(&(*inflations_)[edge]);
}

inline void ScanQueue::prefetch_ends(Id edge) const {
    const Edge& record = store_.edges[edge];
    prefetch_line(&store_.nodes[record.is_removed() ? record.v : record.u]);
    prefetch_line(&store_.nodes[record.v]);
}

// Whether no edge but a candidate can be less.
inline bool ScanQueue::is_within_horizon(const Ranked& entry) const {
    if (furthest_fall_ == 0) return !(horizon_ < entry);
    return (horizon_.key - entry.key).value() > 2.001 * furthest_fall_;
}

void ScanQueue::edge_fell(Id edge) {
    earn(event_allowance);
    if (!is_scanned_ || !is_queued(edge)) return;
    const Ranked entry = ranked(edge);
    if (horizon_ < entry) return;
    arrivals_.push(entry, unplaced);
    if (is_linked_) link(edge);
    is_scanned_ = --room_ > 0;
}

void ScanQueue::node_fell(Id node, double amount) {
    earn(event_allowance);
    if (!is_scanned_) return;
    if (!is_linked_) link_candidates();
    nodes_.resize(store_.nodes.id_bound());
    furthest_fall_ = std::max(furthest_fall_, nodes_[node].fall += amount);
    requeue(node);
}

Ranked ScanQueue::least(double limit) {
    const auto exceeds_limit = [&](ExactSum key, double slack) {
        return (key - store_.faded).value() - slack > limit;
    };
    for (;;) {
        if (!is_scanned_ ||
            upkeep_ > 8 * (store_.edges.size() + sorting_cost * sorted_.size()) + 4096)
            scan();
        const Ranked* front = next_ < sorted_.size() ? &sorted_[next_] : &beyond_all;
        for (const Heap* heap : {&arrivals_, &fallen_}) {
            if (!heap->entries.empty() && heap->entries[0] < *front) front = heap->entries.data();
        }
        if (front == &beyond_all || !is_within_horizon(*front)) {
            const bool has_all = horizon_.edge == none;
            if (has_all || exceeds_limit(horizon_.key, 2.001 * furthest_fall_)) return beyond_all;
            is_scanned_ = false;
            continue;
        }
        if (exceeds_limit(front->key, 0)) return beyond_all;

        const Id edge = front->edge;
        const Ranked actual = is_queued(edge) ? ranked(edge) : beyond_all;
        if (!(*front < actual)) return actual;
        if (front->node != none) {
            requeue(front->node);
            continue;
        }
        if (front == arrivals_.entries.data()) {
            arrivals_.erase(0, unplaced, arrivals_.entries.capacity());
            const std::size_t soon = std::min(arrivals_.entries.size(), 1 + Heap::arity);
            for (std::size_t at = 0; at < soon; ++at) prefetch_record(arrivals_.entries[at].edge);
            if (soon > 0) prefetch_ends(arrivals_.entries[0].edge);
        } else {
            advance();
        }
        if (actual.edge == none || horizon_ < actual) continue;
        arrivals_.push(actual, unplaced);
        debt_ += rekeying_cost;
        upkeep_ += rekeying_cost;
    }
}

// Forgetting an edge reads its record, then its ends, then its slots in the tables.
inline void ScanQueue::advance() {
    if (++next_ + 24 >= sorted_.size()) return;
    prefetch_record(sorted_[next_ + 24].edge);
    prefetch_ends(sorted_[next_ + 14].edge);
    const Edge& edge = store_.edges[sorted_[next_ + 5].edge];
    if (edge.is_removed()) return;
    store_.prefetch_slot(store_.edge_hash(edge.u, edge.v));
    for (const Id end : {edge.u, Id{edge.v}}) {
        store_.prefetch_degree(end);
        store_.nodes.prefetch_removal(end);
    }
}

// More candidates make scans rarer, and cost more to keep in order.
void ScanQueue::choose_share() {
    const std::size_t scan_cost = store_.edges.size() + sorting_cost * sorted_.size();
    if (upkeep_ > 2 * scan_cost) {
        share_ = std::min<std::size_t>(2 * share_, 128);
    } else if (furthest_fall_ > 0 && 8 * upkeep_ < scan_cost && 4 * next_ < sorted_.size()) {
        // Falls crossed the horizon long before the candidates ran out.
        share_ = ceil_div(share_, 2);
    } else if (furthest_fall_ == 0 || 2 * upkeep_ < scan_cost) {
        share_ = share_ < 8 && furthest_fall_ > 0 ? share_ : std::max<std::size_t>(share_ / 2, 8);
    }
}

void ScanQueue::scan() {
    const std::size_t count = store_.edges.size();
    choose_share();
    choose_horizon();

    unsorted_.clear();
    for (std::size_t begin = 0; begin < count; begin += sample_size) {
        // Several loops, so that none has a branch that cannot be predicted.
        std::array<Id, sample_size> ids;
        std::size_t queued = 0, near = 0;
        for (std::size_t id = begin; id < std::min(begin + sample_size, count); ++id) {
            ids[queued] = static_cast<Id>(id);
            const Edge& edge = store_.edges[id];
            queued += Id{!edge.is_removed()} & Id{!edge.is_pinned};
        }
        std::array<double, sample_size> heights;
        for (std::size_t index = 0; index < queued; ++index) {
            if (store_.has_offsets && index + 16 < queued) prefetch_ends(ids[index + 16]);
            heights[index] = (ranked(ids[index]).key - horizon_.key).value();
        }
        for (std::size_t index = 0; index < queued; ++index) {
            const Id id = ids[near] = ids[index];
            const double height = heights[index];
            near += (height < 0) | ((height == 0) & (id <= horizon_.edge));
        }
        for (const Id id : std::span(ids).first(near)) unsorted_.push_back(ranked(id));
    }
    sort_candidates();

    debt_ += count + sorting_cost * sorted_.size();
    next_ = upkeep_ = 0;
    furthest_fall_ = 0;
    arrivals_.entries.clear();
    fallen_.entries.clear();
    room_ = 2 * count + sample_size;
    is_linked_ = false;
    is_scanned_ = true;
}

void ScanQueue::choose_horizon() {
    horizon_ = beyond_all;
    if (store_.edges.size() <= sample_size || share_ == 1) return;
    std::array<Ranked, sample_size> sample;
    std::size_t size = 0;
    for (std::size_t draw = 0; draw < sample_size; ++draw) {
        const auto edge = static_cast<Id>(random_.below(store_.edges.size()));
        if (is_queued(edge)) sample[size++] = ranked(edge);
    }
    if (size == 0) return;
    std::nth_element(sample.data(), sample.data() + size / share_, sample.data() + size);
    horizon_ = sample[size / share_];
}

// A counting sort into even slices of the keys' range, and then a sort of each slice. Equal keys
// are in order from the start.
void ScanQueue::sort_candidates() {
    const std::size_t count = unsorted_.size();
    sorted_.resize(count);
    double lowest = HUGE_VAL, highest = -HUGE_VAL;
    for (const Ranked& entry : unsorted_) {
        lowest = std::min(lowest, entry.key.value());
        highest = std::max(highest, entry.key.value());
    }
    const double per_key = 2 * static_cast<double>(count) / std::max(highest - lowest, 1e-290);
    std::vector<Id> starts(2 * count + 3);
    const auto slice_of = [&](const Ranked& entry) {
        return static_cast<std::size_t>((entry.key.value() - lowest) * per_key);
    };
    for (const Ranked& entry : unsorted_) ++starts[slice_of(entry) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Ranked& entry : unsorted_) sorted_[starts[slice_of(entry)]++] = entry;
    for (std::size_t place = 1; place < count; ++place) {
        if (!(sorted_[place] < sorted_[place - 1])) continue;
        const std::size_t slice = slice_of(sorted_[place]);
        std::sort(sorted_.data() + (slice == 0 ? 0 : starts[slice - 1]),
                  sorted_.data() + starts[slice]);
        place = starts[slice] - 1;
    }
}

inline double ScanQueue::base_of(Id edge) const {
    const ExactSum base = store_.edges[edge].base;
    return (inflations_ != nullptr ? base + (*inflations_)[edge] : base).value();
}

void ScanQueue::link(Id edge) {
    nodes_.resize(store_.nodes.id_bound());
    const Edge& record = store_.edges[edge];
    for (const Id end : {record.u, Id{record.v}}) {
        links_.push_back({base_of(edge), edge, record.other(end), nodes_[end].first_link});
        nodes_[end].first_link = static_cast<Id>(links_.size() - 1);
    }
}

void ScanQueue::link_candidates() {
    nodes_.assign(store_.nodes.id_bound(), {});
    debt_ += nodes_.size() / 4;
    const auto for_each_candidate = [&](const auto& visit) {
        for (const auto entries :
             {std::span(arrivals_.entries), std::span(sorted_).subspan(next_)}) {
            for (std::size_t index = entries.size(); index-- > 0;) {
                const Id edge = entries[index].edge;
                if (is_queued(edge)) visit(edge, store_.edges[edge]);
            }
        }
    };
    std::vector<Id> ends(nodes_.size());
    for_each_candidate([&](Id, const Edge& record) {
        ++ends[record.u];
        ++ends[record.v];
    });
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    links_.resize(ends.back());
    for_each_candidate([&](Id edge, const Edge& record) {
        for (const Id end : {record.u, Id{record.v}}) {
            const Id next = std::exchange(nodes_[end].first_link, --ends[end]);
            links_[ends[end]] = {base_of(edge), edge, record.other(end), next};
        }
    });
    is_linked_ = true;
}

// Puts the least candidate at `node` into the heap of fallen nodes.
void ScanQueue::requeue(Id node) {
    Ranked least = beyond_all;
    double bar = HUGE_VAL;
    const double own_offset = store_.nodes[node].offset.value();
    std::size_t length = 0;
    for (Id* link = &nodes_[node].first_link; *link != none; ++length) {
        Link& entry = links_[*link];
        // Plain doubles rule most edges out without a look at their records.
        const double offset = store_.nodes[entry.other].offset.value();
        const double rounding =
            1e-12 * (std::abs(entry.base) + std::abs(offset) + std::abs(own_offset));
        if (entry.base + offset + own_offset - rounding <= bar) {
            if (!is_queued(entry.edge)) {
                *link = entry.next;
                continue;
            }
            entry.base = base_of(entry.edge);
            least = std::min(least, ranked(entry.edge));
            bar = least.key.value();
        }
        link = &entry.next;
    }
    upkeep_ += length;
    // Long lists are the price of a dense graph, but one far longer than the rest is a hub's.
    if (length * store_.nodes.size() > 8 * links_.size()) debt_ += length;

    const auto placed = [this](const Ranked& entry, Id at) { nodes_[entry.node].position = at; };
    const Id position = nodes_[node].position;
    least.node = node;
    if (least.edge == none) {
        nodes_[node].position = none;
        if (position != none) fallen_.erase(position, placed, fallen_.entries.capacity());
    } else if (position == none) {
        fallen_.push(least, placed);
    } else {
        fallen_.replace(position, least, placed);
    }
}

}  // namespace assocmem::graph
