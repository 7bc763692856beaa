#include "runtime/target.hpp"

#include <array>
#include <atomic>
#include <stdexcept>
#include <string>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace assocmem {
namespace {

// Asks the CPU itself: __builtin_cpu_supports reports nothing under some toolchains.
Target best_target() {
#if defined(__x86_64__)
    const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !has(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_POPCNT)) {
        return Target::baseline;
    }

    // The operating system must save the wide registers too.
    constexpr unsigned ymm_state = 0x06, zmm_state = 0xe6;
    unsigned saved_state = 0;
    __asm__ volatile("xgetbv" : "=a"(saved_state), "=d"(edx) : "c"(0));

    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && has(saved_state, ymm_state) &&
        has(ebx, bit_AVX2 | bit_BMI | bit_BMI2)) {
        const bool wide = has(saved_state, zmm_state) &&
                          has(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
        return wide ? Target::avx512 : Target::avx2;
    }
#endif
    return Target::baseline;
}

std::atomic<Target>& chosen_target() {
    static std::atomic<Target> target{best_target()};
    return target;
}

}  // namespace

std::vector<Target> supported_targets() {
    std::vector<Target> targets{Target::baseline, Target::avx2, Target::avx512};
    std::erase_if(targets, [best = best_target()](Target target) { return target > best; });
    return targets;
}

bool has_avx512_extensions() {
#if defined(__x86_64__)
    static const bool present = [] {
        constexpr unsigned wanted =
            bit_AVX512VPOPCNTDQ | bit_AVX512VNNI | bit_AVX512VBMI | bit_AVX512BITALG;
        unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
        return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ecx & wanted) == wanted;
    }();
    return present;
#else
    return false;
#endif
}

std::string_view target_name(Target target) {
    constexpr std::array<std::string_view, 3> names{"baseline", "avx2", "avx512"};
    return names.at(static_cast<std::size_t>(target));
}

Target active_target() { return chosen_target().load(std::memory_order_relaxed); }

void use_target(std::string_view name) {
    std::string choices;
    for (const Target target : supported_targets()) {
        if (target_name(target) == name) {
            chosen_target().store(target);
            return;
        }
        choices.append(choices.empty() ? "" : ", ").append(target_name(target));
    }
    throw std::invalid_argument("ASSOCMEM_SIMD must name a target that this CPU can run (" +
                                choices + "), got '" + std::string(name) + "'");
}

}  // namespace assocmem
