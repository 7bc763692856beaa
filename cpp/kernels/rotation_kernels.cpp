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
template <class T, bool forward, std::size_t length, bool interleaved = false>
void transform_short(const Rows<T>& rows, const T* diagonal, Lookahead& ahead) {
    constexpr std::size_t width = smaller(length, lanes<T>);
    using Row = SignedRow<T, forward, NarrowVector<T, width>, interleaved>;
    PacedPasses<T> passes(ahead);
    for_rows(rows, [&](const T* source, T* destination) ASSOCMEM_INLINE_LAMBDA {
        const Row row{source, destination, diagonal};
        passes.progress(2 * length);
        butterflies<T, length / width>(0, lanes<T>, interleaved ? 0 : length - 1, row, row);
    });
}

template <class T, bool forward, bool interleaved = false>
void transform(const Rows<T>& rows, std::size_t items, const T* diagonal, Lookahead& ahead) {
    constexpr std::size_t item = interleaved ? lanes<T> : 1;
    const std::size_t length = items * item;
    // Interleaved rows with shorter windows have kernels of their own.
    if (length <= max_radix * lanes<T>) {
        return with_constant<interleaved ? max_radix * item : 1, max_radix * lanes<T>>(
            length, [&](auto constant) {
                transform_short<T, forward, constant, interleaved>(rows, diagonal, ahead);
            });
    }
    alignas(vector_bytes) T spare[max_row_bytes / sizeof(T)];
    PacedPasses<T> passes(ahead, interleaved ? 0 : PlainPasses::lane_strides);
    for_rows(rows, [&](const T* source, T* destination) ASSOCMEM_INLINE_LAMBDA {
        const SignedRow<T, forward, WholeVector<T>, interleaved> row{source, destination, diagonal};
        long_hadamard(workspace(source, destination, spare), length, row, row, passes);
    });
}

template <bool forward, class T, class Access, class Signs>
ASSOCMEM_INLINE void cross_pair(const T* source, T* destination, std::size_t far, T size, Signs d,
                                Access access) {
    const auto a = access.get(source), b = access.get(source + far);
    access.put(destination, forward ? a * size + b * d : (a + b) * size);
    access.put(destination + far, forward ? a * size - b * d : (a - b) * d);
}

template <class T, bool forward>
void cross(const Rows<T>& rows, std::size_t length, const T* diagonal) {
    const std::size_t half = length / 2, far = length - half;
    const T size = diagonal[0] < 0 ? -diagonal[0] : diagonal[0];
    for_rows(rows, [=](const T* source, T* destination) ASSOCMEM_INLINE_LAMBDA {
        const auto cross_at = [=](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
            cross_pair<forward>(source + at, destination + at, far, size, access.get(diagonal + at),
                                access);
        };
        if (half >= lanes<T> / 2) return for_vectors(destination, half, cross_at);
        for (std::size_t at = 0; at < half; ++at) cross_at(at, OneLane<T>{});
    });
}

template <class T, bool forward>
void cross_interleaved(const Rows<T>& rows, std::size_t length, const T* diagonal) {
    const std::size_t half = length / 2, far = (length - half) * lanes<T>;
    const T size = diagonal[0] < 0 ? -diagonal[0] : diagonal[0];
    for (std::size_t i = 0; i < half; ++i) {
        const Vector<T> d = broadcast(diagonal[i]);
        for_rows(rows, [=](const T* source, T* destination) ASSOCMEM_INLINE_LAMBDA {
            cross_pair<forward>(source + i * lanes<T>, destination + i * lanes<T>, far, size, d,
                                WholeVector<T>{});
        });
    }
}

template <class T>
constexpr StepKernels<T> steps{
    multiply<T>,
    {{transform<T, true>, cross<T, true>}, {transform<T, false>, cross<T, false>}},
    {{transform<T, true, true>, cross_interleaved<T, true>},
     {transform<T, false, true>, cross_interleaved<T, false>}}};

}  // namespace

const RotationKernels RotationKernels::ASSOCMEM_TARGET = {steps<float>, steps<double>};

}  // namespace assocmem
