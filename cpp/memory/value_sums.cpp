#include "memory/value_sums.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <stdexcept>

#include "hashing/xxh64.hpp"
#include "memory/codes.hpp"

namespace assocmem {
namespace {

// For a finite term.
int bin_of(double term) {
    const auto exponent = static_cast<int>(std::bit_cast<std::uint64_t>(term) >> 52 & 0x7ff);
    return std::max(ValueSums::first_bin, (exponent + 17) / 32 - 32);
}

// Odd, so that no count of equal terms sums to 0. It is part of the saved-file format.
std::uint64_t checksum_of(std::uint64_t code_digest, double term) {
    const std::uint64_t bits = std::bit_cast<std::uint64_t>(term) ^ code_digest;
    return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U | 1;
}

template <class Numbers>
void add_to(Numbers& sums, const Numbers& terms) {
    std::transform(terms.begin(), terms.end(), sums.begin(), sums.begin(), std::plus{});
}

// The terms of a batch that fall in one bin, without the rows that have none.
struct Share {
    std::vector<std::size_t> rows;
    Buffer<double> terms;
    std::vector<std::uint64_t> checksums;
};

}  // namespace

ValueSums::Bin& ValueSums::bin(int index) {
    if (!bins_.contains(index)) {
        bins_.emplace(index, Bin{Buffer<double>(padded_rows(size_) * width_, 0),
                                 std::vector<std::uint64_t>(width_)});
    }
    return bins_.at(index);
}

void ValueSums::add(const WeightedCodes& rows, std::span<const double> terms, int sign) {
    std::vector<Share> shares(last_bin - first_bin + 1);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::uint64_t digest = xxh64(std::as_bytes(rows.codes[row]), 0);
        for (std::size_t column = 0; column < width_; ++column) {
            const double term = terms[row * width_ + column];
            if (term == 0) continue;
            Share& share = shares[bin_of(term) - first_bin];
            if (share.rows.empty() || share.rows.back() != row) {
                share.rows.push_back(row);
                share.terms.resize(share.rows.size() * width_, 0);
                share.checksums.resize(width_);
            }
            share.terms[share.terms.size() - width_ + column] = sign * term;
            share.checksums[column] += sign * checksum_of(digest, term);
        }
    }
    // Allocating comes first, so that running out of memory changes no sum.
    for (int index = first_bin; index <= last_bin; ++index) {
        if (!shares[index - first_bin].rows.empty()) bin(index);
    }
    for (auto& [index, target] : bins_) {
        const Share& share = shares[index - first_bin];
        if (share.rows.empty()) continue;
        if (share.rows.size() == rows.size()) {
            rows.codes.add_transposed(share.terms.data(), width_, target.sums.data());
        } else {
            rows.select(share.rows)
                .codes.add_transposed(share.terms.data(), width_, target.sums.data());
        }
        add_to(target.checksums, share.checksums);
        for (std::size_t column = 0; column < width_; ++column) {
            if (target.checksums[column] != 0 || share.checksums[column] == 0) continue;
            for (std::size_t row = 0; row < size_; ++row) target.sums[row * width_ + column] = 0;
        }
    }
    std::erase_if(bins_, [](const auto& entry) {
        return std::ranges::all_of(entry.second.checksums, std::logical_not{});
    });
}

void ValueSums::merge(const ValueSums& other) {
    for (const auto& entry : other.bins_) bin(entry.first);
    for (const auto& [index, source] : other.bins_) {
        add_to(bin(index).sums, source.sums);
        add_to(bin(index).checksums, source.checksums);
    }
}

void ValueSums::decay(double factor) {
    for (auto& entry : bins_) assocmem::decay(entry.second.sums, factor);
}

void ValueSums::widen(std::size_t width, std::span<const std::int64_t> places) {
    const auto inside = [&](std::int64_t place) { return static_cast<std::size_t>(place) < width; };
    if (places.size() != width_ || !std::ranges::all_of(places, inside)) {
        throw std::invalid_argument("each column needs a place among the new ones");
    }
    ValueSums wider(size_, width);
    for (const auto& [index, source] : bins_) {
        Bin& target = wider.bin(index);
        for (std::size_t j = 0; j < width_; ++j) target.checksums[places[j]] = source.checksums[j];
        for (std::size_t row = 0; row < size_; ++row) {
            for (std::size_t j = 0; j < width_; ++j) {
                target.sums[row * width + places[j]] = source.sums[row * width_ + j];
            }
        }
    }
    *this = std::move(wider);
}

void ValueSums::total(double* out) const {
    std::fill_n(out, size_ * width_, 0);
    for (const auto& entry : bins_) {
        std::transform(out, out + size_ * width_, entry.second.sums.begin(), out, std::plus{});
    }
}

void ValueSums::restore(int index, std::span<const double> sums,
                        std::span<const std::uint64_t> checksums) {
    if (index < first_bin || index > last_bin || bins_.contains(index) ||
        sums.size() != size_ * width_ || checksums.size() != width_) {
        throw std::invalid_argument("the sums are not those of a memory of this size");
    }
    std::ranges::copy(sums, bin(index).sums.begin());
    std::ranges::copy(checksums, bin(index).checksums.begin());
}

}  // namespace assocmem
