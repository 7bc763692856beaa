#include "memory/normal_equations.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "memory/gram.hpp"
#include "runtime/interrupt.hpp"

namespace assocmem {
namespace {

constexpr std::size_t block_keys = 2048, block_bytes = std::size_t{1} << 20;
constexpr std::size_t queue_keys = 8192, queue_words = std::size_t{1} << 21;
constexpr double forever = std::numeric_limits<double>::infinity();

std::size_t checked_width(std::size_t size, std::size_t width) {
    if (size > NormalEquations::max_size || width < 1 || width > NormalEquations::max_width) {
        throw std::invalid_argument(
            "a RidgeMemory keeps size x size counts, so the hash's size must be at most 32,768, "
            "and value_dim from 1 to 2**24: got " +
            std::to_string(size) + " and " + std::to_string(width));
    }
    return width;
}

double decay_over(std::size_t pairs, double half_life) {
    const double halvings = static_cast<double>(pairs) / half_life;
    return halvings > 600 ? 0 : std::exp2(-halvings);
}

std::vector<double> read_column(const InputMatrix& column, std::size_t begin, std::size_t end) {
    std::vector<double> numbers(end - begin);
    column.read(begin, end, numbers.data());
    return numbers;
}

}  // namespace

// Consecutive pairs, with the weights that they have after the last of them.
struct NormalEquations::Block {
    WeightedCodes rows;
    Buffer<double> terms;  // DY
};

NormalEquations::NormalEquations(std::shared_ptr<const Hash> hash, std::size_t width)
    : hash_(std::move(hash)),
      sums_(hash_->size(), checked_width(hash_->size(), width)),
      queue_(*hash_) {}

void NormalEquations::require_pairs(const Pairs& pairs) const {
    const std::size_t count = pairs.keys.size();
    hash_->require_shape(pairs.keys);
    if (pairs.values.rows != count || pairs.values.columns != width()) {
        throw std::invalid_argument("values must have a row of value_dim for each key");
    }
    pairs.values.require_within(largest_value, "values");
    if (pairs.weights == nullptr) return;
    if (pairs.weights->rows != count || pairs.weights->columns != 1) {
        throw std::invalid_argument("sample_weight must have one number for each key");
    }
    pairs.weights->require_within(largest_weight, "sample_weight");
}

void NormalEquations::require_room(std::size_t more_pairs) const {
    if (more_pairs > max_pairs - pairs_) {
        throw std::overflow_error("a RidgeMemory holds at most 2**53 pairs");
    }
}

// G has no bins, so it cannot give back what a far larger weight rounded away.
void NormalEquations::require_precision_left(const InputMatrix& removed_weights) const {
    const std::vector<double> weights = read_column(removed_weights, 0, removed_weights.rows);
    const double removed = std::accumulate(weights.begin(), weights.end(), 0.0);
    double trace = 0;
    for (std::size_t row = 1; row <= hash_->size(); ++row) {
        trace += triangle_[triangle_start(row) - 1];
    }
    const double held = std::accumulate(queue_.weights.begin(), queue_.weights.end(),
                                        trace / static_cast<double>(hash_->active()));
    if (held - removed < 1e-9 * removed && weights.size() < pairs_) {
        throw std::invalid_argument(
            "cannot remove pairs whose sample_weight is over 1e9 times that of all the others, "
            "which it has rounded away: store those in a new memory");
    }
}

void NormalEquations::add(const Pairs& pairs, double half_life) {
    require_pairs(pairs);
    require_room(pairs.keys.size());
    take(pairs, half_life, 1);
}

void NormalEquations::remove(const Pairs& pairs) {
    const std::size_t count = pairs.keys.size();
    require_pairs(pairs);
    if (decayed_) {
        throw std::invalid_argument(
            "cannot remove pairs that were stored under a half_life: their weights are not known");
    }
    if (count > pairs_) {
        throw std::invalid_argument("cannot remove " + std::to_string(count) +
                                    " pairs: the memory holds " + std::to_string(pairs_));
    }
    if (count == 0) return;
    if (!listed()) {
        if (next_row_ > 0) empty_queue();
        if (pairs.weights != nullptr) require_precision_left(*pairs.weights);
        return take(pairs, forever, -1);
    }
    Block block = read(pairs, 0, count, forever);
    WeightedCodes rest = queue_.without(block.rows);
    const InterruptScope whole_blocks_only(nullptr);
    journal_.reset();
    sums_.add(block.rows, std::move(block.terms), -1);
    queue_ = std::move(rest);
    pairs_ -= count;
}

NormalEquations::Block NormalEquations::read(const Pairs& pairs, std::size_t begin, std::size_t end,
                                             double half_life) const {
    const std::size_t count = end - begin, columns = width();
    Block block{WeightedCodes(*hash_), Buffer<double>(count * columns)};
    block.rows.codes.encode(pairs.keys, begin, end);
    block.rows.weights =
        pairs.weights ? read_column(*pairs.weights, begin, end) : std::vector<double>(count, 1);
    pairs.values.read(begin, end, block.terms.data());
    if (pairs.weights == nullptr && half_life == forever) return block;
    for (std::size_t row = 0; row < count; ++row) {
        const double weight = block.rows.weights[row] *= decay_over(count - 1 - row, half_life);
        for (double& term : std::span(&block.terms[row * columns], columns)) term *= weight;
    }
    return block;
}

void NormalEquations::take(const Pairs& pairs, double half_life, int sign) {
    const std::size_t count = pairs.keys.size(), pair_bytes = 8 * (queue_.codes.stride() + width());
    const std::size_t step = std::min(block_keys, std::bit_ceil(ceil_div(block_bytes, pair_bytes)));
    if (step < count) pairs.keys.require_finite();  // else hashing finds it before any change
    for (std::size_t begin = 0; begin < count; begin += step) {
        poll_interrupt();
        const std::size_t end = std::min(count, begin + step);
        Block block = read(pairs, begin, end, half_life);
        make_room();

        const InterruptScope whole_blocks_only(nullptr);
        if (half_life != forever) decay(decay_over(end - begin, half_life));
        if (journal_ && (sign < 0 || journal_->rows.size() + count - begin > journal_->capacity)) {
            journal_.reset();
        }
        sums_.add(block.rows, std::move(block.terms), sign);
        for (double& weight : block.rows.weights) {
            weighted_ = weighted_ || weight != 1;
            weight *= sign;
        }
        queue_.append(block.rows);
        pairs_ = sign > 0 ? pairs_ + (end - begin) : pairs_ - (end - begin);
        if (journal_) {
            const std::size_t used = journal_->values.size();
            journal_->rows.append(block.rows);
            journal_->values.resize(used + (end - begin) * width());
            pairs.values.read(begin, end, &journal_->values[used]);
        }
    }
}

void NormalEquations::decay(double factor) {
    weighted_ = decayed_ = true;
    sums_.decay(factor);
    queue_.decay(factor);
    if (!listed()) assocmem::decay({&triangle_scale_, 1}, factor);
    if (journal_) {
        journal_->rows.decay(factor);
        journal_->decay *= factor;
    }
}

// A listed B is worth keeping while it has fewer rows than G would.
void NormalEquations::make_room() {
    const std::size_t worth_a_pass = std::min(queue_keys, queue_words / queue_.codes.stride());
    const std::size_t capacity = std::max(worth_a_pass, listed() ? hash_->size() : 0);
    if (next_row_ > 0 || queue_.size() >= capacity) empty_queue();
}

void NormalEquations::allocate_triangle() {
    if (!listed()) return;
    const std::size_t length = triangle_start(hash_->size());
    Buffer<double> zeros;
    zeros.reserve(length);
    while (zeros.size() < length) {
        poll_interrupt();
        zeros.resize(std::min(length, zeros.size() + block_bytes), 0);
    }
    triangle_ = std::move(zeros);
}

void NormalEquations::empty_queue() {
    allocate_triangle();
    if (triangle_scale_ != 1) assocmem::decay(triangle_, std::exchange(triangle_scale_, 1));
    add_gram(queue_, triangle_.data(), next_row_, hash_->size());
    queue_.clear();
    next_row_ = 0;
}

void NormalEquations::merge(NormalEquations& other, double half_life) {
    if (&other == this || other.hash_->size() != hash_->size() || other.width() != width() ||
        other.queue_.codes.stride() != queue_.codes.stride()) {
        throw std::invalid_argument("merge needs another memory of the same form");
    }
    require_room(other.pairs_);
    make_room();
    if (!other.listed()) {
        other.empty_queue();
        allocate_triangle();
    }
    journal_.reset();
    if (half_life != forever && other.pairs_ > 0) decay(decay_over(other.pairs_, half_life));
    sums_.merge(other.sums_);
    if (other.listed()) {
        queue_.append(other.queue_);
    } else {
        const double scale = std::exchange(triangle_scale_, 1);
        std::ranges::transform(triangle_, other.triangle_, triangle_.begin(),
                               [=](double ours, double theirs) { return scale * ours + theirs; });
    }
    pairs_ += other.pairs_;
    weighted_ = weighted_ || other.weighted_;
    decayed_ = decayed_ || other.decayed_;
}

void NormalEquations::widen(std::size_t width, std::span<const std::int64_t> places) {
    sums_.widen(checked_width(hash_->size(), width), places);
    journal_.reset();
}

WeightedCodes NormalEquations::list() const {
    if (!listed()) throw std::logic_error("the codes have been counted");
    return queue_.sorted();
}

std::span<const double> NormalEquations::triangle() {
    empty_queue();
    return triangle_;
}

void NormalEquations::leading_rows(std::size_t rows, double* out) {
    if (next_row_ > 0) empty_queue();
    for (std::size_t at = 0; at < triangle_start(rows); ++at) {
        out[at] = listed() ? 0 : triangle_scale_ * triangle_[at];
    }
    std::size_t next_row = 0;
    add_gram(queue_, out, next_row, rows);
}

void NormalEquations::start_journal(std::size_t capacity) {
    journal_ = Journal{WeightedCodes(*hash_), {}, 1, capacity};
}

void NormalEquations::restore_codes(std::span<const std::uint64_t> words,
                                    std::span<const double> weights) {
    queue_.codes.require_codes(words);
    const std::size_t count = words.size() / queue_.codes.stride();
    const auto possible = [](double weight) { return weight >= 0 && weight <= largest_weight; };
    if (!weights.empty() && (weights.size() != count || !std::ranges::all_of(weights, possible))) {
        throw std::invalid_argument("the weights are not those of the codes");
    }
    queue_.weights.assign(weights.begin(), weights.end());
    queue_.weights.resize(count, 1);
    queue_.codes.append(words);
    pairs_ = count;
}

void NormalEquations::restore_triangle(const InputMatrix& triangle, std::size_t pairs) {
    if (triangle.rows != triangle_start(hash_->size()) || triangle.columns != 1 ||
        pairs > max_pairs) {
        throw std::invalid_argument("the counts are not those of a memory of this size");
    }
    const double heaviest = triangle.holds_integers() ? 1 : largest_weight;
    triangle.require_within(heaviest * static_cast<double>(max_pairs), "triangle");
    triangle_.resize(triangle.rows);
    triangle.read(0, triangle.rows, triangle_.data());
    pairs_ = pairs;
}

void NormalEquations::restore_flags(bool weighted, bool decayed) {
    weighted_ = weighted;
    decayed_ = decayed;
}

}  // namespace assocmem
