#include "runtime/input_matrix.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>

#include "runtime/interrupt.hpp"

namespace assocmem {
namespace {

struct Half {
    std::uint16_t bits;

    // No step meets a subnormal float32, which the caller's floating-point mode might flush.
    operator float() const {
        constexpr std::uint32_t exponent_unit = 1U << 23, rebias = (127 - 15) * exponent_unit;
        const std::uint32_t magnitude = (bits & 0x7fffU) << 13, sign = (bits & 0x8000U) << 16;
        const std::uint32_t special = magnitude >= 31 * exponent_unit ? rebias : 0;
        // A subnormal half gets the smallest normal exponent, and loses the leading 1 again.
        const std::uint32_t subnormal = magnitude < exponent_unit ? ~0U : 0;
        const float value =
            std::bit_cast<float>(magnitude + rebias + special + (subnormal & exponent_unit)) -
            std::bit_cast<float>(subnormal & (rebias + exponent_unit));
        return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) & ~0U >> 1) | sign);
    }
};

struct BFloat {
    std::uint16_t bits;

    operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

struct Flag {
    std::uint8_t byte;

    operator bool() const { return byte != 0; }
};

template <class Visit>
void with_type(Scalar scalar, const Visit& visit) {
    switch (scalar) {
        case Scalar::float16:
            return visit(Half{});
        case Scalar::float32:
            return visit(float{});
        case Scalar::float64:
            return visit(double{});
        case Scalar::bfloat16:
            return visit(BFloat{});
        case Scalar::int8:
            return visit(std::int8_t{});
        case Scalar::int16:
            return visit(std::int16_t{});
        case Scalar::int32:
            return visit(std::int32_t{});
        case Scalar::int64:
            return visit(std::int64_t{});
        case Scalar::uint8:
            return visit(std::uint8_t{});
        case Scalar::uint16:
            return visit(std::uint16_t{});
        case Scalar::uint32:
            return visit(std::uint32_t{});
        case Scalar::uint64:
            return visit(std::uint64_t{});
        case Scalar::boolean:
            return visit(Flag{});
    }
}

// Calls use(position, entry) on the entries of rows [begin, end), in loops that can be vectorised.
template <class Source, class Use>
void for_entries(const InputMatrix& matrix, std::size_t begin, std::size_t end, const Use& use) {
    const auto run = [&](const std::byte* from, std::size_t first, std::size_t count, auto stride) {
        for (std::size_t i = 0; i < count; ++i, from += stride) {
            Source entry;
            std::memcpy(&entry, from, sizeof entry);
            use(first + i, entry);
        }
    };
    constexpr std::integral_constant<std::ptrdiff_t, sizeof(Source)> packed;
    const std::size_t columns = matrix.columns;
    const bool rows_packed = columns == 1 || matrix.column_stride == packed;
    if (rows_packed && matrix.row_stride == static_cast<std::ptrdiff_t>(columns) * packed) {
        return run(matrix.address(begin, 0), 0, (end - begin) * columns, packed);
    }
    for (std::size_t row = begin; row < end; ++row) {
        if (rows_packed) {
            run(matrix.address(row, 0), (row - begin) * columns, columns, packed);
        } else {
            run(matrix.address(row, 0), (row - begin) * columns, columns, matrix.column_stride);
        }
    }
}

double entry_at(InputMatrix matrix, std::size_t row, std::size_t column) {
    matrix.data = matrix.address(row, column);
    matrix.columns = 1;
    double entry = 0;
    matrix.read(0, 1, &entry);
    return entry;
}

template <class Source>
bool all_within(const InputMatrix& matrix, std::size_t begin, std::size_t end, double limit) {
    using Real = std::conditional_t<std::is_same_v<Source, double>, double, float>;
    using Bits = std::conditional_t<std::is_same_v<Source, double>, std::uint64_t, std::uint32_t>;
    // Magnitudes order as their bits do, with NaN on top, and a larger one borrows the top bit.
    constexpr Bits magnitude_bits = ~Bits{0} >> 1;
    const auto bound = std::bit_cast<Bits>(
        static_cast<Real>(std::min<double>(limit, std::numeric_limits<Real>::max())));
    Bits borrows = 0;
    for_entries<Source>(matrix, begin, end, [&](std::size_t, Source entry) {
        borrows |= bound - (std::bit_cast<Bits>(static_cast<Real>(entry)) & magnitude_bits);
    });
    return borrows <= magnitude_bits;
}

std::string format(double number) {
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%g", std::isnan(number) ? std::abs(number) : number);
    return text.data();
}

}  // namespace

template <class T>
void InputMatrix::read(std::size_t begin, std::size_t end, T* out) const {
    with_type(scalar, [&]<class Source>(Source) {
        for_entries<Source>(*this, begin, end, [out](std::size_t position, Source entry) {
            out[position] = static_cast<T>(entry);  // NOLINT(bugprone-signed-char-misuse)
        });
    });
}

template void InputMatrix::read(std::size_t, std::size_t, float*) const;
template void InputMatrix::read(std::size_t, std::size_t, double*) const;
template void InputMatrix::read(std::size_t, std::size_t, std::uint64_t*) const;

void InputMatrix::require_within(double limit, std::string_view name,
                                 const InputMatrix* mask) const {
    if (columns == 0 || (holds_integers() && limit >= 0x1p64)) return;
    const std::size_t block = std::max<std::size_t>(1, (1 << 16) / columns);
    for (std::size_t begin = 0; begin < rows; begin += block) {
        if (begin > 0) poll_interrupt();
        const std::size_t end = std::min(rows, begin + block);
        bool within = false;
        with_type(scalar, [&]<class Source>(Source) {
            within = all_within<Source>(*this, begin, end, limit);
        });
        for (std::size_t row = begin; !within && row < end; ++row) {
            for (std::size_t column = 0; column < columns; ++column) {
                const double entry = entry_at(*this, row, column);
                if (std::abs(entry) <= limit || (mask && entry_at(*mask, row, column) == 0))
                    continue;
                const std::string wanted = std::isfinite(entry)
                                               ? "at most " + format(limit) + " in magnitude"
                                               : "finite (no NaN or infinity)";
                throw std::invalid_argument(std::string(name) + " must be " + wanted + ": row " +
                                            std::to_string(row) + " holds " + format(entry));
            }
        }
    }
}

void InputMatrix::require_finite(std::string_view name) const {
    require_within(std::numeric_limits<double>::max(), name);
}

}  // namespace assocmem
