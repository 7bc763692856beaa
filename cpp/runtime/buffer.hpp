// Storage that starts on a cache line, and on huge pages when it is large.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace assocmem {

inline constexpr std::size_t cache_line = 64;

void* allocate_aligned(std::size_t bytes);
void free_aligned(void* block) noexcept;

template <class T>
struct AlignedAllocator {
    using value_type = T;

    AlignedAllocator() = default;
    template <class Other>
    AlignedAllocator(const AlignedAllocator<Other>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
    void deallocate(T* block, std::size_t /*count*/) { free_aligned(block); }

    template <class Element>
    void construct(Element* place) {
        ::new (static_cast<void*>(place)) Element;
    }

    bool operator==(const AlignedAllocator&) const = default;
};

// Buffer<float>(n) is left uninitialised; Buffer<float>(n, 0) is filled.
template <class T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

constexpr std::size_t ceil_div(std::size_t count, std::size_t unit) {
    return (count + unit - 1) / unit;
}

constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
    return ceil_div(count, unit) * unit;
}

}  // namespace assocmem
