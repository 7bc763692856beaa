#include "hashing/quick_digest.hpp"

#include "hashing/compound_keys.hpp"
#include "kernels/table_kernels.hpp"
#include "runtime/target.hpp"

namespace assocmem {

void DigestRun::read_integers(const QuickDigest& digest, const InputMatrix& column,
                              std::size_t begin, std::size_t end) {
    count = end - begin;
    const bool wide = column.scalar == Scalar::int64 || column.scalar == Scalar::uint64;
    const void* integers = column.address(begin, 0);
    if (!wide || column.row_stride != sizeof(std::uint64_t)) {
        column.read(begin, end, low.data());
        integers = low.data();
    }
    kernels<TableKernels>().digest_integers(digest.integer_salts(), integers, count,
                                            !column.holds_unsigned(), low.data(), high.data());
}

void DigestRun::read_rows(const QuickDigest& digest, const InputMatrix& rows, std::size_t begin,
                          std::size_t end) {
    count = end - begin;
    RowKeys keys(rows, begin, end);
    for (std::size_t i = 0; i < count; ++i) {
        const KeyView key = keys.next();
        const Digest result = digest(key.content, key.kind);
        low[i] = result.low;
        high[i] = result.high;
    }
}

}  // namespace assocmem
