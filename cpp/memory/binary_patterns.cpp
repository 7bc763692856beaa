#include "memory/binary_patterns.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <sstream>
#include <stdexcept>

#include "inputs/row_reader.hpp"
#include "runtime/buffer.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace assocmem {
namespace {

std::uint64_t pack_word(const std::uint8_t* flags) {
    std::uint64_t zeros = 0;
#if defined(__SSE2__)
    for (std::size_t i = 0; i < 64; i += 16) {
        const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(flags + i));
        const int mask = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
        zeros |= static_cast<std::uint64_t>(mask) << i;
    }
#else
    for (std::size_t i = 0; i < 64; i += 8) {
        // Sets the top bit of each zero byte, and gathers those bits with one multiplication.
        constexpr std::uint64_t low = 0x7f7f7f7f7f7f7f7f;
        std::uint64_t bytes = 0;
        std::memcpy(&bytes, flags + i, sizeof bytes);
        zeros |= (~(((bytes & low) + low) | bytes | low) * 0x0002040810204081 >> 56) << i;
    }
#endif
    return ~zeros;
}

// Real must be wide enough that no other entry rounds to 0 or 1.
template <class Real>
void pack_numbers(const InputMatrix& patterns, std::size_t begin, std::size_t end,
                  std::string_view name, std::uint64_t* words) {
    const std::size_t count = patterns.columns;
    Buffer<Real> numbers(count);
    Buffer<std::uint8_t> flags(count);
    RowReader<Real> reader(patterns, begin, end);
    const Real* number = numbers.data();
    std::uint8_t* flag = flags.data();
    for (std::size_t row = begin; row < end; ++row, words += ceil_div(count, 64)) {
        reader.read_next(numbers.data());
        std::uint8_t strays = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const bool zero = number[i] == 0, one = number[i] == 1;
            flag[i] = static_cast<std::uint8_t>(one);
            strays |= static_cast<std::uint8_t>(zero == one);
        }
        if (strays != 0) {
            std::ostringstream message;
            message.precision(17);
            message << name << " must hold only 0 and 1, or booleans: row " << row << " holds "
                    << *std::ranges::find_if(numbers, [](Real x) { return x != 0 && x != 1; });
            throw std::invalid_argument(message.str());
        }
        pack_flags(flag, count, words);
    }
}

constexpr auto unpacked_bytes = [] {
    std::array<std::array<bool, 8>, 256> table{};
    for (std::size_t byte = 0; byte < 256; ++byte) {
        for (std::size_t bit = 0; bit < 8; ++bit) table[byte][bit] = (byte >> bit & 1) != 0;
    }
    return table;
}();

}  // namespace

void pack_flags(const std::uint8_t* flags, std::size_t count, std::uint64_t* words) {
    for (; count >= 64; count -= 64, flags += 64) *words++ = pack_word(flags);
    if (count == 0) return;
    std::array<std::uint8_t, 64> rest{};
    std::memcpy(rest.data(), flags, count);
    *words = pack_word(rest.data());
}

void pack_patterns(const InputMatrix& patterns, std::size_t begin, std::size_t end,
                   std::string_view name, std::uint64_t* words) {
    if (patterns.scalar == Scalar::float64) {
        return pack_numbers<double>(patterns, begin, end, name, words);
    }
    if (patterns.scalar != Scalar::boolean || patterns.column_stride != 1) {
        return pack_numbers<float>(patterns, begin, end, name, words);
    }
    for (std::size_t row = begin; row < end; ++row, words += ceil_div(patterns.columns, 64)) {
        pack_flags(reinterpret_cast<const std::uint8_t*>(patterns.address(row, 0)),
                   patterns.columns, words);
    }
}

void unpack_pattern(const std::uint64_t* words, std::size_t count, bool* pattern) {
    const auto* byte = reinterpret_cast<const std::uint8_t*>(words);
    for (; count >= 8; count -= 8, pattern += 8) std::memcpy(pattern, &unpacked_bytes[*byte++], 8);
    if (count > 0) std::memcpy(pattern, &unpacked_bytes[*byte], count);
}

}  // namespace assocmem
