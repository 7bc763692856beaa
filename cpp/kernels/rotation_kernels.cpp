#include "kernels/rotation_kernels.hpp"

#include "kernels/hadamard.hpp"
#include "kernels/streaming.hpp"

namespace assocmem {
namespace {

// Calls body(source, destination) for each row.
template <class T, class Body>
ASSOCMEM_INLINE void for_rows(const Rows<T> rows, const Body& body) {
    for (std::size_t row = 0; row < rows.count; ++row) {
        body(rows.source + row * rows.stride, rows.destination + row * rows.stride);
    }
}

template <class T>
void multiply(const Rows<T>& rows, std::size_t length, const T* diagonal) {
    for_rows(rows, [=](const T* source, T* destination) {
        for_vectors(destination, length, [=](std::size_t at, auto access) {
            access.put(destination + at, access.get(source + at) * access.get(diagonal + at));
        });
    });
}

// What multiplies the vector at `at`. In interleaved rows, all its lanes have the same sign.
template <bool interleaved, class T, class Access>
ASSOCMEM_INLINE auto signs_at(const T* diagonal, std::size_t at, Access access) {
    if constexpr (interleaved) {
        return diagonal[at / lanes<T>];
    } else {
        return access.get(diagonal + at);
    }
}

// Reads and writes a row, and multiplies by the diagonal on the way in or, backward, on the way
// out.
template <class T, bool forward, class Access, bool interleaved = false>
struct SignedRow {
    const T* source;
    T* destination;
    const T* diagonal;

    ASSOCMEM_INLINE Vector<T> operator()(std::size_t at) const {
        const Vector<T> x = Access{}.get(source + at);
        return forward ? x * signs_at<interleaved>(diagonal, at, Access{}) : x;
    }
    ASSOCMEM_INLINE void operator()(std::size_t at, Vector<T> x) const {
        Access{}.put(destination + at,
                     forward ? x : x * signs_at<interleaved>(diagonal, at, Access{}));
    }
};

// Rows that fit the registers cannot afford to look at their length each time.
template <class T, bool forward, std::size_t length>
void transform_short(const Rows<T>& rows, const T* diagonal, Lookahead& ahead) {
    constexpr std::size_t width = smaller(length, lanes<T>);
    PacedPasses passes(ahead);
    for_rows(rows, [&](const T* source, T* destination) ASSOCMEM_INLINE_LAMBDA {
        const SignedRow<T, forward, NarrowVector<T, width>> row{source, destination, diagonal};
        passes.progress(2 * length * sizeof(T));
        butterflies<T, length / width>(0, lanes<T>, length - 1, row, row);
    });
}

template <class T, bool forward>
void transform(const Rows<T>& rows, std::size_t length, const T* diagonal, Lookahead& ahead) {
    if (length <= max_radix * lanes<T>) {
        return with_constant<1, max_radix * lanes<T>>(length, [&](auto constant) {
            transform_short<T, forward, constant>(rows, diagonal, ahead);
        });
    }
    alignas(vector_bytes) T spare[block_bytes / sizeof(T)];
    PacedPasses passes(ahead);
    for_rows(rows, [&](const T* source, T* destination) ASSOCMEM_INLINE_LAMBDA {
        const SignedRow<T, forward, WholeVector<T>> row{source, destination, diagonal};
        hadamard(workspace(source, destination, spare), length, row, row, passes);
    });
}

template <class T, bool forward>
void transform_interleaved(const Rows<T>& rows, std::size_t length, const T* diagonal,
                           Lookahead& ahead) {
    PacedPasses passes(ahead, 0);
    for_rows(rows, [&](const T* source, T* destination) ASSOCMEM_INLINE_LAMBDA {
        const SignedRow<T, forward, WholeVector<T>, true> row{source, destination, diagonal};
        hadamard(destination, length * lanes<T>, row, row, passes);
    });
}

template <class T, bool forward, bool interleaved = false>
void cross(const Rows<T>& rows, std::size_t length, const T* diagonal) {
    constexpr std::size_t element = interleaved ? lanes<T> : 1;
    const std::size_t half = length / 2 * element, far = length * element - half;
    const T size = diagonal[0] < 0 ? -diagonal[0] : diagonal[0];
    for_rows(rows, [=](const T* source, T* destination) ASSOCMEM_INLINE_LAMBDA {
        const auto cross_at = [=](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
            const auto a = access.get(source + at), b = access.get(source + far + at);
            const auto d = signs_at<interleaved>(diagonal, at, access);
            access.put(destination + at, forward ? a * size + b * d : (a + b) * size);
            access.put(destination + far + at, forward ? a * size - b * d : (a - b) * d);
        };
        if (half >= lanes<T> / 2) return for_vectors(destination, half, cross_at);
        for (std::size_t at = 0; at < half; ++at) cross_at(at, OneLane<T>{});
    });
}

template <class T>
constexpr StepKernels<T> steps{
    multiply<T>,
    {{transform<T, true>, cross<T, true>}, {transform<T, false>, cross<T, false>}},
    {{transform_interleaved<T, true>, cross<T, true, true>},
     {transform_interleaved<T, false>, cross<T, false, true>}}};

}  // namespace

const RotationKernels RotationKernels::ASSOCMEM_TARGET = {steps<float>, steps<double>};

}  // namespace assocmem
