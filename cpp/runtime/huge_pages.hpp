// Asks for huge pages, where the system has them.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace assocmem {

// A large block otherwise spends its time on page faults when it is first written, and on page
// walks when it is read at random.
inline void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#if defined(__linux__)
    constexpr std::size_t page = 4096, large = std::size_t{4} << 20;
    if (bytes < large) return;
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block) % page;
    madvise(static_cast<char*>(block) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
}

}  // namespace assocmem
