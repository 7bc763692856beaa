#include "memory/memory.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "inputs/row_reader.hpp"
#include "memory/update_rule.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"

namespace assocmem {
namespace {

// Entries and overlaps are held in 32 bits.
constexpr std::size_t most_rows = (std::size_t{1} << 31) - 1, most_columns = std::size_t{1} << 24;

// What the codes and values of one block of keys may take.
constexpr std::size_t key_block_bytes = std::size_t{1} << 20;

std::size_t count_weights(std::size_t rows, std::size_t columns) {
    if (rows > most_rows || columns < 1 || columns > most_columns) {
        throw std::invalid_argument(
            "too large a table: a memory's size must be below 2**31 and its value_dim from 1 to "
            "2**24, got " +
            std::to_string(rows) + " and " + std::to_string(columns));
    }
    return padded_rows(rows) * columns;
}

}  // namespace

template <class T>
Memory<T>::Memory(std::shared_ptr<const Hash> hash, std::size_t width)
    : hash_(std::move(hash)),
      dense_(dynamic_cast<const DenseHash*>(hash_.get())),
      width_(width),
      weights_(count_weights(hash_->size(), width), 0) {}

template <class T>
Memory<T>::Memory(std::shared_ptr<const Hash> hash, std::size_t width, Storage<T> weights)
    : hash_(std::move(hash)),
      dense_(dynamic_cast<const DenseHash*>(hash_.get())),
      width_(width),
      weights_(std::move(weights)) {
    const std::size_t padded = count_weights(hash_->size(), width), count = weights_.size();
    if (count != hash_->size() * width && count != padded) {
        throw std::invalid_argument("weights must have size x value_dim entries");
    }
    if (dense_ != nullptr && count < padded) {
        weights_.reallocate(padded);
        std::fill(weights_.begin() + count, weights_.end(), T{0});
    }
}

template <class T>
std::unique_ptr<Codes<T>> Memory<T>::make_codes(Use use) const {
    if (dense_ != nullptr) return dense_codes<T>(*dense_, width_);
    return sparse_codes<T>(static_cast<const SparseHash&>(*hash_), width_, use);
}

template <class T>
std::size_t Memory<T>::code_bytes() const {
    return dense_ != nullptr ? 8 * dense_->words() : 4 * hash_->active();
}

template <class T>
void Memory<T>::require_pairs(const Keys& keys, const InputMatrix& values,
                              const InputMatrix* where) const {
    hash_->require_shape(keys);
    for (const InputMatrix* matrix : {&values, where}) {
        if (matrix != nullptr && (matrix->rows != keys.size() || matrix->columns != width_)) {
            throw std::invalid_argument(
                "values and where must have a row of value_dim for each key");
        }
    }
    values.require_within(largest_value, "values", where);
}

template <class T>
void Memory<T>::recall(const Keys& keys, T* values) const {
    hash_->require_shape(keys);
    // Dense sums want many keys for each table that they fill.
    const std::size_t wanted =
        dense_ != nullptr
            ? 256
            : grain_for(hash_->nanoseconds(keys) + hash_->active() * (1 + width_ / 16));
    const std::size_t block =
        std::min(wanted, ceil_div(key_block_bytes, code_bytes() + width_ * sizeof(T)));
    const std::shared_lock lock(lock_);
    parallel_for(keys.size(), block, [&](std::size_t begin, std::size_t end) {
        const auto codes = make_codes(Use::once);
        codes->encode(keys, begin, end);
        std::fill(values + begin * width_, values + end * width_, T{0});
        codes->recall(0, end - begin, weights_.data(), {width_}, values + begin * width_);
    });
}

template <class T>
void Memory<T>::store(const Keys& keys, const InputMatrix& values, double rate,
                      const InputMatrix* where) {
    if (!(rate >= 0 && rate < 2)) {
        throw std::invalid_argument("rate must be at least 0 and below 2, got " +
                                    std::to_string(rate));
    }
    require_pairs(keys, values, where);
    if (keys.size() == 0) return;
    const auto codes = make_codes(Use::once);
    const std::size_t fitting =
        std::min<std::size_t>(2048, ceil_div(key_block_bytes, code_bytes() + width_ * sizeof(T)));
    UpdateRule<T> rule(*codes, hash_->active(), width_, std::min(fitting, keys.size()));
    const std::size_t block = std::min(keys.size(), round_up(fitting, rule.run_length()));
    if (block < keys.size()) keys.require_finite();  // else hashing finds it before any change

    // Recalls are added to -y, which gives the error b W - y, so the gain is negative.
    const auto gain = static_cast<T>(-rate / static_cast<double>(hash_->active()));
    const std::size_t gain_stride = where != nullptr ? width_ : 0;
    Buffer<T> errors(block * width_), gains(where != nullptr ? block * width_ : width_, gain);

    const std::unique_lock lock(lock_);
    for (std::size_t begin = 0; begin < keys.size(); begin += block) {
        const std::size_t count = std::min(block, keys.size() - begin);
        codes->encode(keys, begin, begin + count);
        read_rows(values, begin, begin + count, errors.data());
        for (T& error : std::span(errors.data(), count * width_)) error = -error;
        if (where != nullptr) {
            read_rows(*where, begin, begin + count, gains.data());
            for (std::size_t i = 0; i < count * width_; ++i) {
                errors[i] = gains[i] != 0 ? errors[i] : 0;
                gains[i] *= gain;
            }
        }
        if (begin > 0) poll_interrupt();
        rule.apply(count, errors.data(), gains.data(), gain_stride, weights_.data());
    }
}

template <class T>
FitReport Memory<T>::fit(const Keys& keys, const InputMatrix& values, const FitOptions& options) {
    require_pairs(keys, values, nullptr);
    const auto codes = make_codes(Use::repeatedly);
    codes->encode(keys, 0, keys.size());
    const auto used = codes->drop_unused_rows();
    const std::size_t rows = used ? used->size() : weights_.size() / width_;
    const auto kept_row = [&](std::size_t row) {
        return &weights_[(used ? (*used)[row] : row) * width_];
    };
    Buffer<T> trial(rows * width_, 0);

    const std::unique_lock lock(lock_);
    if (options.warm_start) {
        for (std::size_t row = 0; row < rows; ++row)
            std::copy_n(kept_row(row), width_, &trial[row * width_]);
    }
    const FitReport report = solve<T>(*codes, values, trial, options);
    if (report.outcome == FitOutcome::converged || !options.strict) {
        if (used && !options.warm_start) std::ranges::fill(weights_, 0);
        for (std::size_t row = 0; row < rows; ++row)
            std::copy_n(&trial[row * width_], width_, kept_row(row));
    }
    return report;
}

template <class T>
void Memory<T>::copy_weights(std::span<T> out) const {
    const std::shared_lock lock(lock_);
    std::ranges::copy(weights(), out.begin());
}

template class Memory<float>;
template class Memory<double>;

}  // namespace assocmem
