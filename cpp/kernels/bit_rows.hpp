#pragma once

#include <cstddef>
#include <cstdint>

namespace assocmem {

// A matrix of +1 (bit set) and -1 (bit clear). Kernels may read, and ignore, up to `overread`
// words past the end of a row.
struct BitRows {
    static constexpr std::size_t overread = 4;

    const std::uint64_t* data;
    std::size_t rows, words;
    std::size_t stride;  // in words
};

}  // namespace assocmem
