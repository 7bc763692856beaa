#include "bindings/digest_runs.hpp"

namespace assocmem::bindings {

KeyBatch for_quick_hash(ExactKeys&& keys, const QuickDigest& digest) {
    if (keys.integers() != nullptr || keys.rows() != nullptr) return std::move(keys).for_hash();
    Buffer<std::uint64_t> digests(keys.size());
    for_each_part(keys, [&](std::size_t begin, std::size_t end) {
        std::uint64_t* out = digests.data() + begin;
        keys.for_each(begin, end,
                      [&out, digest](auto content, auto kind)
                          __attribute__((always_inline)) { *out++ = digest(content, kind).low; });
    });
    return {own_words(std::move(digests), Scalar::uint64, 1), Keys::Form::digests, keys.shape()};
}

}  // namespace assocmem::bindings
