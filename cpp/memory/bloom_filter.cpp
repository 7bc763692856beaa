#include "memory/bloom_filter.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"

namespace assocmem {
namespace {

using Word = std::uint64_t;

static_assert(DigestRun::capacity <= BloomKernels::run);

constexpr std::size_t words_per_chunk = std::size_t{1} << 15;
constexpr std::size_t blocked_keys_per_chunk = std::size_t{1} << 14;

std::uint64_t read(const Word& word) { return __atomic_load_n(&word, __ATOMIC_RELAXED); }

// Under the writers' lock, this needs no atomic read-modify-write, which is several times slower.
void turn_on(Word& word, std::uint64_t bits) {
    __atomic_store_n(&word, read(word) | bits, __ATOMIC_RELAXED);
}

// Stopping at the first clear bit would cost more in mispredicted branches than it saves.
std::size_t count_set(const Word* words, std::span<const Entry> entries) {
    std::size_t count = 0;
    for (const Entry entry : entries)
        count += read(words[row_of(entry) / 64]) >> row_of(entry) % 64 & 1;
    return count;
}

Keys as_keys(const std::uint64_t& digest) {
    return {InputMatrix::contiguous(&digest, Scalar::uint64, 1, 1), Keys::Form::digests};
}

}  // namespace

BloomFilter::BloomFilter(const std::shared_ptr<const SparseHash>& hash)
    : BloomFilter(hash, Storage<Word>(ceil_div(hash->size(), 64), 0)) {}

BloomFilter::BloomFilter(std::shared_ptr<const SparseHash> hash, Storage<Word> words)
    : hash_(std::move(hash)),
      blocked_(dynamic_cast<const BlockHash*>(hash_.get())),
      words_(std::move(words)) {
    if (words_.size() != ceil_div(hash_->size(), 64)) {
        throw std::invalid_argument("the filter needs one bit for each row of its hash");
    }
}

// Calls use(first key, entries) on runs of the keys [begin, end). The entries stay on the stack,
// and in the first-level cache, unless there are many to a key.
template <class Use>
void BloomFilter::with_entries(const Keys& keys, std::size_t begin, std::size_t end,
                               const Use& use) const {
    std::array<Entry, 2048> few;
    const std::size_t active = hash_->active();
    const bool fits = active <= few.size() / 32;
    const std::size_t run = fits && end - begin > 1 ? few.size() / active : end - begin;
    Buffer<Entry> many(fits ? 0 : run * active);
    Entry* entries = fits ? few.data() : many.data();
    for (; begin < end; begin += run) {
        const std::size_t count = std::min(run, end - begin);
        hash_->encode(keys, begin, begin + count, entries);
        use(begin, std::span<const Entry>(entries, count * active));
    }
}

void BloomFilter::set_bits(std::span<const Entry> entries) {
    Word* words = words_.data();
#pragma GCC unroll 4
    for (const Entry entry : entries) {
        turn_on(words[row_of(entry) / 64], std::uint64_t{1} << row_of(entry) % 64);
    }
}

void BloomFilter::add(const Keys& keys) {
    hash_->require_shape(keys);
    if (keys.form == Keys::Form::vectors) keys.require_finite();
    const std::unique_lock lock(writing_);
    if (blocked_ != nullptr) {
        // On one thread: setting the bits is most of the work, and threads could not share it.
        blocked_->for_each_run(keys, 0, keys.size(), [&](std::size_t first, auto digests) {
            kernels_.add(blocked_->layout(), words_.data(), digests.data(), digests.size());
            if (first > 0 && first % blocked_keys_per_chunk == 0) poll_interrupt();
        });
        return;
    }
    std::mutex among_threads;
    parallel_for(keys.size(), hash_->grain(keys), [&](std::size_t begin, std::size_t end) {
        with_entries(keys, begin, end, [&](std::size_t, auto entries) {
            const std::lock_guard turn(among_threads);
            set_bits(entries);
        });
    });
}

void BloomFilter::set_entries(std::uint64_t digest) {
    with_entries(as_keys(digest), 0, 1, [this](std::size_t, auto entries) { set_bits(entries); });
}

bool BloomFilter::has_entries(std::uint64_t digest) const {
    bool found = false;
    with_entries(as_keys(digest), 0, 1, [&](std::size_t, auto entries) {
        found = count_set(words_.data(), entries) == entries.size();
    });
    return found;
}

// Calls use(key, the number of its bits that are set), on all threads.
template <class Use>
void BloomFilter::count_each(const Keys& keys, const Use& use) const {
    hash_->require_shape(keys);
    const auto count = [&](std::size_t key, std::span<const Entry> entries) {
        const Word* words = words_.data();
        const std::size_t active = hash_->active();
        for (; !entries.empty(); entries = entries.subspan(active)) {
            use(key++, count_set(words, entries.first(active)));
        }
    };
    parallel_for(keys.size(), hash_->grain(keys), [&](std::size_t begin, std::size_t end) {
        with_entries(keys, begin, end, count);
    });
}

void BloomFilter::contains(const Keys& keys, bool* found) const {
    if (blocked_ != nullptr) {
        return parallel_for(keys.size(), blocked_keys_per_chunk, [&](auto begin, auto end) {
            blocked_->for_each_run(keys, begin, end, [&](std::size_t first, auto digests) {
                kernels_.contains(blocked_->layout(), words_.data(), digests.data(), digests.size(),
                                  found + first);
            });
        });
    }
    count_each(keys, [found, active = hash_->active()](std::size_t key, std::size_t count) {
        found[key] = count == active;
    });
}

void BloomFilter::score(const Keys& keys, double* shares) const {
    const auto active = static_cast<double>(hash_->active());
    count_each(keys, [shares, active](std::size_t key, std::size_t count) {
        shares[key] = static_cast<double>(count) / active;
    });
}

void BloomFilter::copy_words(std::span<std::uint64_t> out) const {
    parallel_for(words(), words_per_chunk, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) out[i] = read(words_[i]);
    });
}

void BloomFilter::merge(const BloomFilter& other) {
    if (other.words() != words())
        throw std::invalid_argument("the filters must have the same size");
    const std::unique_lock lock(writing_);
    parallel_for(
        words(), words_per_chunk,
        [own = words_.data(), more = other.words_.data()](std::size_t begin, std::size_t end) {
            for (std::size_t i = begin; i < end; ++i) turn_on(own[i], read(more[i]));
        });
}

}  // namespace assocmem
