// The bits of the two 16-bit floating-point types, which kernels compute with as float.
#pragma once

#include <cstdint>

namespace assocmem {

enum class Float16 : std::uint16_t {};
enum class BFloat16 : std::uint16_t {};

}  // namespace assocmem
