// Streams a batch of exact keys through their quick digests.
#pragma once

#include "bindings/exact_keys.hpp"
#include "hashing/quick_digest.hpp"
#include "runtime/parallel.hpp"

namespace assocmem::bindings {

// Calls work(begin, end) on parts that cover the keys: with the GIL for Python's own objects, and
// otherwise without it, on all threads.
template <class Work>
void for_each_part(const ExactKeys& keys, const Work& work) {
    if (keys.needs_gil() || keys.size() <= 1) return work(0, keys.size());
    without_gil([&] { parallel_for(keys.size(), 64 * DigestRun::capacity, work); });
}

// Calls use(index of the first key, run) in the same way.
template <class Use>
void for_each_digest_run(const ExactKeys& keys, const QuickDigest& digest, const Use& use) {
    for_each_part(keys, [&](std::size_t begin, std::size_t end) {
        DigestRun run;
        for (; begin < end; begin += DigestRun::capacity) {
            const std::size_t stop = std::min(begin + DigestRun::capacity, end);
            if (const InputMatrix* integers = keys.integers()) {
                run.read_integers(digest, *integers, begin, stop);
            } else {
                run.read_each(digest, keys, begin, stop);
            }
            use(begin, run);
        }
    });
}

// The keys as a hash with this `quick_digest` takes them.
KeyBatch for_quick_hash(ExactKeys&& keys, const QuickDigest& digest);

}  // namespace assocmem::bindings
