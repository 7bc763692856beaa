#include "graph/eviction/owner_queue.hpp"

#include <array>
#include <limits>
#include <numeric>
#include <utility>

namespace assocmem::graph {
namespace {

// One pass over the nodes lines up about one in `share` of them.
constexpr std::size_t share = 32;
constexpr std::size_t sample_size = 8 * share;

// A heap this small stays in the nearest cache.
constexpr std::size_t small_heap = 512;

}  // namespace

void OwnerQueue::resize(std::size_t nodes) {
    positions_.resize(nodes, none);
    parked_keys_.resize(nodes, HUGE_VAL);
}

void OwnerQueue::set(const Ranked& entry) {
    const double key = entry.key.value();
    if (key > horizon_) {
        if (is_near(entry.node)) remove(entry.node);
        return park(entry.node, key);
    }
    if (is_near(entry.node)) return near_.replace(positions_[entry.node], entry, placed());
    remove(entry.node);
    near_.push(entry, placed());
    if (near_.entries.size() > small_heap + 2 * (positions_.size() / share + line_.size()))
        park_all();
}

void OwnerQueue::remove(Id node) {
    const Id position = std::exchange(positions_[node], none);
    if (position < parked) return near_.erase(position, placed(), small_heap);
    parked_count_ -= position == parked;
    parked_keys_[node] = HUGE_VAL;
}

void OwnerQueue::park(Id node, double key) {
    parked_count_ += std::exchange(positions_[node], parked) != parked;
    parked_keys_[node] = key;
}

void OwnerQueue::park_all() {
    for (const Ranked& entry : near_.entries) park(entry.node, entry.key.value());
    near_.entries.clear();
    line_.clear();
    next_ = 0;
    horizon_ = -HUGE_VAL;
}

bool OwnerQueue::move_horizon() {
    if (parked_count_ == 0) return false;
    std::array<double, sample_size> sample{};
    for (double& key : sample) key = parked_keys_[random_.below(parked_keys_.size())];
    const std::size_t rank = std::min(
        sample_size / 4,
        sample_size * std::max(parked_keys_.size() / share, small_heap / 2) / parked_keys_.size());
    std::nth_element(sample.begin(), sample.begin() + rank, sample.end());
    horizon_ = sample[rank];

    const double limit = std::min(horizon_, std::numeric_limits<double>::max());
    std::vector<Id> nodes;
    for (std::size_t begin = 0; begin < parked_keys_.size(); begin += sample_size) {
        std::array<Id, sample_size> found;
        std::size_t count = 0;
        const std::size_t end = std::min(begin + sample_size, parked_keys_.size());
        for (std::size_t node = begin; node < end; ++node) {
            found[count] = static_cast<Id>(node);
            count += parked_keys_[node] <= limit;
        }
        nodes.insert(nodes.end(), found.begin(), found.begin() + count);
    }
    line_up(nodes);
    return true;
}

// A counting sort into even slices of the keys' range. The heap orders each slice.
void OwnerQueue::line_up(const std::vector<Id>& nodes) {
    const auto key_of = [&](Id node) { return parked_keys_[node]; };
    const auto [lowest, highest] = std::ranges::minmax(nodes, {}, key_of);
    const double range = key_of(highest) - key_of(lowest),
                 slices = 2.0 * static_cast<double>(nodes.size());
    const auto slice_of = [&, origin = key_of(lowest)](Id node) {
        return range > 0 ? static_cast<std::size_t>((key_of(node) - origin) / range * slices) : 0;
    };
    std::vector<Id> starts(2 * nodes.size() + 2);
    for (const Id node : nodes) ++starts[slice_of(node) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    line_.resize(nodes.size());
    for (const Id node : nodes) line_[starts[slice_of(node)]++] = {key_of(node), node};
    for (std::size_t place = line_.size() - 1; place > 0; --place) {
        line_[place - 1].bound = std::min(line_[place - 1].bound, line_[place].bound);
    }
    next_ = 0;
}

void OwnerQueue::renumber(const Buffer<Id>& new_ids) {
    for (Ranked& entry : near_.entries) entry.edge = new_ids[entry.edge];
}

}  // namespace assocmem::graph
