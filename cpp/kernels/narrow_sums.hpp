// Dense products for values of up to four columns. A vector then spans several rows of weights,
// and the code's bits choose the sign of each lane. Only for kernels/.
#pragma once

#include "kernels/bit_rows.hpp"
#include "simd/masks.hpp"

namespace assocmem {
namespace {

// A band is 4 * lanes rows, which fill 4 * width vectors.
template <class T>
constexpr std::size_t band_rows = 4 * lanes<T>;

// The columns repeat along the lanes after this many vectors.
template <class T, std::size_t width>
constexpr std::size_t column_period = lanes<T> % width == 0 ? 1
                                      : width == 3          ? 3
                                                            : width / lanes<T>;

ASSOCMEM_INLINE const std::uint8_t* bytes_of(const BitRows& codes, std::size_t key) {
    return reinterpret_cast<const std::uint8_t*>(codes.data + key * codes.stride);
}

template <class T, std::size_t width>
void recall_narrow(const BitRows codes, const T* weights, T* values) {
    constexpr std::size_t period = column_period<T, width>, chains = width == 3 ? 6 : 4;
    for (std::size_t key = 0; key < codes.rows; ++key, values += width) {
        Vector<T> sums[chains] = {};
        for (std::size_t row = 0; row < 64 * codes.words; row += band_rows<T>) {
            unrolled<4 * width>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                sums[i % chains] -= negate_by_bits<T, i * lanes<T>, width>(
                    bytes_of(codes, key) + row / 8, load(weights + row * width + i * lanes<T>));
            });
        }
        unrolled<chains - period>(
            [&](auto i) ASSOCMEM_INLINE_LAMBDA { sums[i % period] += sums[period + i]; });
        T totals[width] = {};
        unrolled<period>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
            const auto part = fold<period == 1 ? (width + 1) / 2 * 2 : lanes<T>>(sums[i]);
            unrolled<sizeof part / sizeof(T)>([&](auto lane) ASSOCMEM_INLINE_LAMBDA {
                totals[(i * lanes<T> + lane) % width] += part[lane()];
            });
        });
        for (std::size_t column = 0; column < width; ++column) values[column] += totals[column];
    }
}

template <class T, std::size_t width>
void transposed_narrow(const BitRows codes, const T* steps, T* weights) {
    constexpr std::size_t period = column_period<T, width>, group = 64;
    Vector<T> patterns[group][period];  // each key's step along the lanes
    for (std::size_t first = 0; first < codes.rows; first += group) {
        const std::size_t count = smaller(group, codes.rows - first);
        for (std::size_t key = 0; key < count; ++key) {
            unrolled<period>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                patterns[key][i] = from_lanes<T>([&](std::size_t lane) ASSOCMEM_INLINE_LAMBDA {
                    return steps[(first + key) * width + (i * lanes<T> + lane) % width];
                });
            });
        }
        for (std::size_t row = 0; row < 64 * codes.words; row += band_rows<T>) {
            Vector<T> sums[4 * width] = {};
            for (std::size_t key = 0; key < count; ++key) {
                unrolled<4 * width>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                    sums[i] -= negate_by_bits<T, i * lanes<T>, width>(
                        bytes_of(codes, first + key) + row / 8, patterns[key][i % period]);
                });
            }
            unrolled<4 * width>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                T* place = weights + row * width + i * lanes<T>;
                store(place, load(place) + sums[i]);
            });
        }
    }
}

}  // namespace
}  // namespace assocmem
