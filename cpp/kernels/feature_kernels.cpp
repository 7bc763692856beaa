#include "kernels/feature_kernels.hpp"

#include "kernels/hadamard.hpp"

namespace assocmem {
namespace {

template <class T>
void rotate(T* blocks, std::size_t count, std::size_t length, const T* flips) {
    for (T* block = blocks; block < blocks + count * length; block += length) {
        hadamard(
            block, length,
            [=](std::size_t at)
                ASSOCMEM_INLINE_LAMBDA { return load(block + at) * load(flips + at); },
            [=](std::size_t at, Vector<T> x) ASSOCMEM_INLINE_LAMBDA { store(block + at, x); });
    }
}

// The coefficient of x^power in the series of cos(pi x) + sin(pi x).
constexpr double taylor(std::size_t power) {
    double term = power % 4 < 2 ? 1 : -1;
    for (std::size_t i = 1; i <= power; ++i) term *= 3.141592653589793 / static_cast<double>(i);
    return term;
}

// The even or the odd terms, as a polynomial in x^2, to the precision of T for |x| <= 1/2.
template <class T, std::size_t parity>
ASSOCMEM_INLINE Vector<T> series(Vector<T> square) {
    constexpr std::size_t terms = (sizeof(T) == 4 ? 7 : 11) - parity;
    Vector<T> sum = {};
    unrolled<terms>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
        constexpr auto coefficient = static_cast<T>(taylor(2 * (terms - 1 - i) + parity));
        sum = i == 0 ? broadcast(coefficient) : multiply_add(sum, square, broadcast(coefficient));
    });
    return sum;
}

// The distance from the nearest whole number, or 0 where T is too coarse to tell.
template <class T>
ASSOCMEM_INLINE Vector<T> fraction(Vector<T> turns) {
    constexpr T rounder = sizeof(T) == 4 ? 0x1.8p23 : 0x1.8p52;
    const Vector<T> rest = turns - ((turns + rounder) - rounder);
    return rest * rest <= T{0.25} ? rest : Vector<T>{};
}

template <class T>
void sincos(const T* block, const T* frequencies, const T* phases, std::size_t count, T amplitude,
            T* cosines, T* sines) {
    for (std::size_t at = 0; at < count; at += lanes<T>) {
        const Vector<T> x =
            fraction<T>(multiply_add(load(block + at), load(frequencies + at), load(phases + at)));
        // Half the angle is within the reach of short series.
        const Vector<T> sine = x * series<T, 1>(x * x), cosine = series<T, 0>(x * x);
        const Vector<T> scaled = sine * (2 * amplitude);
        const auto put = [&](T* out, Vector<T> wave) ASSOCMEM_INLINE_LAMBDA {
            count - at >= lanes<T> ? store(out + at, wave) : store_part(out + at, count - at, wave);
        };
        put(cosines, multiply_add(-scaled, sine, broadcast(amplitude)));
        if (sines != nullptr) put(sines, scaled * cosine);
    }
}

template <class T>
constexpr FeatureSteps<T> steps = {rotate<T>, sincos<T>};

}  // namespace

const FeatureKernels FeatureKernels::ASSOCMEM_TARGET = {steps<float>, steps<double>};

}  // namespace assocmem
