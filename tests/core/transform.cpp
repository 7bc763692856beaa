// The transform's kernels give the bits that the Python tests check against references.
#include <cstdint>
#include <span>
#include <vector>

#include "checks.hpp"
#include "hashing/xxh64.hpp"
#include "runtime/random.hpp"
#include "transform/strided.hpp"

namespace {

using namespace assocmem;

// Finite numbers of either sign. Those of 16 bits include subnormals, and their sums stay finite.
template <class T>
std::vector<T> sample(std::size_t count) {
    Random random(count);
    std::vector<T> values(count);
    for (T& value : values) {
        const std::uint64_t bits = random.next();
        value = sizeof(T) == 2 ? static_cast<T>(bits & 0xbfff)
                               : static_cast<T>(static_cast<double>(bits % 2001) / 7 - 143);
    }
    return values;
}

template <class T>
Lines rows_in_place(std::vector<T>& values, Scalar type, std::size_t length) {
    auto* data = reinterpret_cast<std::byte*>(values.data());
    const std::ptrdiff_t item = sizeof(T), row = times(length, item);
    return {data, data, type, type, {length, item, item}, {{values.size() / length, row, row}}};
}

template <class T>
std::uint64_t digest_of(Scalar type) {
    std::uint64_t digest = 0;
    const auto add = [&](std::size_t length, const auto& map) {
        std::vector<T> values = sample<T>(length * (length < 100 ? 19 : 3));
        map(rows_in_place(values, type, length));
        digest = xxh64(std::as_bytes(std::span(values)), digest);
    };
    for (std::size_t length = 1; length <= 8192; length *= 2) {
        add(length, [](const Lines& lines) { transform_lines(lines, {.scale = 0.3}); });
    }
    for (const std::size_t order : {12, 20, 24, 28, 36}) {
        const Factor factor(paley_signs(order), order);
        for (const std::size_t rest : {1, 16, 512}) {
            add(order * rest,
                [&](const Lines& lines) { transform_lines(lines, {.factor = &factor}); });
        }
    }
    for (std::size_t dim = 1; dim <= 33; ++dim) {
        const Rotation rotation(dim, 1);
        for (const bool forward : {true, false}) {
            add(dim, [&](const Lines& lines) { rotate_lines(lines, rotation, forward); });
        }
    }
    return digest;
}

const Check check{[] {
    require(digest_of<float>(Scalar::float32) == 0x3b3a2e48e628d20d, "float32 keeps its bits");
    require(digest_of<double>(Scalar::float64) == 0x06a4bd605161cb4c, "float64 keeps its bits");
    require(digest_of<std::uint16_t>(Scalar::float16) == 0x9aa481e18870395a,
            "float16 keeps its bits");
    require(digest_of<std::uint16_t>(Scalar::bfloat16) == 0xce5e9b904d916785,
            "bfloat16 keeps its bits");
}};

}  // namespace
