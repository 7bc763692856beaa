// The codes of a VectorMemory, as its kernels see them. They are part of the saved-file format.
//
// Each coordinate has a sign bit, which is set if it is not negative, and `bits - 1` bits that
// name one of the levels of its magnitude.
#pragma once

#include <cstddef>
#include <cstdint>

namespace assocmem::vectors {

// Dimensions are padded to whole groups. A group's magnitudes are `bits - 1` words of 64 bits,
// one for each bit plane, the lowest first.
inline constexpr std::size_t group_dims = 64;

// Signs come in words of 32 bits. A page holds the first word of each of its rows, then the second,
// and so on, and then in the same way two floats: each row's scale and its offset.
inline constexpr std::size_t word_dims = 32, page_rows = 64;

// The levels of 1, 2 and 4 bits: those of the Lloyd-Max quantiser of a normal distribution, scaled
// so that the largest is `top_level`. At 8 bits a magnitude is its own level.
inline constexpr int top_level = 127;
struct Levels {
    float per_deviation;
    std::uint8_t values[16];
};
template <std::size_t bits>
constexpr Levels levels = bits == 4   ? Levels{46.48F, {6, 18, 31, 44, 58, 75, 96, top_level}}
                          : bits == 2 ? Levels{84.08F, {38, top_level}}
                                      : Levels{0, {top_level}};

}  // namespace assocmem::vectors
