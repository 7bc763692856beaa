#include "hashing/exact_hashes.hpp"

#include <algorithm>
#include <array>

#include "kernels/exact_kernels.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// Calls use(digests) on consecutive runs of the keys.
template <class Use>
void for_each_run(const Keys& keys, std::size_t begin, std::size_t end, const Use& use) {
    std::array<std::uint64_t, 256> digests;
    for (; begin < end; begin += digests.size()) {
        const std::size_t count = std::min(digests.size(), end - begin);
        keys.digests(begin, begin + count, digests.data());
        use(std::span<const std::uint64_t>(digests.data(), count));
    }
}

// Calls use(random) for each key in turn, with the generator that its digest starts.
template <class Use>
void for_each_stream(const Keys& keys, std::size_t begin, std::size_t end, std::uint64_t salt,
                     const Use& use) {
    for_each_run(keys, begin, end, [&](std::span<const std::uint64_t> digests) {
        for (const std::uint64_t digest : digests) use(Random(digest ^ salt));
    });
}

}  // namespace

DenseExactHash::DenseExactHash(std::size_t size, std::uint64_t seed)
    : DenseHash(0, size, 5 + size / 64), salt_(Random(seed).next()) {}

void DenseExactHash::encode(const Keys& keys, std::size_t begin, std::size_t end,
                            std::uint64_t* codes) const {
    const std::size_t count = words();
    const std::uint64_t last_bits = ~std::uint64_t{0} >> (64 * count - size());
    for_each_stream(keys, begin, end, salt_, [&](Random random) {
        for (std::size_t word = 1; word < count; ++word) *codes++ = random.next();
        *codes++ = random.next() & last_bits;
    });
}

SparseExactHash::SparseExactHash(std::size_t size, std::size_t active, std::uint64_t seed)
    : SparseHash(0, size, active, 5 + active),
      salt_(Random(seed).next()),
      segments_(size, active) {}

void SparseExactHash::encode(const Keys& keys, std::size_t begin, std::size_t end,
                             Entry* entries) const {
    const std::size_t count = active();
    const auto pick = end - begin > 1 ? kernels<ExactKernels>().pick_entries : nullptr;
    if (pick != nullptr && ceil_div(size(), count) >> 32 == 0) {
        return for_each_run(keys, begin, end, [&](std::span<const std::uint64_t> digests) {
            pick(digests.data(), digests.size(), salt_, segments_.starts(), count, entries);
            entries += digests.size() * count;
        });
    }
    for_each_stream(keys, begin, end, salt_, [&](Random random) {
        for (std::size_t i = 0; i < count; ++i) *entries++ = segments_.pick(i, random.next());
    });
}

}  // namespace assocmem
