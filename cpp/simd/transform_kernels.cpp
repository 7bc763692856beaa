#include "simd/transform_kernels.hpp"

#include "simd/hadamard.hpp"

namespace assocmem {
namespace {

template <class T>
struct Whole {
    ASSOCMEM_INLINE Vector<T> get(const T* source) const { return load(source); }
    ASSOCMEM_INLINE void put(T* destination, Vector<T> x) const { store(destination, x); }
};

template <class T>
struct Part {
    std::size_t count;
    ASSOCMEM_INLINE Vector<T> get(const T* source) const { return load_part(source, count); }
    ASSOCMEM_INLINE void put(T* destination, Vector<T> x) const {
        store_part(destination, count, x);
    }
};

// Calls body(at, access) for the vectors that cover [0, length).
template <class T, class Body>
ASSOCMEM_INLINE void for_vectors(std::size_t length, const Body& body) {
    std::size_t at = 0;
    for (; at + lanes<T> <= length; at += lanes<T>) body(at, Whole<T>{});
    if (at < length) body(at, Part<T>{length - at});
}

template <class T>
ASSOCMEM_INLINE Vector<T> scaled(Vector<T> x, T scale) {
    if constexpr (std::is_integral_v<T>) return x;
    return x * scale;
}

template <class T, std::size_t radix>
void across_parts(const Rows<T> rows, std::size_t width, T scale) {
    const std::size_t part = rows.stride / radix;
    for (std::size_t row = 0; row < rows.count; ++row) {
        const T* source = rows.source + row * rows.stride;
        T* destination = rows.destination + row * rows.stride;
        for_vectors<T>(width, [&](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
            Vector<T> x[radix];
            unrolled<radix>(
                [&](auto i) ASSOCMEM_INLINE_LAMBDA { x[i] = access.get(source + at + i * part); });
            vector_stages<T>(x);
            unrolled<radix>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
                access.put(destination + at + i * part, scaled(x[i], scale));
            });
        });
    }
}

template <class T>
void across(const Rows<T>& rows, std::size_t radix, std::size_t width, T scale) {
    if (radix == 2) return across_parts<T, 2>(rows, width, scale);
    if (radix == 4) return across_parts<T, 4>(rows, width, scale);
    if (radix == 8) return across_parts<T, 8>(rows, width, scale);
    across_parts<T, 16>(rows, width, scale);
}

template <class T>
void blocks(const Rows<T>& rows, std::size_t first, T scale) {
    const auto [source, destination, count, length] = rows;
    const std::size_t total = count * length;
    if (first == 1 && length >= lanes<T>) {
        alignas(vector_bytes) T work[block_bytes / sizeof(T)];
        for (std::size_t row = 0; row < total; row += length) {
            const T* in = source + row;
            T* out = destination + row;
            hadamard(
                work, length, [&](std::size_t at) ASSOCMEM_INLINE_LAMBDA { return load(in + at); },
                [&](std::size_t at, Vector<T> x)
                    ASSOCMEM_INLINE_LAMBDA { store(out + at, scaled(x, scale)); });
        }
        return;
    }
    const std::size_t strides = length - first;
    std::size_t stride = first < lanes<T> ? lanes<T> : first;
    const T lane_scale = stride < length ? 1 : scale;
    for_vectors<T>(total, [&](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
        const Vector<T> x = lane_stages<T>(access.get(rows.source + at), strides);
        access.put(rows.destination + at, scaled(x, lane_scale));
    });
    for (; stride < length; stride *= 8) {
        const std::size_t span = smaller(8 * stride, length);
        across<T>({destination, destination, total / span, span}, span / stride, stride,
                  span < length ? 1 : scale);
    }
}

template <class T>
void multiply(const Rows<T>& rows, std::size_t length, const T* diagonal) {
    for (std::size_t row = 0; row < rows.count; ++row) {
        const T* source = rows.source + row * rows.stride;
        T* destination = rows.destination + row * rows.stride;
        for_vectors<T>(length, [&](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
            access.put(destination + at, access.get(source + at) * access.get(diagonal + at));
        });
    }
}

template <class T, bool before>
void transform_with(const Rows<T>& rows, std::size_t length, const T* diagonal) {
    alignas(vector_bytes) T work[block_bytes / sizeof(T)];
    for (std::size_t row = 0; row < rows.count; ++row) {
        const T* source = rows.source + row * rows.stride;
        T* destination = rows.destination + row * rows.stride;
        if (length < lanes<T>) {
            const Vector<T> x = load_part(source, length), d = load_part(diagonal, length);
            const Vector<T> y = lane_stages<T>(before ? x * d : x, length - 1);
            store_part(destination, length, before ? y : y * d);
            continue;
        }
        hadamard(
            work, length,
            [&](std::size_t at) ASSOCMEM_INLINE_LAMBDA {
                return before ? load(source + at) * load(diagonal + at) : load(source + at);
            },
            [&](std::size_t at, Vector<T> x) ASSOCMEM_INLINE_LAMBDA {
                store(destination + at, before ? x : x * load(diagonal + at));
            });
    }
}

template <class T, bool forward>
void cross(const Rows<T>& rows, std::size_t length, const T* diagonal) {
    const std::size_t half = length / 2, far = length - half;
    const T size = diagonal[0] < 0 ? -diagonal[0] : diagonal[0];
    for (std::size_t row = 0; row < rows.count; ++row) {
        const T* source = rows.source + row * rows.stride;
        T* destination = rows.destination + row * rows.stride;
        for_vectors<T>(half, [&](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
            const Vector<T> a = access.get(source + at), b = access.get(source + far + at);
            const Vector<T> d = access.get(diagonal + at);
            access.put(destination + at, forward ? a * size + b * d : (a + b) * size);
            access.put(destination + far + at, forward ? a * size - b * d : (a - b) * d);
        });
    }
}

template <class T>
constexpr StageKernels<T> stage_kernels{blocks<T>, across<T>};

template <class T>
constexpr DiagonalKernels<T> diagonal_kernels{multiply<T>, transform_with<T, true>,
                                              transform_with<T, false>, cross<T, true>,
                                              cross<T, false>};

}  // namespace

const TransformKernels TransformKernels::ASSOCMEM_TARGET = {
    stage_kernels<float>,    stage_kernels<double>,    stage_kernels<std::uint64_t>,
    diagonal_kernels<float>, diagonal_kernels<double>,
};

}  // namespace assocmem
