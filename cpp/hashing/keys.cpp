#include "hashing/keys.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/buffer.hpp"
#include "transform/row_reader.hpp"

namespace assocmem {
namespace {

// Whether `number` is exactly the integer whose 64 bits are given.
bool same_number(double number, std::uint64_t bits) {
    const std::uint64_t magnitude = number < 0 ? -bits : bits;
    return number < 0x1p64 && static_cast<std::uint64_t>(std::abs(number)) == magnitude;
}

}  // namespace

void Keys::digests(std::size_t begin, std::size_t end, std::uint64_t* out) const {
    if (form != Form::vectors) {
        matrix.read(begin, end, out);
        // Callers take a short run at a time, which hardware prefetching does not follow.
        for (std::size_t key = end; key < std::min(size(), 2 * end - begin); key += 8) {
            __builtin_prefetch(matrix.address(key, 0));
        }
        if (form == Form::digests) return;
        const bool is_signed = !matrix.holds_unsigned();
        for (std::uint64_t& key : std::span(out, end - begin)) {
            key = digest(key, is_signed && key >> 63 != 0);
        }
        return;
    }
    // Integers that float64 would round, such as pairs of 64-bit ids, must still differ.
    const bool wide = matrix.scalar == Scalar::int64 || matrix.scalar == Scalar::uint64;
    Buffer<double> row(matrix.columns);
    Buffer<std::uint64_t> integers(wide ? matrix.columns : 0);
    RowReader<double> reader(matrix, begin, end);
    for (std::size_t key = begin; key < end; ++key) {
        reader.read_next(row.data());
        bool finite = true;
        for (double& entry : row) {
            entry += 0.0;  // turns -0.0 into 0.0
            finite &= std::isfinite(entry);
        }
        if (!finite) require_finite();
        *out = digest(std::as_bytes(std::span(row)), KeyKind::row);
        if (wide && std::ranges::any_of(row, [](double x) { return std::abs(x) >= 0x1p53; })) {
            matrix.read(key, key + 1, integers.data());
            const bool rounded = !std::ranges::equal(row, integers, same_number);
            if (rounded) *out = xxh64(std::as_bytes(std::span(integers)), *out);
        }
        ++out;
    }
}

}  // namespace assocmem
