#include "hashing/compound_keys.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace assocmem {
namespace {

// Whether `number` is exactly the integer whose 64 bits are given.
bool same_number(double number, std::uint64_t bits) {
    const std::uint64_t magnitude = number < 0 ? -bits : bits;
    return number < 0x1p64 && static_cast<std::uint64_t>(std::abs(number)) == magnitude;
}

}  // namespace

std::optional<KeyView> whole_number(double number) {
    if (!(number >= -0x1p63 && number < 0x1p64)) return std::nullopt;
    const auto magnitude = static_cast<std::uint64_t>(std::abs(number));
    if (static_cast<double>(magnitude) != std::abs(number)) return std::nullopt;
    return number < 0 ? KeyView{KeyKind::negative, -magnitude}
                      : KeyView{KeyKind::natural, magnitude};
}

RowKeys::RowKeys(const InputMatrix& matrix, std::size_t begin, std::size_t end)
    : matrix_(matrix),
      reader_(matrix, begin, end),
      row_(begin),
      integers_(matrix.scalar == Scalar::int64 || matrix.scalar == Scalar::uint64 ? matrix.columns
                                                                                  : 0) {
    content_.resize(matrix.columns + integers_.size());
}

KeyView RowKeys::next() {
    const std::span numbers(content_.data(), matrix_.columns);
    const std::size_t row = row_++;
    reader_.read_next(numbers.data());
    bool finite = true;
    for (double& number : numbers) {
        number += 0.0;  // turns -0.0 into 0.0
        finite &= std::isfinite(number);
    }
    if (!finite) matrix_.require_finite("keys");
    const auto large = [](double number) { return std::abs(number) >= 0x1p53; };
    if (!integers_.empty() && std::ranges::any_of(numbers, large)) {
        matrix_.read(row, row + 1, integers_.data());
        if (!std::ranges::equal(numbers, integers_, same_number)) {
            std::memcpy(&content_[numbers.size()], integers_.data(), numbers.size_bytes());
            return {KeyKind::wide_row, 0, std::as_bytes(std::span(content_))};
        }
    }
    return {KeyKind::row, 0, std::as_bytes(numbers)};
}

void CompoundKey::clear() {
    reals_.clear();
    integers_.clear();
    tuple_.clear();
    has_text_ = has_fraction_ = rounded_ = false;
}

void CompoundKey::add(const KeyView& part) {
    if (!has_text_ && part.kind > KeyKind::negative) {
        has_text_ = true;
        for (std::size_t i = 0; i < reals_.size(); ++i) {
            add_to_tuple(
                {reals_[i] >> 63 != 0 ? KeyKind::negative : KeyKind::natural, integers_[i]});
        }
    }
    if (has_text_) return add_to_tuple(part);
    const double real = part.kind == KeyKind::negative
                            ? static_cast<double>(static_cast<std::int64_t>(part.integer))
                            : static_cast<double>(part.integer);
    rounded_ |= !same_number(real, part.integer);
    reals_.push_back(std::bit_cast<std::uint64_t>(real));
    integers_.push_back(part.integer);
}

void CompoundKey::add(double finite) {
    if (const auto whole = whole_number(finite)) return add(*whole);
    has_fraction_ = true;
    reals_.push_back(std::bit_cast<std::uint64_t>(finite));
    integers_.push_back(0);
}

void CompoundKey::add_to_tuple(const KeyView& part) {
    const std::uint64_t word = part.kind > KeyKind::negative ? part.content.size() : part.integer;
    std::array<std::byte, 1 + sizeof word> head{static_cast<std::byte>(part.kind)};
    std::memcpy(&head[1], &word, sizeof word);
    tuple_.insert(tuple_.end(), head.begin(), head.end());
    tuple_.insert(tuple_.end(), part.content.begin(), part.content.end());
}

std::optional<KeyView> CompoundKey::finish() {
    if (has_text_) {
        if (has_fraction_) return std::nullopt;
        return KeyView{KeyKind::tuple, 0, tuple_};
    }
    if (rounded_) reals_.insert(reals_.end(), integers_.begin(), integers_.end());
    return KeyView{rounded_ ? KeyKind::wide_row : KeyKind::row, 0,
                   std::as_bytes(std::span(reals_))};
}

}  // namespace assocmem
