#include "hashing/keys.hpp"

#include <cmath>

#include "runtime/buffer.hpp"

namespace assocmem {

void Keys::digests(std::size_t begin, std::size_t end, std::uint64_t* out) const {
    if (form != Form::vectors) {
        matrix.read(begin, end, out);
        if (form == Form::digests) return;
        const bool is_signed = !matrix.holds_unsigned();
        for (std::uint64_t& key : std::span(out, end - begin)) {
            key = digest(key, is_signed && key >> 63 != 0);
        }
        return;
    }
    Buffer<double> row(matrix.columns);
    for (std::size_t key = begin; key < end; ++key) {
        matrix.read(key, key + 1, row.data());
        bool finite = true;
        for (double& entry : row) {
            entry += 0.0;  // turns -0.0 into 0.0
            finite &= std::isfinite(entry);
        }
        if (!finite) require_finite();
        *out++ = digest(std::as_bytes(std::span(row)), KeyKind::row);
    }
}

}  // namespace assocmem
