#include "simd/transform_kernels.hpp"

#include "simd/hadamard.hpp"
#include "simd/streaming.hpp"

namespace assocmem {
namespace {

template <class T, class Access = WholeVector<T>>
struct Reader {
    const T* source;
    Access access = {};

    ASSOCMEM_INLINE Vector<T> operator()(std::size_t at) const { return access.get(source + at); }
};

template <class T, class Access = WholeVector<T>>
struct Writer {
    T* destination;
    T scale;
    Access access = {};

    ASSOCMEM_INLINE void operator()(std::size_t at, Vector<T> x) const {
        if constexpr (!std::is_integral_v<T>) {
            if (__builtin_bit_cast(BitsOf<T>, scale) != __builtin_bit_cast(BitsOf<T>, T{1}))
                x *= scale;
        }
        access.put(destination + at, x);
    }
};

template <class T>
void across(const Rows<T>& rows, std::size_t parts, std::size_t width, T scale, Lookahead& ahead) {
    const T* source = rows.source;
    T* destination = rows.destination;
    const std::size_t count = rows.count, stride = rows.stride;
    PacedPasses passes(ahead);
    with_constant<2, far_radix>(parts, [&](auto radix) ASSOCMEM_INLINE_LAMBDA {
        for (std::size_t row = 0; row < count * stride; row += stride) {
            for_vectors(destination + row, width,
                        [&]<class Access>(std::size_t at, Access access) ASSOCMEM_INLINE_LAMBDA {
                            passes.progress(radix * vector_bytes);
                            butterflies<T, radix>(row + at, stride / radix, 0,
                                                  Reader<T, Access>{source, access},
                                                  Writer<T, Access>{destination, scale, access});
                        });
        }
    });
}

// Rows whose first stage pairs whole vectors, or elements that shuffles cannot reach. The passes go
// by way of a spare block, because a masked load waits for any recent store near it.
template <class T>
void wide_items(const Rows<T>& rows, std::size_t inner, T scale, Lookahead& ahead) {
    alignas(vector_bytes) T spare[block_bytes / sizeof(T)];
    const std::size_t total = rows.count * rows.stride;
    const std::size_t batch = block_bytes / sizeof(T) / rows.stride * rows.stride;
    for (std::size_t at = 0; at < total; at += batch) {
        for (std::size_t stride = inner; stride < rows.stride; stride *= far_radix) {
            const std::size_t span = smaller(far_radix * stride, rows.stride);
            const bool first = stride == inner, last = span == rows.stride;
            const Rows<T> groups{first ? rows.source + at : spare,
                                 last ? rows.destination + at : spare,
                                 smaller(batch, total - at) / span, span};
            Lookahead off{};
            across<T>(groups, span / stride, stride, last ? scale : 1, first || last ? ahead : off);
        }
    }
}

// Rows shorter than a pass's group of vectors, several at a time. Returns the elements done.
template <class T>
std::size_t short_rows(const Rows<T> rows, std::size_t inner, T scale, Lookahead& ahead) {
    constexpr std::size_t group = max_radix * lanes<T>;
    const std::size_t total = rows.count * rows.stride / group * group;
    PacedPasses passes(ahead, rows.stride - inner);
    with_constant<1, max_radix / 2>(rows.stride / lanes<T>, [&](auto radix) ASSOCMEM_INLINE_LAMBDA {
        for (std::size_t at = 0; at < total; at += group) {
            passes.progress(2 * group * sizeof(T));
            butterflies<T, radix, max_radix>(0, lanes<T>, passes.lane_strides,
                                             Reader<T>{rows.source + at},
                                             Writer<T>{rows.destination + at, scale});
        }
    });
    return total;
}

template <class T>
void blocks(const Rows<T>& rows, std::size_t inner, T scale, Lookahead& ahead) {
    if (lanes<T> % inner != 0) return wide_items(rows, inner, scale, ahead);
    const auto [source, destination, count, length] = rows;
    const std::size_t total = count * length, group = max_radix * lanes<T>;
    std::size_t at = length < group && total >= group ? short_rows(rows, inner, scale, ahead) : 0;
    PacedPasses passes(ahead, length - inner);
    if (length < lanes<T>) {
        for (; at < total; at += lanes<T>) {
            const PartVector<T> part{smaller(lanes<T>, total - at)};
            butterflies<T, 1>(at, 0, passes.lane_strides, Reader<T, PartVector<T>>{source, part},
                              Writer<T, PartVector<T>>{destination, scale, part});
        }
    }
    alignas(vector_bytes) T spare[block_bytes / sizeof(T)];
    for (; at < total; at += length) {
        hadamard(workspace(source + at, destination + at, spare), length, Reader<T>{source + at},
                 Writer<T>{destination + at, scale}, passes);
    }
}

template <class T>
void multiply(const Rows<T>& rows, std::size_t length, const T* diagonal, Lookahead& /*ahead*/) {
    for (std::size_t row = 0; row < rows.count; ++row) {
        const T* source = rows.source + row * rows.stride;
        T* destination = rows.destination + row * rows.stride;
        for_vectors(destination, length, [&](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
            access.put(destination + at, access.get(source + at) * access.get(diagonal + at));
        });
    }
}

template <class T, bool before>
void transform_with(const Rows<T>& rows, std::size_t length, const T* diagonal, Lookahead& ahead) {
    const auto for_rows = [rows, diagonal](auto access,
                                           const auto& transform) ASSOCMEM_INLINE_LAMBDA {
        for (std::size_t row = 0; row < rows.count; ++row) {
            const T* source = rows.source + row * rows.stride;
            T* destination = rows.destination + row * rows.stride;
            const auto read = [=](std::size_t at) ASSOCMEM_INLINE_LAMBDA {
                const Vector<T> x = access.get(source + at);
                return before ? x * access.get(diagonal + at) : x;
            };
            const auto write = [=](std::size_t at, Vector<T> x) ASSOCMEM_INLINE_LAMBDA {
                access.put(destination + at, before ? x : x * access.get(diagonal + at));
            };
            transform(source, destination, read, write);
        }
    };
    PacedPasses passes(ahead);
    if (length <= max_radix * lanes<T>) {
        // Short rows cannot afford to look at their length each time.
        return with_constant<1, max_radix * lanes<T>>(
            length, [&](auto count) ASSOCMEM_INLINE_LAMBDA {
                constexpr std::size_t width = smaller(count, lanes<T>);
                for_rows(NarrowVector<T, width>{}, [&](const T*, T*, const auto& read,
                                                       const auto& write) ASSOCMEM_INLINE_LAMBDA {
                    passes.progress(2 * count * sizeof(T));
                    butterflies<T, count / width>(0, lanes<T>, count - 1, read, write);
                });
            });
    }
    alignas(vector_bytes) T spare[block_bytes / sizeof(T)];
    for_rows(WholeVector<T>{}, [&](const T* source, T* destination, const auto& read,
                                   const auto& write) ASSOCMEM_INLINE_LAMBDA {
        hadamard(workspace(source, destination, spare), length, read, write, passes);
    });
}

template <class T, bool forward>
void cross(const Rows<T>& rows, std::size_t length, const T* diagonal, Lookahead& /*ahead*/) {
    const std::size_t half = length / 2, far = length - half;
    const T size = diagonal[0] < 0 ? -diagonal[0] : diagonal[0];
    for (std::size_t row = 0; row < rows.count; ++row) {
        const T* source = rows.source + row * rows.stride;
        T* destination = rows.destination + row * rows.stride;
        const auto cross_at = [=](std::size_t at, auto access) ASSOCMEM_INLINE_LAMBDA {
            const auto a = access.get(source + at), b = access.get(source + far + at);
            const auto d = access.get(diagonal + at);
            access.put(destination + at, forward ? a * size + b * d : (a + b) * size);
            access.put(destination + far + at, forward ? a * size - b * d : (a - b) * d);
        };
        if (half < lanes<T> / 2) {
            for (std::size_t at = 0; at < half; ++at) cross_at(at, OneLane<T>{});
        } else {
            for_vectors(destination, half, cross_at);
        }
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
