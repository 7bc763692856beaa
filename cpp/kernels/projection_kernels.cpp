#include "kernels/projection_kernels.hpp"

#include "simd/masks.hpp"

namespace assocmem {
namespace {

constexpr std::size_t width = lanes<float>;

float sum_squares(const float* block, std::size_t length) {
    Vector<float> sums[4] = {};
    for (std::size_t at = 0; at < length; at += 4 * width) {
        unrolled<4>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
            const Vector<float> x = load(block + at + i * width);
            sums[i] = multiply_add(x, x, sums[i]);
        });
    }
    const auto pair = fold<2>(sums[0] + sums[1] + (sums[2] + sums[3]));
    return pair[0] + pair[1];
}

// Packs test(vector) over 64 entries.
template <class Test>
ASSOCMEM_INLINE std::uint64_t word_of(const float* entries, const Test& test) {
    std::uint64_t word = 0;
    unrolled<64 / width>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
        word |= test(load(entries + i * width)) << (i * width);
    });
    return word;
}

void pack_signs(const float* blocks, std::size_t count, std::size_t length, std::size_t words,
                std::uint64_t* codes, std::size_t stride) {
    const auto positive = [](Vector<float> x) { return at_least_bits(x, Vector<float>{}); };
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t word = 0; word < words; ++word) {
            codes[i * stride + word] = word_of(blocks + i * length + 64 * word, positive);
        }
    }
}

std::size_t list_large(const float* block, std::size_t count, float least, std::uint32_t* places) {
    const auto large = [bound = broadcast(least)](Vector<float> x) {
        const auto magnitude = reinterpret_cast<Vector<std::uint32_t>>(x) & 0x7fffffffU;
        return at_least_bits(reinterpret_cast<Vector<float>>(magnitude), bound);
    };
    std::size_t found = 0;
    for (std::size_t at = 0; at < count; at += 64) {
        std::uint64_t bits = word_of(block + at, large);
        if (count - at < 64) bits &= (std::uint64_t{1} << (count - at)) - 1;
        // Most words hold none or one, and this loop's first turn takes both without a branch.
        do {
            places[found] = at + __builtin_ctzll(bits | std::uint64_t{1} << 63);
            found += bits != 0 ? 1 : 0;
            bits &= bits - 1;
        } while (bits != 0);
    }
    return found;
}

}  // namespace

const ProjectionKernels ProjectionKernels::ASSOCMEM_TARGET = {sum_squares, pack_signs, list_large};

}  // namespace assocmem
