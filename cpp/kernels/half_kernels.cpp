#include "kernels/half_kernels.hpp"

#include "kernels/transform_rows.hpp"
#include "simd/half.hpp"

namespace assocmem {
namespace {

template <class Half>
struct HalfVector {
    ASSOCMEM_INLINE Vector<float> get(const Half* source) const { return load_widened(source); }
    ASSOCMEM_INLINE void put(Half* destination, Vector<float> x) const {
        store_narrowed(destination, x);
    }
};

// Calls convert_vector(from, to) over `count` elements. The last few go by way of whole vectors.
template <class From, class To, class Convert>
ASSOCMEM_INLINE void convert(const From* source, std::size_t count, To* destination,
                             const Convert& convert_vector) {
    const std::size_t rest = count % lanes<float>, whole = count - rest;
    for (std::size_t at = 0; at < whole; at += lanes<float>) {
        convert_vector(source + at, destination + at);
    }
    if (rest == 0) return;
    From from[lanes<float>] = {};
    To to[lanes<float>];
    __builtin_memcpy(from, source + whole, rest * sizeof(From));
    convert_vector(from, to);
    __builtin_memcpy(destination + whole, to, rest * sizeof(To));
}

template <class Half>
void widen(const Half* source, std::size_t count, float* destination) {
    convert(source, count, destination,
            [](const Half* from, float* to) { store(to, load_widened(from)); });
}

template <class Half>
void narrow(const float* source, std::size_t count, Half* destination) {
    convert(source, count, destination,
            [](const float* from, Half* to) { store_narrowed(to, load(from)); });
}

template <class Half>
void transform(const Rows<Half>& rows, float scale, Lookahead& ahead) {
    transform_rows<float, HalfVector<Half>>(rows, 1, scale, ahead);
}

template <class Half>
constexpr HalfSteps<Half> steps{widen<Half>, narrow<Half>, transform<Half>};

}  // namespace

const HalfKernels HalfKernels::ASSOCMEM_TARGET = {steps<Float16>, steps<BFloat16>};

}  // namespace assocmem
