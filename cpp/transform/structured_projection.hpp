// Random projections by chained rounds of sign flips and Hadamard transforms. The hashes and the
// random features both come from here, so the results must never change.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>

#include "inputs/row_reader.hpp"
#include "kernels/feature_kernels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/target.hpp"

namespace assocmem {

// A vector is padded to a block: a power of two, at least 64. Each round multiplies the block by
// its own signs and transforms it. The first rounds only mix, so that sparse and constant vectors
// project like any others. Each later one yields a block of projections.
struct ProjectionShape {
    static constexpr std::size_t least_block = 64;
    static constexpr std::size_t group_elements = 4096, most_group = group_elements / least_block;

    std::size_t block, mixing_rounds, count;

    // For `projections` of vectors of `width` numbers. Smaller blocks need more mixing.
    ProjectionShape(std::size_t width, std::size_t projections)
        : block(std::max(least_block, std::bit_ceil(width))),
          mixing_rounds(block >= 1024  ? 2
                        : block >= 256 ? 3
                                       : 4),
          count(projections) {}

    std::size_t rounds() const { return mixing_rounds + ceil_div(count, block); }
    // How many vectors fit the first-level cache together.
    std::size_t group() const { return ceil_div(group_elements, block); }
};

// A group of rows after a round that yields projections.
template <class T>
struct ProjectedRows {
    std::size_t first_row, rows;
    const T* blocks;           // one for each row
    std::size_t first, count;  // which projections these are; the last round may have fewer
};

// Takes the rows [begin, end) through every round, `group` at a time. `flips` holds a block of +-1
// / sqrt(block) for each. prepare(row, place in its group, padded block) may change a block before
// the first round, and read(ProjectedRows) takes the results.
template <class T, class Prepare, class Read>
void project_rows(const ProjectionShape& shape, const T* flips, const InputMatrix& matrix,
                  std::size_t begin, std::size_t end, std::size_t group, const Prepare& prepare,
                  const Read& read) {
    const FeatureSteps<T>& kernel = kernels<FeatureKernels>();
    const std::size_t block = shape.block, rounds = shape.rounds();
    Buffer<T> blocks(std::min(group, end - begin) * block);
    RowReader<T> reader(matrix, begin, end);
    for (; begin < end; begin += group) {
        const std::size_t rows = std::min(group, end - begin);
        for (std::size_t i = 0; i < rows; ++i) {
            T* padded = &blocks[i * block];
            reader.read_next(padded);
            std::fill(padded + matrix.columns, padded + block, T{0});
            prepare(begin + i, i, padded);
        }
        for (std::size_t round = 0; round < rounds; ++round) {
            kernel.rotate(blocks.data(), rows, block, flips + round * block);
            if (round < shape.mixing_rounds) continue;
            const std::size_t first = (round - shape.mixing_rounds) * block;
            read(ProjectedRows<T>{begin, rows, blocks.data(), first,
                                  std::min(block, shape.count - first)});
        }
    }
}

}  // namespace assocmem
