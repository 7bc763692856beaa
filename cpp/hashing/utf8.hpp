// From code points to UTF-8. Lone surrogates, as in undecodable file names, are characters too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace assocmem {

inline constexpr std::size_t most_utf8_bytes = 4;  // of one character

// Returns the part of `out` that it wrote.
template <class Character>
std::span<const std::byte> to_utf8(const Character* text, std::size_t length, std::byte* out) {
    std::uint32_t all_bits = 0;
    for (std::size_t i = 0; i < length; ++i) {
        all_bits |= text[i];
        out[i] = static_cast<std::byte>(text[i]);
    }
    if (all_bits < 0x80) return {out, length};
    std::byte* next = out;
    const auto put = [&](std::uint32_t byte) { *next++ = static_cast<std::byte>(byte); };
    for (const std::uint32_t point : std::span(text, length)) {
        if (point < 0x80) {
            put(point);
            continue;
        }
        if (point < 0x800) {
            put(0xc0 | point >> 6);
        } else {
            if (point < 0x10000) {
                put(0xe0 | point >> 12);
            } else {
                put(0xf0 | point >> 18);
                put(0x80 | (point >> 12 & 0x3f));
            }
            put(0x80 | (point >> 6 & 0x3f));
        }
        put(0x80 | (point & 0x3f));
    }
    return {out, next};
}

}  // namespace assocmem
