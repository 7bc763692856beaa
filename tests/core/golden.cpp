#include <array>
#include <fstream>
#include <vector>

#include "checks.hpp"
#include "hashing/exact_hashes.hpp"
#include "hashing/tile_hash.hpp"
#include "hashing/vector_hashes.hpp"
#include "transform/rotation.hpp"

using namespace assocmem;

namespace {

template <class T>
void write(const std::string& path, const std::vector<T>& values) {
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(values.data()),
               static_cast<std::streamsize>(values.size() * sizeof(T)));
    require(file.good(), path + " was written");
}

std::vector<std::int8_t> encode(const DenseHash& hash, const Keys& keys) {
    std::vector<std::uint8_t> bits(keys.size() * hash.size() / 8);
    hash.pack(keys, bits.data());
    std::vector<std::int8_t> codes(bits.size() * 8);
    for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = (bits[i / 8] >> i % 8 & 1) ? 1 : -1;
    return codes;
}

std::vector<std::int8_t> encode(const SparseHash& hash, const Keys& keys) {
    std::vector<std::int64_t> rows(keys.size() * hash.active());
    std::vector<std::int8_t> signs(rows.size()), codes(keys.size() * hash.size());
    hash.list(keys, rows.data(), signs.data());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        codes[i / hash.active() * hash.size() + rows[i]] = signs[i];
    }
    return codes;
}

template <class T>
std::vector<T> rotate_both_ways(std::size_t dim) {
    std::vector<T> x(dim), both(2 * dim);
    for (std::size_t i = 0; i < dim; ++i) x[i] = static_cast<T>(i % 17) - 8;
    const Rotation rotation(dim, UINT64_MAX);
    rotation.apply(x.data(), both.data(), 1);
    rotation.invert(x.data(), both.data() + dim, 1);
    return both;
}

}  // namespace

void write_golden(const std::string& prefix) {
    std::array<double, 60> entries{};
    for (int i = 0; i < 60; ++i) entries[i] = (i * 37 % 23 - 11) / 3.0;
    const Keys keys{InputMatrix::contiguous(entries.data(), Scalar::float64, 20, 3)};
    const std::array<double, 3> widths{0.5, 1, 3}, periods{0, 2.2, 0};
    write(prefix + "-dense.codes", encode(DenseExactHash(1000, 1), keys));
    write(prefix + "-sparse.codes", encode(SparseExactHash(1000, 8, 1), keys));
    write(prefix + "-sign.codes", encode(SignHash(3, 1000, 0.5, 1), keys));
    write(prefix + "-top.codes", encode(TopHash(3, 1000, 10, 0, 1), keys));
    write(prefix + "-bucket.codes", encode(BucketHash(3, 10, 6, 0, 1), keys));
    write(prefix + "-tile.codes", encode(TileHash(widths, periods, 1000, 16, 1), keys));
    for (const std::size_t dim : {5, 128, 1000, 13696}) {
        const std::string name = prefix + "-" + std::to_string(dim);
        write(name + "-float.rotation", rotate_both_ways<float>(dim));
        write(name + "-double.rotation", rotate_both_ways<double>(dim));
    }
}
