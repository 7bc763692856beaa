#include "memory/bloom_filter.hpp"

#include <array>
#include <stdexcept>

#include "runtime/parallel.hpp"

namespace assocmem {
namespace {

using Word = std::atomic<std::uint64_t>;

constexpr std::size_t words_per_chunk = std::size_t{1} << 15;

std::uint64_t read(const Word& word) { return word.load(std::memory_order_relaxed); }

// Under the writers' lock, this needs no atomic read-modify-write, which is several times slower.
void turn_on(Word& word, std::uint64_t bits) {
    word.store(read(word) | bits, std::memory_order_relaxed);
}

}  // namespace

BloomFilter::BloomFilter(std::shared_ptr<const SparseHash> hash)
    : hash_(std::move(hash)), words_(ceil_div(hash_->size(), 64)) {}

// Calls use(first key, entries) on chunks of the keys, on all threads.
template <class Use>
void BloomFilter::for_each_chunk(const Keys& keys, const Use& use) const {
    hash_->require_shape(keys);
    const std::size_t grain = grain_for(hash_->nanoseconds(keys));
    parallel_for(keys.size(), grain, [&](std::size_t begin, std::size_t end) {
        std::array<Entry, 64> few;  // spares a lone key the allocation
        const std::size_t count = (end - begin) * hash_->active();
        Buffer<Entry> many(count > few.size() ? count : 0);
        Entry* entries = many.empty() ? few.data() : many.data();
        hash_->encode(keys, begin, end, entries);
        use(begin, std::span<const Entry>(entries, count));
    });
}

void BloomFilter::add(const Keys& keys) {
    if (keys.form == Keys::Form::vectors) keys.require_finite();
    for_each_chunk(keys, [this](std::size_t, std::span<const Entry> entries) {
        Word* words = words_.data();
        const std::lock_guard lock(writing_);
        for (const Entry entry : entries) {
            turn_on(words[row_of(entry) / 64], std::uint64_t{1} << row_of(entry) % 64);
        }
    });
}

// Calls use(key, count). Stopping at the first clear bit would cost more in mispredicted branches
// than it saves.
template <class Use>
void BloomFilter::count_set_bits(const Keys& keys, const Use& use) const {
    for_each_chunk(keys, [&](std::size_t key, std::span<const Entry> entries) {
        const Word* words = words_.data();
        const std::size_t active = hash_->active();
        for (; !entries.empty(); entries = entries.subspan(active)) {
            std::size_t count = 0;
            for (const Entry entry : entries.first(active)) {
                count += read(words[row_of(entry) / 64]) >> row_of(entry) % 64 & 1;
            }
            use(key++, count);
        }
    });
}

void BloomFilter::contains(const Keys& keys, bool* found) const {
    count_set_bits(keys, [found, active = hash_->active()](std::size_t key, std::size_t count) {
        found[key] = count == active;
    });
}

void BloomFilter::score(const Keys& keys, double* shares) const {
    const auto active = static_cast<double>(hash_->active());
    count_set_bits(keys, [shares, active](std::size_t key, std::size_t count) {
        shares[key] = static_cast<double>(count) / active;
    });
}

void BloomFilter::copy_words(std::span<std::uint64_t> out) const {
    parallel_for(words(), words_per_chunk, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) out[i] = read(words_[i]);
    });
}

template <class WordAt>
void BloomFilter::merge_from(std::size_t count, const WordAt& word_at) {
    if (count != words()) throw std::invalid_argument("the filters must have the same size");
    parallel_for(count, words_per_chunk, [&](std::size_t begin, std::size_t end) {
        Word* words = words_.data();
        const std::lock_guard lock(writing_);
        for (std::size_t i = begin; i < end; ++i) turn_on(words[i], word_at(i));
    });
}

void BloomFilter::merge_words(std::span<const std::uint64_t> words) {
    merge_from(words.size(), [words](std::size_t i) { return words[i]; });
}

void BloomFilter::merge(const BloomFilter& other) {
    merge_from(other.words(),
               [words = other.words_.data()](std::size_t i) { return read(words[i]); });
}

}  // namespace assocmem
