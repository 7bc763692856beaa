// A seeded orthogonal map for any dimension. docs/transform.md gives its definition.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "kernels/rows.hpp"
#include "runtime/buffer.hpp"

namespace assocmem {

// Any number of threads may use one rotation at once.
class Rotation {
  public:
    static constexpr std::size_t max_dim = std::size_t{1} << 26;

    // Throws std::invalid_argument unless 1 <= dim <= max_dim.
    Rotation(std::size_t dim, std::uint64_t seed) : Rotation(dim, seed, dim) {}
    // Applies Rotation(block, seed) to each run of `block` elements, which must divide `dim`.
    Rotation(std::size_t dim, std::uint64_t seed, std::size_t block);
    ~Rotation();
    Rotation(const Rotation&) = delete;
    Rotation& operator=(const Rotation&) = delete;

    std::size_t dim() const { return dim_; }
    std::uint64_t seed() const { return seed_; }
    std::size_t block() const { return block_; }

    // Map `count` contiguous rows of float or double. The destination is the source or does not
    // overlap it. The first call for a type allocates its tables.
    template <class T>
    void apply(const T* source, T* destination, std::size_t count) const;
    template <class T>
    void invert(const T* source, T* destination, std::size_t count) const;

    // Either of those, on `count` rows of one block each.
    template <class T>
    void map_blocks(const T* source, T* destination, std::size_t count, bool forward) const;

  private:
    // A transform of `length` elements from `offset` on, or a crossing of the row's two halves.
    struct Step {
        bool crosses;
        std::size_t offset, length;
        std::size_t diagonal;  // Where its signs start in the table.

        std::size_t signs() const { return crosses ? length / 2 : length; }
    };

    template <class T>
    const T* table() const;
    template <class T>
    void run_interleaved(const Rows<T>& rows, bool forward) const;
    template <class T>
    void run_steps(Rows<T> rows, std::size_t lanes, bool forward, Lookahead ahead) const;

    std::size_t dim_, block_;
    std::uint64_t seed_;
    std::vector<Step> steps_;
    std::size_t table_size_ = 0;
    // The signs of all steps, times the scale that makes each step orthogonal.
    mutable std::tuple<std::atomic<Buffer<float>*>, std::atomic<Buffer<double>*>> tables_;
};

}  // namespace assocmem
