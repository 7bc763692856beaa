// From a caller's vectors to rotated ones and their codes, and back.
#pragma once

#include "runtime/input_matrix.hpp"
#include "transform/rotation.hpp"
#include "vectors/centres.hpp"

namespace assocmem::vectors {

// Any number of threads may use one coder at once.
class Coder {
  public:
    // Throws std::invalid_argument unless the options are valid.
    explicit Coder(const Options& options);

    const Format& format() const { return format_; }

    // Throws std::invalid_argument unless the rows have the memory's dimension.
    void require_width(const InputMatrix& vectors, const char* name) const;

    // Checks, pads and rotates rows [begin, end). For the cosine it also scales them to length 1.
    void read(const InputMatrix& vectors, std::size_t begin, std::size_t end, const char* name,
              float* out) const;

    // `work` has room for one rotated vector. The row stands on its own.
    void encode(const float* rotated, const Centre& centre, std::int16_t* work,
                MutableRow row) const;
    // The row lies in a page.
    void decode(Row row, const Centre& centre, float* rotated) const;

    // Undoes the rotation and padding of `count` rows, and overwrites them.
    void write(float* rotated, std::size_t count, float* out) const;

  private:
    void read_extreme(const InputMatrix& vectors, std::size_t row, const char* name,
                      float* out) const;

    std::size_t given_dim_;
    Format format_;
    Rotation rotation_;
};

}  // namespace assocmem::vectors
