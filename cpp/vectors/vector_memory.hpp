// Vectors under ids, in a few bits for each dimension, and the search for a query's nearest.
// docs/vectors.md gives the method.
#pragma once

#include "runtime/lock.hpp"
#include "vectors/coder.hpp"
#include "vectors/rows.hpp"

namespace assocmem::vectors {

// For each query, the `k` best ids and their scores, best first. A score is a cosine, a dot product
// or a distance.
struct Matches {
    std::size_t k;
    Labels ids;
    Buffer<float> scores;
    bool among_texts;  // whether the memory has any id that is a text
};

// All that a memory holds. Each centre has a count of rows, two vectors and four statistics.
template <template <class> class Array>
struct Contents {
    Buffer<std::int64_t> counts;
    Buffer<float> centres, residuals, statistics;
    std::size_t current = 0;
    Array<std::uint32_t> coarse;
    Array<std::uint8_t> fine;
    Labels ids;
};

// Any number of threads may use one memory. A call that throws changes nothing: bad input gives
// std::invalid_argument, and an unknown id gives NotFound.
class VectorMemory {
  public:
    explicit VectorMemory(const Options& options);
    VectorMemory(const Options& options, Contents<Storage> contents);

    const Options& options() const { return options_; }
    std::size_t size() const;
    std::size_t nbytes() const;
    Labels ids() const;
    bool contains(Label id) const;
    void contains(const Labels& ids, bool* out) const;
    Contents<Buffer> contents() const;

    // A known id is replaced. Of repeated ids the last one counts.
    void store(const Labels& ids, const InputMatrix& vectors);
    void remove(const Labels& ids);
    // Copies the other's rows as they are. It must have the same options.
    void merge(const VectorMemory& other);

    // `k` is cut to the number of candidates. Equal scores are in the order of their ids.
    Matches recall(const InputMatrix& queries, std::size_t k, const Labels* among = nullptr) const;
    // For each query, what `recall` would report for each of the ids.
    void score(const InputMatrix& queries, const Labels& ids, float* out) const;
    void reconstruct(const Labels& ids, float* out) const;

  private:
    // What storing some rows needs, apart from their ids.
    struct Workspace {
        Workspace(const Format& format, std::size_t rows);

        std::size_t grain, run,
            chunk;  // the rows of a task, of a choice of centres, and of both stages
        Batch batch;
        Buffer<float> rotated;
        Buffer<std::int16_t> rounded;  // one row for each task
    };

    Buffer<Location> locate(const Labels& ids, const char* name) const;
    Centre first_centre(const InputMatrix& vectors) const;
    void encode(const InputMatrix& vectors, Workspace& space);
    void drop_empty_segments();

    Options options_;
    Coder coder_;
    Centres centres_;
    Rows rows_;
    Workspace for_one_;  // spares a loop over single rows five allocations each
    mutable Lock lock_;
};

}  // namespace assocmem::vectors
