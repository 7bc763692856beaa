#include "transform/strided.hpp"

#include <algorithm>
#include <cstdint>

#include "kernels/half_kernels.hpp"
#include "kernels/transpose_kernels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// A longer line is transformed by runs and then across them, which keeps the tiles small and the
// stages in their order.
constexpr std::size_t longest_tiled_line = std::size_t{1} << 14, run_length = std::size_t{1} << 11;

template <class T>
const T* source_of(const Lines& lines) {
    return reinterpret_cast<const T*>(lines.source);
}

template <class T>
T* destination_of(const Lines& lines) {
    return reinterpret_cast<T*>(lines.destination);
}

template <class T>
void transform_dense(const T* source, T* destination, const AxisShape& shape,
                     const TransformOptions& options) {
    const auto scale = static_cast<T>(options.scale);
    if (options.factor != nullptr) return fwht(source, destination, shape, *options.factor, scale);
    if (options.ordering == Ordering::natural) return fwht(source, destination, shape, scale);
    Buffer<T> natural(shape.outer * shape.length * shape.inner);
    fwht(source, natural.data(), shape, scale);
    reorder(natural.data(), destination, shape, options.ordering);
}

template <class T>
void transform_tiles(const Lines& lines, const TransformOptions& options) {
    map_tiles<T>(lines, [&](const T* source, T* destination, const AxisShape& shape) {
        transform_dense(source, destination, shape, options);
    });
}

template <class T>
void transform_as(const Lines& lines, const TransformOptions& options) {
    if (const auto shape = lines.dense_shape()) {
        return transform_dense(source_of<T>(lines), destination_of<T>(lines), *shape, options);
    }
    const std::size_t length = lines.axis.length;
    if (length <= longest_tiled_line || options.ordering != Ordering::natural) {
        return transform_tiles<T>(lines, options);
    }
    const std::size_t order = options.factor != nullptr ? options.factor->order() : 1;
    const std::size_t run = std::min(run_length, length / order);
    transform_as<T>(lines.runs(run), {});
    transform_as<T>(lines.across_runs(run), options);
}

// Nothing but the result may be rounded to half precision, so long lines stay whole.
template <class Half>
void transform_half(const Lines& lines, const TransformOptions& options) {
    const auto shape = lines.dense_shape();
    if (!shape || shape->inner > 1 || shape->length < min_half_row ||
        shape->length > max_half_row || options.factor != nullptr ||
        options.ordering != Ordering::natural) {
        return transform_tiles<float>(lines, options);
    }
    fwht_half(source_of<Half>(lines), destination_of<Half>(lines), shape->outer, shape->length,
              static_cast<float>(options.scale));
}

template <class T>
void rotate_tiles(const Lines& blocks, const Rotation& rotation, bool forward) {
    const Transposer<T>& transposer = kernels<TransposeKernels>();
    map_tiles<T>(blocks, [&](const T* source, T* destination, const AxisShape& shape) {
        const auto [outer, length, inner] = shape;
        if (inner == 1) return rotation.map_blocks(source, destination, outer, forward);
        Buffer<T> rows(outer * length * inner);
        for (std::size_t at = 0; at < rows.size(); at += length * inner) {
            transposer.transpose(source + at, inner, length, inner, &rows[at], length);
        }
        rotation.map_blocks(rows.data(), rows.data(), outer * inner, forward);
        for (std::size_t at = 0; at < rows.size(); at += length * inner) {
            transposer.transpose(&rows[at], length, inner, length, destination + at, inner);
        }
    });
}

template <class T>
void rotate_as(const Lines& blocks, const Rotation& rotation, bool forward) {
    const auto shape = blocks.dense_shape();
    if (!shape || shape->inner > 1) return rotate_tiles<T>(blocks, rotation, forward);
    rotation.map_blocks(source_of<T>(blocks), destination_of<T>(blocks), shape->outer, forward);
}

}  // namespace

void transform_lines(const Lines& lines, const TransformOptions& options) {
    if (lines.empty()) return;
    switch (lines.destination_type) {
        case Scalar::float16:
            return transform_half<Float16>(lines, options);
        case Scalar::bfloat16:
            return transform_half<BFloat16>(lines, options);
        case Scalar::float32:
            return transform_as<float>(lines, options);
        case Scalar::float64:
            return transform_as<double>(lines, options);
        default:
            return transform_as<std::uint64_t>(lines, options);
    }
}

void rotate_lines(const Lines& lines, const Rotation& rotation, bool forward) {
    if (lines.empty()) return;
    const Lines blocks = lines.runs(rotation.block());
    switch (lines.destination_type) {
        case Scalar::float64:
            return rotate_as<double>(blocks, rotation, forward);
        case Scalar::float32:
            return rotate_as<float>(blocks, rotation, forward);
        default:
            return rotate_tiles<float>(blocks, rotation, forward);
    }
}

}  // namespace assocmem
