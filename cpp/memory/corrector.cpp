#include "memory/corrector.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <unordered_map>

#include "hashing/exact_hashes.hpp"
#include "inputs/row_reader.hpp"
#include "kernels/overlap_kernels.hpp"
#include "memory/binary_patterns.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// Larger entries could overflow when the centre is subtracted.
constexpr double largest_entry = 1e300;

// Only signs are read, so a rough fit will do: no entry may be further than the margin from its
// target. The solver keeps that margin too, because the targets are integers.
constexpr float margin = 0.25F;
constexpr double tolerance = 0.1;
constexpr std::size_t most_sweeps = 3, most_iterations = 1000;

// Overlaps are found for this many recalled codes and stored codes at a time.
constexpr std::size_t keys_per_block = 32, codes_per_tile = 512;

void find_mean(const InputMatrix& matrix, std::span<double> mean) {
    Buffer<double> row(mean.size());
    RowReader<double> reader(matrix, 0, matrix.rows);
    const double weight = 1 / static_cast<double>(std::max<std::size_t>(matrix.rows, 1));
    for (std::size_t i = 0; i < matrix.rows; ++i) {
        reader.read_next(row.data());
        for (std::size_t j = 0; j < mean.size(); ++j) mean[j] += weight * row[j];
        if (i % 256 == 255) poll_interrupt();
    }
}

// Returns packed codes as +1 and -1.
Buffer<std::int8_t> to_signs(const BitRows& codes, std::size_t bits) {
    Buffer<std::int8_t> signs(codes.rows * bits);
    parallel_for(codes.rows, grain_for(bits), [&](std::size_t begin, std::size_t end) {
        for (std::size_t row = begin; row < end; ++row) {
            const std::span<std::int8_t> code(&signs[row * bits], bits);
            unpack_pattern(codes.data + row * codes.stride, bits,
                           reinterpret_cast<bool*>(code.data()));
            for (std::int8_t& sign : code) sign = static_cast<std::int8_t>(2 * sign - 1);
        }
    });
    return signs;
}

bool all_hold(const Memory<float>& memory, const Keys& keys, const InputMatrix& targets) {
    std::atomic<bool> hold = true;
    parallel_for(keys.size(), keys_per_block, [&](std::size_t begin, std::size_t end) {
        if (!hold) return;
        Keys block = keys;
        block.matrix.data =
            static_cast<const double*>(keys.matrix.data) + begin * keys.matrix.columns;
        block.matrix.rows = end - begin;
        Buffer<float> recalled(block.size() * memory.width()), wanted(recalled.size());
        memory.recall(block, recalled.data());
        targets.read(begin, end, wanted.data());
        const auto near = [](float a, float b) { return std::abs(a - b) <= margin; };
        if (!std::ranges::equal(recalled, wanted, near)) hold = false;
    });
    return hold;
}

// Returns whether all pairs hold. The keys are contiguous doubles. A few Kaczmarz sweeps
// do for well-spread keys, and unlike the solver they touch only the rows that the keys use.
bool learn(Memory<float>& memory, const Keys& keys, const InputMatrix& targets) {
    for (std::size_t sweep = 0; sweep < most_sweeps; ++sweep) {
        memory.store(keys, targets);
        if (all_hold(memory, keys, targets)) return true;
    }
    const FitOptions from_here{tolerance, most_iterations, true, false, {}, false};
    return memory.fit(keys, targets, from_here).outcome == FitOutcome::converged;
}

}  // namespace

Corrector::Corrector(std::shared_ptr<const Hash> hash, std::size_t code_bits, std::uint64_t seed,
                     const Keys& keys)
    : memory_(std::move(hash), code_bits),
      words_(ceil_div(code_bits, 64)),
      count_(keys.size()),
      centre_(memory_.hash().dim(), 0),
      codes_(count_ * words_ + BitRows::overread, 0),
      learned_as_(count_) {
    if (count_ == 0) return;
    require_keys(keys);
    find_mean(keys.matrix, centre_);
    const DenseExactHash exact(code_bits, seed);
    Buffer<double> rows(count_ * centre_.size());
    parallel_for(count_, exact.grain(keys), [&](std::size_t begin, std::size_t end) {
        exact.encode(keys, begin, end, &codes_[begin * words_]);
        subtract_centre(keys, begin, end, &rows[begin * centre_.size()]);
    });
    const Buffer<std::int8_t> signs = to_signs({codes_.data(), count_, words_, words_}, code_bits);
    const auto targets = InputMatrix::contiguous(signs.data(), Scalar::int8, count_, code_bits);
    if (learn(memory_, as_keys(rows), targets)) {
        find_first_equal_codes();  // each key recalls its own code, so no search is needed
    } else {
        identify(keys, learned_as_.data(), Buffer<double>(count_).data());
    }
}

Corrector::Corrector(std::shared_ptr<const Hash> hash, std::size_t code_bits,
                     std::span<const double> centre, std::span<const std::uint64_t> codes,
                     Storage<float> weights)
    : memory_(std::move(hash), code_bits, std::move(weights)),
      words_(ceil_div(code_bits, 64)),
      count_(codes.size() / words_),
      centre_(centre.begin(), centre.end()),
      codes_(codes.size() + BitRows::overread, 0) {
    if (centre.size() != memory_.hash().dim()) {
        throw std::invalid_argument("the centre must be as long as a key");
    }
    std::ranges::copy(codes, codes_.begin());
}

void Corrector::require_keys(const Keys& keys) const {
    hash().require_shape(keys);
    keys.matrix.require_within(largest_entry, "keys");
}

void Corrector::subtract_centre(const Keys& keys, std::size_t begin, std::size_t end,
                                double* rows) const {
    read_rows(keys.matrix, begin, end, rows);
    for (std::size_t key = begin; key < end; ++key) {
        for (const double middle : centre_) *rows++ -= middle;
    }
}

Keys Corrector::as_keys(const Buffer<double>& rows) const {
    const std::size_t dim = centre_.size();
    return {InputMatrix::contiguous(rows.data(), Scalar::float64, rows.size() / dim, dim)};
}

Buffer<std::uint64_t> Corrector::recall_codes(const Keys& keys, std::size_t begin,
                                              std::size_t end) const {
    const std::size_t count = end - begin, bits = memory_.width();
    Buffer<double> rows(count * centre_.size());
    subtract_centre(keys, begin, end, rows.data());
    Buffer<float> recalled(count * bits);
    memory_.recall(as_keys(rows), recalled.data());
    Buffer<std::uint8_t> positive(recalled.size());
    std::ranges::transform(recalled, positive.begin(), [](float value) { return value >= 0; });
    Buffer<std::uint64_t> codes(count * words_ + BitRows::overread, 0);
    for (std::size_t key = 0; key < count; ++key) {
        pack_flags(&positive[key * bits], bits, &codes[key * words_]);
    }
    return codes;
}

// Takes at most `keys_per_block` codes.
void Corrector::find_nearest(const BitRows& codes, std::int64_t* indices,
                             double* agreements) const {
    const std::size_t bits = memory_.width();
    Buffer<std::int32_t> overlaps(codes.rows * codes_per_tile);
    std::array<std::int32_t, keys_per_block> best;
    best.fill(std::numeric_limits<std::int32_t>::min());
    for (std::size_t first = 0; first < count_; first += codes_per_tile) {
        const BitRows tile{&codes_[first * words_], std::min(codes_per_tile, count_ - first),
                           words_, words_};
        kernels<OverlapKernels>().overlaps(codes, tile, bits, overlaps.data(), codes_per_tile);
        for (std::size_t key = 0; key < codes.rows; ++key) {
            const std::span<const std::int32_t> row(&overlaps[key * codes_per_tile], tile.rows);
            std::int32_t largest = best[key];
            for (const std::int32_t overlap : row) largest = std::max(largest, overlap);
            if (largest == best[key]) continue;
            best[key] = largest;
            indices[key] =
                static_cast<std::int64_t>(first) + (std::ranges::find(row, largest) - row.begin());
        }
        poll_interrupt();
    }
    for (std::size_t key = 0; key < codes.rows; ++key) {
        agreements[key] = 0.5 + 0.5 * best[key] / static_cast<double>(bits);
    }
}

void Corrector::find_first_equal_codes() {
    std::unordered_map<std::string_view, std::int64_t> first_with(count_);
    for (std::size_t key = 0; key < count_; ++key) {
        const std::string_view code(reinterpret_cast<const char*>(&codes_[key * words_]),
                                    8 * words_);
        learned_as_[key] = first_with.try_emplace(code, key).first->second;
        if (key % 4096 == 4095) poll_interrupt();
    }
}

void Corrector::identify(const Keys& keys, std::int64_t* indices, double* agreements) const {
    if (keys.size() == 0) return;
    require_keys(keys);
    if (count_ == 0) throw std::invalid_argument("the memory holds no pairs: call fit first");
    parallel_for(keys.size(), keys_per_block, [&](std::size_t begin, std::size_t end) {
        const Buffer<std::uint64_t> codes = recall_codes(keys, begin, end);
        find_nearest({codes.data(), end - begin, words_, words_}, indices + begin,
                     agreements + begin);
    });
}

}  // namespace assocmem
