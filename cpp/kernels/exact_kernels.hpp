// The entries of a sparse exact hash, several segments at a time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace assocmem {

struct ExactKernels {
    // entries[key * active + i] is `Segments::pick` of segment i and of output i of the generator
    // `Random(digests[key] ^ salt)`. Segments must be shorter than 2^32. Null on targets that
    // cannot multiply 64-bit lanes, where scalar code is as fast.
    void (*pick_entries)(const std::uint64_t* digests, std::size_t count, std::uint64_t salt,
                         const std::uint64_t* starts, std::size_t active, std::uint64_t* entries);

    static const ExactKernels baseline, avx2, avx512;
};

}  // namespace assocmem
