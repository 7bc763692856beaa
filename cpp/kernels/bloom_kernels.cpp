#include "kernels/bloom_kernels.hpp"

#include "simd/words.hpp"

namespace assocmem {
namespace {

using std::size_t, std::uint64_t;
using Lanes = Vector<uint64_t>;

constexpr size_t width = lanes<uint64_t>;

// The bits that `word` chooses in the lanes from `first` on.
ASSOCMEM_INLINE Lanes pattern(const BlockLayout& layout, uint64_t word, size_t first) {
    const uint64_t* used = layout.used_lanes[word >> BlockLayout::first_lane_at & 7] + first;
    const Lanes places = from_lanes<uint64_t>([first](size_t lane) { return 6 * (first + lane); });
    return load(used) << (broadcast(word) >> places & 63);
}

ASSOCMEM_INLINE void set_pattern(const BlockLayout& layout, uint64_t* block, uint64_t word) {
    ASSOCMEM_UNROLL
    for (size_t at = 0; at < BlockLayout::lanes; at += width) {
        store(block + at, load(block + at) | pattern(layout, word, at));
    }
}

ASSOCMEM_INLINE bool has_pattern(const BlockLayout& layout, const uint64_t* block, uint64_t word) {
    Lanes missing{};
    ASSOCMEM_UNROLL
    for (size_t at = 0; at < BlockLayout::lanes; at += width) {
        missing |= pattern(layout, word, at) & ~load(block + at);
    }
    return all_zero(missing);
}

// Calls use(key, the index of the block's first word, word) on each segment of each key.
template <class Use>
ASSOCMEM_INLINE void for_each_block(const BlockLayout& layout, const uint64_t* bits,
                                    const uint64_t* digests, size_t count, const Use& use) {
    // A filter that the near caches hold gains nothing by prefetching.
    constexpr size_t ahead = 32, cached_blocks = 8192;
    const uint64_t length = layout.segment_blocks, segments = layout.segments;
    alignas(64) uint64_t words[BloomKernels::run], starts[BloomKernels::run];
    for (uint64_t segment = 0; segment < segments; ++segment) {
        for_each_words(count, [&]<class Words>(size_t i, Words) ASSOCMEM_INLINE_LAMBDA {
            const Words word = segment == 0 ? load_words<Words>(digests + i)
                                            : BlockLayout::next_word(load_words<Words>(words + i));
            store(words + i, word);
            store(starts + i,
                  (segment * length + BlockLayout::block_in(length, word)) * BlockLayout::lanes);
        });
        size_t key = 0;
        if (segments * length > cached_blocks && count > ahead) {
            for (size_t i = 0; i < ahead; ++i) __builtin_prefetch(bits + starts[i]);
            for (; key + ahead < count; ++key) {
                __builtin_prefetch(bits + starts[key + ahead]);
                use(key, starts[key], words[key]);
            }
        }
        for (; key < count; ++key) use(key, starts[key], words[key]);
    }
}

void add_run(const BlockLayout& layout, uint64_t* bits, const uint64_t* digests, size_t count) {
    for_each_block(layout, bits, digests, count,
                   [&layout, bits](size_t, uint64_t start, uint64_t word)
                       ASSOCMEM_INLINE_LAMBDA { set_pattern(layout, bits + start, word); });
}

void test_run(const BlockLayout& layout, const uint64_t* bits, const uint64_t* digests,
              size_t count, bool* found) {
    __builtin_memset(found, 1, count);
    for_each_block(
        layout, bits, digests, count,
        [&layout, bits, found](size_t key, uint64_t start, uint64_t word)
            ASSOCMEM_INLINE_LAMBDA { found[key] &= has_pattern(layout, bits + start, word); });
}

template <class Use>
ASSOCMEM_INLINE void for_each_block(const BlockLayout& layout, uint64_t word, const Use& use) {
    const uint64_t length = layout.segment_blocks, end = layout.segments * length;
    for (uint64_t first = 0;; word = BlockLayout::next_word(word)) {
        use((first + BlockLayout::block_in(length, word)) * BlockLayout::lanes, word);
        first += length;
        if (first == end) return;
    }
}

void add_key(const BlockLayout& layout, uint64_t* bits, uint64_t digest) {
    for_each_block(layout, digest, [&](uint64_t start, uint64_t word) ASSOCMEM_INLINE_LAMBDA {
        set_pattern(layout, bits + start, word);
    });
}

bool test_key(const BlockLayout& layout, const uint64_t* bits, uint64_t digest) {
    bool found = true;
    for_each_block(layout, digest, [&](uint64_t start, uint64_t word) ASSOCMEM_INLINE_LAMBDA {
        found &= has_pattern(layout, bits + start, word);
    });
    return found;
}

}  // namespace

const BloomKernels BloomKernels::ASSOCMEM_TARGET = {add_run, test_run, add_key, test_key};

}  // namespace assocmem
