#include "transform/factor.hpp"

#include <algorithm>
#include <stdexcept>
#include <type_traits>

#include "kernels/paley.hpp"
#include "kernels/transpose_kernels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// Rows up to this size go through Sylvester's stages and the factor while they are in the cache.
constexpr std::size_t cached_row_bytes = std::size_t{128} << 10;
constexpr std::size_t batch_bytes = std::size_t{8} << 10;

// The product with a factor on one thread.
template <class T>
class Multiplier {
  public:
    Multiplier(const Factor& factor, T scale)
        : matrix_(factor.matrix()),
          scale_(scale),
          sums_(factor.order() * panel_bytes / sizeof(T)) {}

    void operator()(const Rows<T>& rows, std::size_t width, Lookahead ahead = {}) {
        const FactorSteps<T>& kernel = kernels<FactorKernels>();
        kernel.multiply(rows, matrix_, width, scale_, sums_.data(), ahead);
    }

  private:
    SignMatrix matrix_;
    T scale_;
    Buffer<T> sums_;
};

// Integers move as the floats of their size.
template <class T>
using Moved = std::conditional_t<sizeof(T) == sizeof(float), float, double>;

template <class T>
void transpose(const T* source, std::size_t rows, std::size_t columns, T* destination) {
    const Transposer<Moved<T>>& kernel = kernels<TransposeKernels>();
    kernel.transpose(reinterpret_cast<const Moved<T>*>(source), columns, rows, columns,
                     reinterpret_cast<Moved<T>*>(destination), rows);
}

// How many pieces of `elements` are worth a thread.
std::size_t grain_of(std::size_t elements, const Factor& factor) {
    return grain_for(elements * (factor.order() + 32) / 512);
}

template <class T>
void transform_cached(const T* source, T* destination, const AxisShape& shape, const Factor& factor,
                      T scale) {
    const std::size_t order = factor.order(), stride = shape.length * shape.inner;
    const std::size_t part = stride / order;
    const std::size_t lanes =
        static_cast<const Transposer<Moved<T>>&>(kernels<TransposeKernels>()).side;
    // Parts that do not fill a vector are widened by transposing a batch of rows.
    const bool narrow = part < lanes;
    const std::size_t unit = std::max(narrow ? lanes : 1, ceil_div(panel_bytes / sizeof(T), part));
    const std::size_t batch =
        std::min(shape.outer, round_up(ceil_div(batch_bytes, stride * sizeof(T)), unit));
    const std::size_t grain = batch * grain_of(batch * stride, factor);
    parallel_for(shape.outer, grain, [&](std::size_t begin, std::size_t end) {
        Multiplier<T> multiply(factor, scale);
        Buffer<T> work(batch * stride), turned(narrow ? work.size() : 0);
        for (std::size_t row = begin; row < end; row += batch) {
            const std::size_t count = std::min(batch, end - row), at = row * stride;
            const Rows<T> rows{source + at, destination + at, count, stride};
            const Lookahead ahead = look_ahead(rows, count * stride * sizeof(T), 2);
            fwht(rows.source, work.data(), {count * order, shape.length / order, shape.inner});
            if (narrow) {
                transpose(work.data(), count, stride, turned.data());
                multiply({turned.data(), turned.data(), 1, count * stride}, count * part, ahead);
                transpose(turned.data(), stride, count, rows.destination);
            } else {
                multiply({work.data(), rows.destination, count, stride}, part, ahead);
            }
        }
    });
}

template <class T>
void transform_long(const T* source, T* destination, const AxisShape& shape, const Factor& factor,
                    T scale) {
    const std::size_t order = factor.order(), stride = shape.length * shape.inner;
    const std::size_t part = stride / order, panel = panel_bytes / sizeof(T);
    const std::size_t width = panel * grain_of(panel * order, factor);
    const std::size_t strips = ceil_div(part, width);
    fwht(source, destination, {shape.outer * order, shape.length / order, shape.inner});
    parallel_for(shape.outer * strips, 1, [&](std::size_t strip, std::size_t /*end*/) {
        const std::size_t column = strip % strips * width;
        T* start = destination + strip / strips * stride + column;
        Multiplier<T>(factor, scale)({start, start, 1, stride}, std::min(width, part - column));
    });
}

}  // namespace

std::vector<std::int8_t> paley_signs(std::size_t order) {
    if (PaleyMatrix::field_for(order) == 0) return {};
    const PaleyMatrix matrix(order);
    std::vector<std::int8_t> signs(order * order);
    for (std::size_t i = 0; i < signs.size(); ++i) {
        signs[i] = static_cast<std::int8_t>(matrix(i / order, i % order));
    }
    return signs;
}

Factor::Factor(std::span<const std::int8_t> signs, std::size_t order) : order_(order) {
    if (order == 0 || (order > 2 && order % 4 != 0) || signs.size() != order * order) {
        throw std::invalid_argument("factor must be square, of order 1, 2 or a multiple of 4");
    }
    for (std::size_t first = 0; first < order; first += 4 * groups_per_pass) {
        const std::size_t end = std::min(order, first + 4 * groups_per_pass);
        for (std::size_t output = 0; output < order; ++output) {
            const auto minus = [&](std::size_t input) {
                return input < order && signs[output * order + input] < 0 ? 1U : 0U;
            };
            for (std::size_t i = first; i < end; i += 4) terms_.push_back(term_for(i, minus));
        }
    }
    if (std::ranges::count(compiled_orders, order) == 0) return;
    const std::vector<std::int8_t> paley = paley_signs(order);
    bool transposed = true;
    for (std::size_t i = 0; i < signs.size(); ++i) {
        transposed &= signs[i] == paley[i % order * order + i / order];
    }
    if (transposed) compiled_ = Compiled::paley_transposed;
    if (std::ranges::equal(signs, paley)) compiled_ = Compiled::paley;
}

template <class T>
void fwht(const T* source, T* destination, const AxisShape& shape, const Factor& factor, T scale) {
    if (shape.outer == 0 || shape.inner == 0) return;
    if (shape.length * shape.inner * sizeof(T) <= cached_row_bytes) {
        transform_cached(source, destination, shape, factor, scale);
    } else {
        transform_long(source, destination, shape, factor, scale);
    }
}

template void fwht(const float*, float*, const AxisShape&, const Factor&, float);
template void fwht(const double*, double*, const AxisShape&, const Factor&, double);
template void fwht(const std::uint64_t*, std::uint64_t*, const AxisShape&, const Factor&,
                   std::uint64_t);

}  // namespace assocmem
