#include "hashing/keys.hpp"

#include <algorithm>

#include "hashing/compound_keys.hpp"

namespace assocmem {

void Keys::digests(std::size_t begin, std::size_t end, std::uint64_t* out) const {
    if (form == Form::vectors) {
        RowKeys rows(matrix, begin, end);
        for (std::uint64_t& result : std::span(out, end - begin)) {
            const KeyView key = rows.next();
            result = digest(key.content, key.kind);
        }
        return;
    }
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
}

}  // namespace assocmem
