#include "memory/lernmatrix.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <string>

#include "memory/binary_patterns.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"

namespace assocmem {
namespace {

constexpr std::size_t words_between_polls = std::size_t{1} << 20;

void require_shape(const InputMatrix& patterns, std::size_t rows, std::size_t columns) {
    if (patterns.rows != rows || patterns.columns != columns) {
        throw std::invalid_argument("expected " + std::to_string(rows) + " patterns of length " +
                                    std::to_string(columns));
    }
}

Buffer<std::uint64_t> pack_all(const InputMatrix& patterns, std::string_view name) {
    const std::size_t words = ceil_div(patterns.columns, 64);
    Buffer<std::uint64_t> packed(patterns.rows * words);
    parallel_for(patterns.rows, grain_for(4 * words), [&](std::size_t begin, std::size_t end) {
        pack_patterns(patterns, begin, end, name, &packed[begin * words]);
    });
    return packed;
}

// Writes the places of the set bits and returns their number. `places` needs one to spare: the
// first two of each word are written without a branch, which sparse patterns would mispredict.
std::size_t list_active(const std::uint64_t* pattern, std::size_t words, std::uint32_t* places) {
    std::size_t count = 0;
    for (std::size_t word = 0; word < words; ++word) {
        std::uint64_t bits = pattern[word];
        const auto take = [&] {
            places[count] = static_cast<std::uint32_t>(
                64 * word + std::countr_zero(bits | std::uint64_t{1} << 63));
            count += bits != 0 ? 1 : 0;
            bits &= bits - 1;
        };
        take();
        take();
        while (bits != 0) take();
    }
    return count;
}

}  // namespace

Lernmatrix::Lernmatrix(std::size_t key_dim, std::size_t value_dim)
    : key_dim_(key_dim),
      value_dim_(value_dim),
      key_words_(ceil_div(key_dim, 64)),
      value_words_(ceil_div(value_dim, 64)),
      links_(key_dim * value_words_, 0) {}

void Lernmatrix::store(const InputMatrix& keys, const InputMatrix& values) {
    require_shape(keys, keys.rows, key_dim_);
    require_shape(values, keys.rows, value_dim_);
    const Buffer<std::uint64_t> inputs = pack_all(keys, "keys");
    const Buffer<std::uint64_t> outputs = pack_all(values, "values");
    Buffer<std::uint32_t> places(key_dim_ + 1);
    const std::size_t words = value_words_;

    const std::unique_lock lock(lock_);
    for (std::size_t pair = 0, work = 0; pair < keys.rows; ++pair) {
        if (work > words_between_polls) {
            poll_interrupt();
            work = 0;
        }
        const std::size_t active =
            list_active(&inputs[pair * key_words_], key_words_, places.data());
        const std::uint64_t* value = &outputs[pair * words];
        for (const std::uint32_t place : std::span(places.data(), active)) {
            std::uint64_t* row = &links_[place * words];
            for (std::size_t i = 0; i < words; ++i) row[i] |= value[i];
        }
        work += key_words_ + active * words;
    }
}

void Lernmatrix::recall(const InputMatrix& keys, bool* values) const {
    require_shape(keys, keys.rows, key_dim_);
    const std::size_t words = value_words_, grain = grain_for(4 * key_words_ + 8 * words);
    const std::shared_lock lock(lock_);
    parallel_for(keys.rows, grain, [&](std::size_t begin, std::size_t end) {
        Buffer<std::uint64_t> cues((end - begin) * key_words_), output(words);
        Buffer<std::uint32_t> places(key_dim_ + 1);
        pack_patterns(keys, begin, end, "keys", cues.data());
        std::uint64_t* value = output.data();
        for (std::size_t key = begin; key < end; ++key) {
            const std::size_t count = words;  // a copy, which the stores below cannot alias
            const std::size_t active =
                list_active(&cues[(key - begin) * key_words_], key_words_, places.data());
            std::ranges::fill(output, active > 0 ? ~std::uint64_t{0} : 0);
            for (const std::uint32_t place : std::span(places.data(), active)) {
                const std::uint64_t* row = &links_[place * count];
                for (std::size_t i = 0; i < count; ++i) value[i] &= row[i];
            }
            unpack_pattern(value, value_dim_, values + key * value_dim_);
            if (active * count > words_between_polls) poll_interrupt();
        }
    });
}

void Lernmatrix::copy_words(std::span<std::uint64_t> out) const {
    const std::shared_lock lock(lock_);
    std::ranges::copy(links_, out.begin());
}

void Lernmatrix::set_words(std::span<const std::uint64_t> words) {
    if (words.size() != links_.size()) {
        throw std::invalid_argument("the links must have a row of whole words for each input");
    }
    const std::unique_lock lock(lock_);
    std::ranges::copy(words, links_.begin());
}

}  // namespace assocmem
