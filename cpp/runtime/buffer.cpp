#include "runtime/buffer.hpp"

#include <cstdint>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace assocmem {

void* allocate_aligned(std::size_t bytes) {
    void* block = ::operator new(bytes, std::align_val_t{cache_line});
#if defined(__linux__)
    // Random access to a large table otherwise spends its time on page walks.
    constexpr std::size_t page = 4096, large = std::size_t{4} << 20;
    if (bytes >= large) {
        const auto address = reinterpret_cast<std::uintptr_t>(block);
        const std::size_t skipped = round_up(address, page) - address;
        madvise(static_cast<char*>(block) + skipped, bytes - skipped, MADV_HUGEPAGE);
    }
#endif
    return block;
}

void free_aligned(void* block) noexcept { ::operator delete(block, std::align_val_t{cache_line}); }

}  // namespace assocmem
