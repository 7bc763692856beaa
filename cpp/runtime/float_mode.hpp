// Keeps results independent of the caller's floating-point mode.
#pragma once

#include <cstdint>

namespace assocmem {

// While one lives, this thread rounds to nearest and keeps denormals. PyTorch, and any library
// built with fast-math, may have told the CPU to flush them.
class DefaultFloatMode {
  public:
    DefaultFloatMode() {
        if (changed_ != 0) write(read() & ~changed_);
    }
    ~DefaultFloatMode() {
        if (changed_ != 0) write(read() | changed_);
    }
    DefaultFloatMode(const DefaultFloatMode&) = delete;
    DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

  private:
#if defined(__x86_64__)
    using Register = std::uint32_t;  // MXCSR: flush to zero, rounding, denormals are zero
    static constexpr Register mode_bits = 0x8000 | 0x6000 | 0x40;
    static Register read() {
        Register value = 0;
        __asm__ volatile("stmxcsr %0" : "=m"(value));
        return value;
    }
    static void write(Register value) { __asm__ volatile("ldmxcsr %0" : : "m"(value) : "memory"); }
#elif defined(__aarch64__)
    using Register = std::uint64_t;  // FPCR: flush to zero, rounding, flush half precision
    static constexpr Register mode_bits = 1 << 24 | 3 << 22 | 1 << 19;
    static Register read() {
        Register value = 0;
        __asm__ volatile("mrs %0, fpcr" : "=r"(value));
        return value;
    }
    static void write(Register value) {
        __asm__ volatile("msr fpcr, %0" : : "r"(value) : "memory");
    }
#else
    using Register = std::uint32_t;
    static constexpr Register mode_bits = 0;
    static Register read() { return 0; }
    static void write(Register /*value*/) {}
#endif

    Register changed_ = read() & mode_bits;
};

}  // namespace assocmem
