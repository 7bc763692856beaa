// A batch of keys, and the 64-bit digests by which exact hashes know them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "hashing/xxh64.hpp"
#include "runtime/input_matrix.hpp"

namespace assocmem {

// The seed of XXH64 for each kind of key, so that 7, "7" and b"7" differ. compound_keys.hpp
// defines the content of the last three.
enum class KeyKind : std::uint64_t { natural, negative, text, bytes, row, tuple, wide_row };

// An exact key is an integer, or content of some kind. Two keys are equal if those are. Code that
// reads keys hands each to a visitor, which takes the arguments of either `digest`.

inline std::uint64_t digest(std::uint64_t integer, bool negative) {
    return xxh64(integer,
                 static_cast<std::uint64_t>(negative ? KeyKind::negative : KeyKind::natural));
}

// Text is UTF-8.
inline std::uint64_t digest(std::span<const std::byte> content, KeyKind kind) {
    if (kind != KeyKind::wide_row) return xxh64(content, static_cast<std::uint64_t>(kind));
    const std::size_t half = content.size() / 2;
    return xxh64(content.last(half),
                 xxh64(content.first(half), static_cast<std::uint64_t>(KeyKind::row)));
}

struct Keys {
    // Integers and digests stand in one column. Only exact hashes take them.
    enum class Form { vectors, integers, digests };

    InputMatrix matrix;  // one key a row
    Form form = Form::vectors;

    std::size_t size() const { return matrix.rows; }
    void require_finite() const { matrix.require_finite("keys"); }

    // Writes the digests of keys [begin, end). Throws if one of them is not finite.
    void digests(std::size_t begin, std::size_t end, std::uint64_t* out) const;
};

}  // namespace assocmem
