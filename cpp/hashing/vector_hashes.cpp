#include "hashing/vector_hashes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <vector>

#include "kernels/projection_kernels.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// The magnitude that a standard normal variable exceeds with probability `share`.
float normal_cutoff(double share) {
    double cutoff = 0;
    for (int halving = 0; halving < 20; ++halving) {
        const double larger = cutoff + std::ldexp(4.0, -halving);
        if (std::erfc(larger / std::numbers::sqrt2) > share) cutoff = larger;
    }
    return static_cast<float>(cutoff);
}

// A projection that competes for a place in the code. Larger is better: the magnitude's bits
// stand above the complement of the entry.
using Candidate = std::uint64_t;

Candidate make_candidate(float projection, std::size_t row) {
    const std::uint64_t magnitude = std::bit_cast<std::uint32_t>(std::abs(projection));
    return magnitude << 32 | ~static_cast<std::uint32_t>(make_entry(row, projection < 0));
}

// Writes the entries of the `active` best candidates, in their order.
void keep_best(const std::vector<Candidate>& candidates, std::size_t active,
               std::vector<Candidate>& scratch, Entry* entries) {
    scratch = candidates;
    const auto last_kept = scratch.end() - static_cast<std::ptrdiff_t>(active);
    std::nth_element(scratch.begin(), last_kept, scratch.end());
    for (std::size_t i = 0, kept = 0; kept < active; ++i) {
        entries[kept] = ~static_cast<std::uint32_t>(candidates[i]);
        kept += candidates[i] >= *last_kept ? 1 : 0;
    }
}

}  // namespace

SignHash::SignHash(std::size_t dim, std::size_t size, double bias, std::uint64_t seed)
    : DenseHash(dim, size, Projections::nanoseconds(dim, size)),
      projections_(dim, size, bias, seed) {}

void SignHash::encode(const Keys& keys, std::size_t begin, std::size_t end,
                      std::uint64_t* codes) const {
    projections_.signs(keys, begin, end, codes);
}

TopHash::TopHash(std::size_t dim, std::size_t size, std::size_t active, double bias,
                 std::uint64_t seed)
    : SparseHash(dim, size, active, Projections::nanoseconds(dim, size) + 15 * active),
      projections_(dim, size, bias, seed) {
    // Enough projections pass this cutoff for all but about one key in a thousand.
    const auto wanted = static_cast<double>(active);
    usual_cutoff_ = normal_cutoff((wanted + 3 * std::sqrt(wanted) + 3) / static_cast<double>(size));
}

void TopHash::encode(const Keys& keys, std::size_t begin, std::size_t end, Entry* entries) const {
    select(keys, begin, end, usual_cutoff_, entries);
}

void TopHash::select(const Keys& keys, std::size_t begin, std::size_t end, float cutoff,
                     Entry* entries) const {
    const auto& kernel = kernels<ProjectionKernels>();
    const std::size_t block = projections_.block();
    std::vector<std::vector<Candidate>> candidates;
    std::vector<Candidate> scratch;
    Buffer<std::uint32_t> places(block + 1);
    projections_.run(keys, begin, end, [&](const Projections::Round& round) {
        if (candidates.empty()) candidates.resize(round.energies.size());
        for (std::size_t i = 0; i < round.energies.size(); ++i) {
            const float* values = round.blocks + i * block;
            const float least = cutoff * std::sqrt(round.energies[i] / static_cast<float>(block));
            const std::size_t found = kernel.find_large(values, round.count, least, places.data());
            for (const std::uint32_t place : std::span(places.data(), found)) {
                candidates[i].push_back(make_candidate(values[place], round.first + place));
            }
            if (round.first + round.count < size()) continue;

            const std::size_t key = round.first_key + i;
            Entry* code = entries + (key - begin) * active();
            if (candidates[i].size() >= active()) {
                keep_best(candidates[i], active(), scratch, code);
            } else {
                select(keys, key, key + 1, std::max(0.0F, cutoff - 0.5F), code);
            }
            candidates[i].clear();
        }
    });
}

BucketHash::BucketHash(std::size_t dim, std::size_t tables, std::size_t bits, double bias,
                       std::uint64_t seed)
    : SparseHash(dim, tables << bits, tables,
                 Projections::nanoseconds(dim, tables * bits) + tables),
      bits_(bits),
      projections_(dim, tables * bits, bias, seed) {}

void BucketHash::encode(const Keys& keys, std::size_t begin, std::size_t end,
                        Entry* entries) const {
    const std::size_t tables = active(), bits = bits_, words = ceil_div(tables * bits, 64);
    Buffer<std::uint64_t> signs((end - begin) * words + 1);
    signs.back() = 0;  // the last window reads into this word
    projections_.signs(keys, begin, end, signs.data());
    const std::uint64_t bucket_bits = (std::uint64_t{1} << bits) - 1;
    for (std::size_t key = 0; key < end - begin; ++key) {
        const auto* bytes = reinterpret_cast<const std::byte*>(&signs[key * words]);
        for (std::size_t table = 0, bit = 0; table < tables; ++table, bit += bits) {
            std::uint64_t window = 0;
            std::memcpy(&window, bytes + bit / 8, sizeof window);
            *entries++ = make_entry(table << bits | ((window >> (bit % 8)) & bucket_bits), false);
        }
    }
}

}  // namespace assocmem
