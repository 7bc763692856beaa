// A read-only view of a caller's numbers in their own type and layout, so that no call has to
// convert a whole batch.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace assocmem {

enum class Scalar {
    float16,
    float32,
    float64,
    bfloat16,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    boolean
};

struct InputMatrix {
    const void* data = nullptr;
    Scalar scalar = Scalar::float32;
    std::size_t rows = 0, columns = 0;
    std::ptrdiff_t row_stride = 0, column_stride = 0;  // in bytes; neither need be aligned

    template <class T>
    static InputMatrix contiguous(const T* data, Scalar scalar, std::size_t rows,
                                  std::size_t columns) {
        return {data,     scalar, rows, columns, static_cast<std::ptrdiff_t>(columns * sizeof(T)),
                sizeof(T)};
    }

    bool holds_integers() const { return scalar >= Scalar::int8; }
    bool holds_unsigned() const { return scalar >= Scalar::uint8; }

    const std::byte* address(std::size_t row, std::size_t column) const {
        return static_cast<const std::byte*>(data) + static_cast<std::ptrdiff_t>(row) * row_stride +
               static_cast<std::ptrdiff_t>(column) * column_stride;
    }

    // Converts rows [begin, end) to consecutive rows of float, double or, from integers, uint64.
    template <class T>
    void read(std::size_t begin, std::size_t end, T* out) const;

    // Throws std::invalid_argument at the first entry that is NaN or of magnitude above `limit`,
    // leaving out those where `mask`, of the same shape, is zero.
    void require_within(double limit, std::string_view name,
                        const InputMatrix* mask = nullptr) const;
    void require_finite(std::string_view name) const;
};

// Calls use(bits) on the entries [begin, end) of one column of integers.
template <class Use>
void for_each_integer(const InputMatrix& column, std::size_t begin, std::size_t end,
                      const Use& use) {
    std::array<std::uint64_t, 256> run;
    for (; begin < end; begin += run.size()) {
        const std::size_t count = std::min(run.size(), end - begin);
        column.read(begin, begin + count, run.data());
        for (std::size_t i = 0; i < count; ++i) use(run[i]);
    }
}

}  // namespace assocmem
