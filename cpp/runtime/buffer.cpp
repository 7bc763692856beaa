#include "runtime/buffer.hpp"

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "runtime/huge_pages.hpp"

#if defined(__linux__)
#include <sys/sysinfo.h>
#endif

namespace assocmem {
namespace {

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
    constexpr std::size_t large = std::size_t{4} << 20;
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
    // Aligned by hand, since the C library's aligned allocation is several times slower. The byte
    // before a block tells how far it was moved.
    auto* raw = static_cast<unsigned char*>(std::malloc(bytes + cache_line));
    if (raw == nullptr) throw OutOfMemory(bytes);
    const std::size_t moved = cache_line - reinterpret_cast<std::uintptr_t>(raw) % cache_line;
    unsigned char* block = raw + moved;
    block[-1] = static_cast<unsigned char>(moved);
    advise_huge_pages(block, bytes);
    return block;
}

void free_aligned(void* block) noexcept {
    auto* bytes = static_cast<unsigned char*>(block);
    std::free(bytes - bytes[-1]);
}

}  // namespace assocmem
