#include "tables/value_coding.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "runtime/interrupt.hpp"

namespace assocmem::tables {
namespace {

// Calls use(Item{}) with the unsigned integer that is as wide as `scalar`.
template <class Use>
auto with_item(Scalar scalar, const Use& use) {
    switch (scalar) {
        case Scalar::boolean:
        case Scalar::int8:
        case Scalar::uint8:
            return use(std::uint8_t{});
        case Scalar::float32:
        case Scalar::int32:
        case Scalar::uint32:
            return use(std::uint32_t{});
        case Scalar::float64:
        case Scalar::int64:
        case Scalar::uint64:
            return use(std::uint64_t{});
        default:
            return use(std::uint16_t{});
    }
}

std::size_t item_size(Scalar scalar) {
    return with_item(scalar, [](auto item) { return sizeof item; });
}

std::uint64_t sign_bit(Scalar scalar) {
    const bool is_signed = scalar >= Scalar::int8 && scalar <= Scalar::int64;
    return is_signed ? std::uint64_t{1} << (8 * item_size(scalar) - 1) : 0;
}

template <class Item>
Item item_at(const InputMatrix& values, std::size_t row, std::size_t column) {
    Item item;
    std::memcpy(&item, values.address(row, column), sizeof item);
    return item;
}

template <class Item>
Range widened(Range range, const InputMatrix& values, std::size_t column, std::size_t begin,
              std::size_t end) {
    const std::uint64_t flip = sign_bit(values.scalar);
    for (std::size_t row = begin; row < end; ++row) {
        const std::uint64_t bits = item_at<Item>(values, row, column) ^ flip;
        range = {std::min(range.lowest, bits), std::max(range.highest, bits), range.ones | bits};
    }
    return range;
}

}  // namespace

std::vector<Range> ranges_of(const InputMatrix& values) {
    constexpr std::size_t block = 1024;  // rows, which stay cached from one column to the next
    std::vector<Range> ranges(values.columns, {~std::uint64_t{0}, 0, 0});
    with_item(values.scalar, [&]<class Item>(Item) {
        for (std::size_t begin = 0; begin < values.rows; begin += block) {
            const std::size_t end = std::min(begin + block, values.rows);
            for (std::size_t column = 0; column < values.columns; ++column) {
                ranges[column] = widened<Item>(ranges[column], values, column, begin, end);
            }
            if (end % (64 * block) == 0) poll_interrupt();
        }
    });
    return ranges;
}

ValueCoding::ValueCoding(Scalar scalar, std::span<const Range> ranges, unsigned check_bits)
    : scalar_(scalar), check_bits_(check_bits), slot_bits_(check_bits) {
    if (check_bits > 64) throw std::invalid_argument("a check has at most 64 bits");
    if (ranges.empty() || ranges.size() > 1 << 20) {
        throw std::invalid_argument("a row of values must have from 1 to 2**20 numbers");
    }
    for (const auto [lowest, highest, ones] : ranges) {
        const auto shift = static_cast<unsigned>(std::countr_zero(ones) % 64);
        const std::uint64_t largest = highest > lowest ? (highest - lowest) >> shift : 0;
        const auto bits = static_cast<unsigned>(std::bit_width(largest));
        columns_.push_back({lowest ^ sign_bit(scalar), largest, shift, bits});
        slot_bits_ += bits;
    }
}

SlotLayout ValueCoding::layout() const {
    return {columns_.data(), columns_.size(), item_size(scalar_), slot_bits_, check_bits_};
}

void ValueCoding::encode(const InputMatrix& values, std::size_t column,
                         std::span<const std::uint32_t> rows, std::uint64_t* codes) const {
    const Column coding = columns_[column];
    with_item(scalar_, [&]<class Item>(Item) {
        for (const std::uint32_t row : rows) {
            const auto above = static_cast<Item>(item_at<Item>(values, row, column) - coding.base);
            // The mask keeps a value that another thread has changed out of its neighbours' bits.
            *codes++ = std::uint64_t{above} >> coding.shift & low_bits(coding.bits);
        }
    });
}

bool same_value(const InputMatrix& values, std::size_t first, std::size_t second) {
    return with_item(values.scalar, [&]<class Item>(Item) {
        for (std::size_t column = 0; column < values.columns; ++column) {
            if (item_at<Item>(values, first, column) != item_at<Item>(values, second, column)) {
                return false;
            }
        }
        return true;
    });
}

}  // namespace assocmem::tables
