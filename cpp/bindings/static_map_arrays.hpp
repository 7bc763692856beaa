// The parts of a static map as the arrays that Python passes on and saves.
#pragma once

#include "bindings/batches.hpp"
#include "tables/static_map.hpp"

namespace assocmem::bindings {

// `ranges` has a row of the three fields of a Range for each column of the values.
inline tables::ValueCoding read_coding(const py::dtype& dtype, const Array<std::uint64_t>& ranges,
                                       unsigned check_bits) {
    const std::optional<Scalar> scalar = scalar_of(dtype);
    if (!scalar) throw py::type_error("values must have at most 64 bits, in native byte order");
    const std::span<const std::uint64_t> fields = view(ranges);
    std::vector<tables::Range> columns;
    for (std::size_t at = 0; at + 3 <= fields.size(); at += 3) {
        columns.push_back({fields[at], fields[at + 1], fields[at + 2]});
    }
    return {*scalar, columns, check_bits};
}

// A shard is a row of its multiplier, its starts and its segment's bits.
inline Array<std::uint64_t> shard_rows(std::span<const tables::Shard> shards) {
    Array<std::uint64_t> rows({shards.size(), std::size_t{3}});
    std::uint64_t* out = rows.mutable_data();
    for (const tables::Shard& shard : shards) {
        *out++ = shard.multiplier;
        *out++ = shard.starts;
        *out++ = shard.segment_bits;
    }
    return rows;
}

inline std::vector<tables::Shard> read_shards(const Array<std::uint64_t>& rows) {
    const std::span<const std::uint64_t> fields = view(rows);
    std::vector<tables::Shard> shards;
    for (std::size_t at = 0; at + 3 <= fields.size(); at += 3) {
        if ((fields[at + 1] | fields[at + 2]) >> 32 != 0)
            throw py::value_error("a shard is too large");
        shards.push_back({0, fields[at], static_cast<std::uint32_t>(fields[at + 1]),
                          static_cast<std::uint32_t>(fields[at + 2])});
    }
    return shards;
}

}  // namespace assocmem::bindings
