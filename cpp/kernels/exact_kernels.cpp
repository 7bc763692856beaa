#include "kernels/exact_kernels.hpp"

#include "runtime/random.hpp"
#include "simd/vector.hpp"

namespace assocmem {
namespace {

#if defined(__AVX512DQ__)
using Words = Vector<std::uint64_t>;

void pick(const std::uint64_t* digests, std::size_t count, std::uint64_t salt,
          const std::uint64_t* starts, std::size_t active, std::uint64_t* entries) {
    for (std::size_t first = 0; first < active; first += lanes<std::uint64_t>) {
        const std::size_t used = smaller(lanes<std::uint64_t>, active - first);
        const Words start = load_part(starts + first, used);
        const Words length = load_part(starts + first + 1, used) - start;
        const Words advance =
            from_lanes<std::uint64_t>([first](std::size_t lane) { return first + lane + 1; }) *
            Random::increment;
        for (std::size_t key = 0; key < count; ++key) {
            const Words bits = Random::mix(advance + (digests[key] ^ salt));
            const Words row = ((bits >> 32) * length + ((bits & 0xffffffff) * length >> 32)) >> 32;
            store_part(entries + key * active + first, used, 2 * (start + row) + (bits & 1));
        }
    }
}
#else
constexpr std::nullptr_t pick = nullptr;
#endif

}  // namespace

const ExactKernels ExactKernels::ASSOCMEM_TARGET = {pick};

}  // namespace assocmem
