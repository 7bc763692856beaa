#include "memory/value_sums.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <stdexcept>
#include <utility>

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
    return (std::bit_cast<std::uint64_t>(term) ^ code_digest) | 1;
}

template <class Numbers>
void add_to(Numbers& sums, const Numbers& terms) {
    std::transform(terms.begin(), terms.end(), sums.begin(), sums.begin(), std::plus{});
}

// Adds a row's terms to the checksums, and tells whether all are 0 or in `bin`. It is in
// arithmetic without comparisons, which every target vectorises.
bool add_checksums(std::span<const double> terms, std::uint64_t digest, int bin,
                   std::uint64_t* checksums) {
    const std::uint64_t exponent = 32 * (bin + 32) - 17;
    const std::uint64_t low = bin == ValueSums::first_bin ? 0 : exponent << 52;
    const std::uint64_t high = ((exponent + 32) << 52) - 1;
    std::uint64_t outside = 0;
    for (std::size_t column = 0; column < terms.size(); ++column) {
        const std::uint64_t magnitude = std::bit_cast<std::uint64_t>(terms[column]) << 1 >> 1;
        const std::uint64_t nonzero = -(-magnitude >> 63);
        checksums[column] += checksum_of(digest, terms[column]) & nonzero;
        outside |= ((magnitude - low) | (high - magnitude)) & nonzero;
    }
    return outside >> 63 == 0;
}

// The terms of a batch that fall in one bin.
struct Share {
    std::vector<std::size_t> rows;  // that have any; empty for all rows
    Buffer<double> terms;
    std::vector<std::uint64_t> checksums;
};

// Most terms share the bin of the first. They stay in place, and the others move out.
std::map<int, Share> split_by_bin(const CodeList& codes, Buffer<double> terms, std::size_t width) {
    std::map<int, Share> shares;
    const auto first = std::ranges::find_if(terms, [](double term) { return term != 0; });
    if (first == terms.end()) return shares;
    const int usual = bin_of(*first);
    std::vector<std::uint64_t> checksums(width);
    for (std::size_t row = 0; row < codes.size(); ++row) {
        const std::uint64_t digest = xxh64(std::as_bytes(codes[row]), 0);
        const std::span some(&terms[row * width], width);
        if (add_checksums(some, digest, usual, checksums.data())) continue;
        for (std::size_t column = 0; column < width; ++column) {
            double& term = some[column];
            if (term == 0 || bin_of(term) == usual) continue;
            checksums[column] -= checksum_of(digest, term);
            Share& share = shares[bin_of(term)];
            if (share.rows.empty() || share.rows.back() != row) {
                share.rows.push_back(row);
                share.terms.resize(share.rows.size() * width, 0);
                share.checksums.resize(width);
            }
            share.checksums[column] += checksum_of(digest, term);
            share.terms[share.terms.size() - width + column] = std::exchange(term, 0);
        }
    }
    shares[usual] = {{}, std::move(terms), std::move(checksums)};
    return shares;
}

}  // namespace

ValueSums::Bin& ValueSums::bin(int index) {
    if (!bins_.contains(index)) {
        bins_.emplace(index, Bin{Buffer<double>(padded_rows(size_) * width_, 0),
                                 std::vector<std::uint64_t>(width_)});
    }
    return bins_.at(index);
}

void ValueSums::add(const WeightedCodes& rows, Buffer<double> terms, int sign) {
    std::map<int, Share> shares = split_by_bin(rows.codes, std::move(terms), width_);
    for (const auto& entry : shares) bin(entry.first);  // allocates before any sum changes
    for (auto& [index, share] : shares) {
        Bin& target = bin(index);
        if (sign < 0) {
            std::ranges::transform(share.terms, share.terms.begin(), std::negate{});
            std::ranges::transform(share.checksums, share.checksums.begin(), std::negate{});
        }
        if (share.rows.empty()) {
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
