#include "memory/normal_equations.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <stdexcept>
#include <string>

#include "memory/codes.hpp"
#include "memory/gram.hpp"
#include "runtime/interrupt.hpp"

namespace assocmem {
namespace {

constexpr std::size_t block_keys = 2048, block_bytes = std::size_t{1} << 20;
constexpr std::size_t queue_keys = 8192, queue_words = std::size_t{1} << 21;

std::size_t count_sums(std::size_t size, std::size_t width) {
    if (size > NormalEquations::max_size || width < 1 || width > NormalEquations::max_width) {
        throw std::invalid_argument(
            "a RidgeMemory keeps size x size counts, so the hash's size must be at most 32,768, "
            "and value_dim from 1 to 2**24: got " +
            std::to_string(size) + " and " + std::to_string(width));
    }
    return padded_rows(size) * width;
}

template <class T>
void add_to(Buffer<T>& sums, const Buffer<T>& terms) {
    std::transform(terms.begin(), terms.end(), sums.begin(), sums.begin(), std::plus{});
}

}  // namespace

NormalEquations::NormalEquations(std::shared_ptr<const Hash> hash, std::size_t width)
    : hash_(std::move(hash)),
      width_(width),
      sums_(count_sums(hash_->size(), width), 0),
      added_{CodeList(*hash_), 1},
      removed_{CodeList(*hash_), -1} {}

void NormalEquations::require_pairs(const Keys& keys, const InputMatrix& values) const {
    hash_->require_shape(keys);
    if (values.rows != keys.size() || values.columns != width_) {
        throw std::invalid_argument("values must have a row of value_dim for each key");
    }
    values.require_within(largest_value, "values");
}

void NormalEquations::require_room(std::size_t more_pairs) const {
    if (more_pairs > max_pairs - pairs_) {
        throw std::overflow_error("a RidgeMemory holds at most 2**53 pairs");
    }
}

void NormalEquations::add(const Keys& keys, const InputMatrix& values) {
    require_pairs(keys, values);
    require_room(keys.size());
    take(keys, values, added_);
}

void NormalEquations::remove(const Keys& keys, const InputMatrix& values) {
    require_pairs(keys, values);
    if (keys.size() > pairs_) {
        throw std::invalid_argument("cannot remove " + std::to_string(keys.size()) +
                                    " pairs: the memory holds " + std::to_string(pairs_));
    }
    if (!listed()) return take(keys, values, removed_);
    CodeList unwanted(*hash_);
    unwanted.encode(keys, 0, keys.size());
    CodeList rest = added_.codes.without(unwanted);
    spread(unwanted, values, 0, -1);
    added_.codes = std::move(rest);
    pairs_ -= keys.size();
}

void NormalEquations::take(const Keys& keys, const InputMatrix& values, Queue& queue) {
    CodeList codes(*hash_);
    const std::size_t block =
        std::min(block_keys, std::bit_ceil(ceil_div(block_bytes, 8 * (codes.stride() + width_))));
    if (block < keys.size()) keys.require_finite();  // else hashing finds it before any change
    for (std::size_t begin = 0; begin < keys.size(); begin += block) {
        poll_interrupt();
        codes.encode(keys, begin, std::min(keys.size(), begin + block));
        make_room(queue);
        queue.codes.append(codes.words());
        spread(codes, values, begin, queue.sign);
        pairs_ = queue.sign > 0 ? pairs_ + codes.size() : pairs_ - codes.size();
    }
}

void NormalEquations::spread(const CodeList& codes, const InputMatrix& values, std::size_t begin,
                             int sign) {
    const InterruptScope whole_blocks_only(nullptr);
    Buffer<double> steps(codes.size() * width_);
    values.read(begin, begin + codes.size(), steps.data());
    for (double& step : steps) step *= sign;
    codes.spread(steps.data(), width_, sums_.data());
}

// A listed B is worth keeping while it has fewer rows than G would.
void NormalEquations::make_room(Queue& queue) {
    const std::size_t worth_a_pass = std::min(queue_keys, queue_words / queue.codes.stride());
    const std::size_t capacity = std::max(worth_a_pass, listed() ? hash_->size() : 0);
    if (queue.next_row > 0 || queue.codes.size() >= capacity) count(queue);
}

void NormalEquations::allocate_triangle() {
    if (!listed()) return;
    const std::size_t length = triangle_start(hash_->size());
    Buffer<std::int64_t> zeros;
    zeros.reserve(length);
    while (zeros.size() < length) {
        poll_interrupt();
        zeros.resize(std::min(length, zeros.size() + block_bytes), 0);
    }
    triangle_ = std::move(zeros);
}

void NormalEquations::count(Queue& queue) {
    allocate_triangle();
    if (queue.codes.size() == 0) return;
    count_gram(queue.codes, queue.sign, triangle_.data(), queue.next_row);
    queue.codes.clear();
    queue.next_row = 0;
}

void NormalEquations::merge(NormalEquations& other) {
    if (&other == this || other.sums_.size() != sums_.size() || other.width_ != width_ ||
        other.added_.codes.stride() != added_.codes.stride()) {
        throw std::invalid_argument("merge needs another memory of the same form");
    }
    require_room(other.pairs_);
    if (other.listed()) {
        make_room(added_);
        added_.codes.append(other.added_.codes.words());
    } else {
        other.triangle();
        allocate_triangle();
        add_to(triangle_, other.triangle_);
    }
    add_to(sums_, other.sums_);
    pairs_ += other.pairs_;
}

void NormalEquations::set_sums(std::span<const double> sums) {
    const std::size_t width = sums.size() / hash_->size();
    Buffer<double> padded(count_sums(hash_->size(), width), 0);
    std::copy_n(sums.begin(), hash_->size() * width, padded.begin());
    sums_ = std::move(padded);
    width_ = width;
}

const CodeList& NormalEquations::codes() {
    if (!listed()) throw std::logic_error("the codes have been counted");
    added_.codes.sort();
    return added_.codes;
}

std::span<const std::int64_t> NormalEquations::triangle() {
    count(added_);
    count(removed_);
    return triangle_;
}

void NormalEquations::restore_codes(std::span<const std::uint64_t> words) {
    added_.codes.require_codes(words);
    added_.codes.append(words);
    pairs_ = added_.codes.size();
}

void NormalEquations::restore_triangle(std::span<const std::int64_t> triangle, std::size_t pairs) {
    const auto possible = [limit = static_cast<std::int64_t>(max_pairs)](std::int64_t count) {
        return -limit <= count && count <= limit;
    };
    if (triangle.size() != triangle_start(hash_->size()) || pairs > max_pairs ||
        !std::ranges::all_of(triangle, possible)) {
        throw std::invalid_argument("the counts are not those of a memory of this size");
    }
    triangle_.assign(triangle.begin(), triangle.end());
    pairs_ = pairs;
}

}  // namespace assocmem
