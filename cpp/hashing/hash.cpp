#include "hashing/hash.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

#include "inputs/row_reader.hpp"
#include "runtime/parallel.hpp"

namespace assocmem {

Hash::Hash(std::size_t dim, std::size_t size, std::size_t active, std::size_t nanoseconds)
    : dim_(dim), size_(size), active_(active), nanoseconds_(nanoseconds) {
    if (active < 1 || active > size) {
        throw std::invalid_argument("active must be from 1 to size (" + std::to_string(size) +
                                    "), got " + std::to_string(active));
    }
}

void Hash::require_shape(const Keys& keys) const {
    if (dim_ == 0 || keys.size() == 0) return;
    if (keys.form != Keys::Form::vectors || keys.matrix.columns != dim_) {
        throw std::invalid_argument("keys must have a last axis of length " + std::to_string(dim_) +
                                    ", got " + std::to_string(keys.matrix.columns));
    }
}

std::size_t Hash::grain(const Keys& keys) const {
    const std::size_t cost = nanoseconds(keys);
    return std::max(grain_for(cost), std::min(row_group(keys.matrix), grain_for(cost / 64)));
}

void DenseHash::pack(const Keys& keys, std::uint8_t* bytes) const {
    require_shape(keys);
    const std::size_t length = ceil_div(size(), 8);
    parallel_for(keys.size(), grain(keys), [&](std::size_t begin, std::size_t end) {
        Buffer<std::uint64_t> codes((end - begin) * words());
        encode(keys, begin, end, codes.data());
        for (std::size_t key = begin; key < end; ++key) {
            std::memcpy(bytes + key * length, &codes[(key - begin) * words()], length);
        }
    });
}

void SparseHash::list(const Keys& keys, std::int64_t* rows, std::int8_t* signs) const {
    require_shape(keys);
    parallel_for(keys.size(), grain(keys), [&](std::size_t begin, std::size_t end) {
        Buffer<Entry> entries((end - begin) * active());
        encode(keys, begin, end, entries.data());
        std::size_t place = begin * active();
        for (const Entry entry : entries) {
            rows[place] = static_cast<std::int64_t>(row_of(entry));
            signs[place++] = is_negative(entry) ? -1 : 1;
        }
    });
}

}  // namespace assocmem
