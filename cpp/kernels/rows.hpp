// What the kernels of the transform and the rotation work on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace assocmem {

// The longest row that a kernel transforms whole. It fits the first-level cache with a copy.
inline constexpr std::size_t max_row_bytes = std::size_t{16} << 10;

// `count` rows that start `stride` elements apart. The destination may be the source.
template <class T>
struct Rows {
    const T* source;
    T* destination;
    std::size_t count, stride;
};

// A position ahead of the work, from which kernels prefetch as they compute. It moves at an even
// pace through all passes, so that memory is busy also while they run in the cache.
struct Lookahead {
    static constexpr std::uint64_t unit = std::uint64_t{1} << 20;

    std::uintptr_t origin;
    std::uintptr_t to_destination;  // The distance from the source; 0 in place.
    std::uint64_t pace;             // In bytes / unit for each byte of a pass; 0 is off.
    std::uint64_t moved;            // In bytes / unit.
};

// Starts `lead` bytes ahead of work that goes `passes` >= 2 times over `rows`. A whole transform
// counts as two.
template <class T>
Lookahead look_ahead(const Rows<T>& rows, std::size_t lead, std::size_t passes) {
    const auto source = reinterpret_cast<std::uintptr_t>(rows.source);
    const auto destination = reinterpret_cast<std::uintptr_t>(rows.destination);
    return {source + lead, destination - source, Lookahead::unit / passes, 0};
}

}  // namespace assocmem
