// The choice among the instruction sets that the kernels are compiled for.
#pragma once

#include <string_view>
#include <vector>

namespace assocmem {

enum class Target { baseline, avx2, avx512 };

// The targets that this CPU and operating system can run, slowest first.
std::vector<Target> supported_targets();

std::string_view target_name(Target target);

// The fastest supported target, until `use_target` picks another.
Target active_target();

// Throws std::invalid_argument unless `name` is a supported target.
void use_target(std::string_view name);

// Whether the CPU has the AVX-512 extensions of Ice Lake and Zen 4: VPOPCNTDQ, VNNI, VBMI, BITALG.
bool has_avx512_extensions();

// The active target's copy of a table of kernels. Each source in kernels/ defines one such table.
// One that declares `uses_avx512_extensions` runs its AVX2 copy on AVX-512 CPUs without them.
template <class Table>
const Table& kernels() {
#if defined(__x86_64__)
    const Target target = active_target();
    constexpr bool extended = requires { Table::uses_avx512_extensions; };
    if (target == Target::avx512 && (!extended || has_avx512_extensions())) return Table::avx512;
    if (target != Target::baseline) return Table::avx2;
#endif
    return Table::baseline;
}

}  // namespace assocmem
