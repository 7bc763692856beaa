#include "runtime/buffer.hpp"

#include <array>
#include <cstdint>
#include <cstdio>

#if defined(__linux__)
#include <sys/mman.h>
#include <sys/sysinfo.h>
#endif

namespace assocmem {
namespace {

constexpr std::size_t large = std::size_t{4} << 20;

class OutOfMemory : public std::bad_alloc {
  public:
    explicit OutOfMemory(std::size_t bytes) {
        std::snprintf(message_.data(), message_.size(), "not enough memory to allocate %.3g GB",
                      static_cast<double>(bytes) / 1e9);
    }
    const char* what() const noexcept override { return message_.data(); }

  private:
    std::array<char, 64> message_{};
};

// Linux may promise more than the machine has, and end the process when it is touched.
bool exceeds_machine([[maybe_unused]] std::size_t bytes) {
#if defined(__linux__)
    struct sysinfo machine{};
    return bytes >= large && sysinfo(&machine) == 0 &&
           bytes / machine.mem_unit > machine.totalram + machine.totalswap;
#else
    return false;
#endif
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
    if (exceeds_machine(bytes)) throw OutOfMemory(bytes);
    void* block = ::operator new(bytes, std::align_val_t{cache_line}, std::nothrow);
    if (block == nullptr) throw OutOfMemory(bytes);
#if defined(__linux__)
    // Random access to a large table otherwise spends its time on page walks.
    constexpr std::size_t page = 4096;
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
