#include "vectors/coder.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

#include "inputs/row_reader.hpp"
#include "kernels/quantiser_kernels.hpp"
#include "kernels/search_kernels.hpp"
#include "runtime/target.hpp"

namespace assocmem::vectors {
namespace {

Options checked(const Options& options) {
    if (options.dim < 1 || options.dim > max_dim) {
        throw std::invalid_argument("dim must be from 1 to " + std::to_string(max_dim) + ", got " +
                                    std::to_string(options.dim));
    }
    if (options.bits > 8 || !std::has_single_bit(options.bits))
        throw std::invalid_argument("bits must be 1, 2, 4 or 8, got " +
                                    std::to_string(options.bits));
    return options;
}

}  // namespace

Coder::Coder(const Options& options)
    : given_dim_(options.dim), format_(checked(options)), rotation_(format_.dim, options.seed) {}

void Coder::require_width(const InputMatrix& vectors, const char* name) const {
    if (vectors.columns == given_dim_) return;
    throw std::invalid_argument(std::string(name) + " must have a last axis of length " +
                                std::to_string(given_dim_) + ", got " +
                                std::to_string(vectors.columns));
}

void Coder::read(const InputMatrix& vectors, std::size_t begin, std::size_t end, const char* name,
                 float* out) const {
    const QuantiserKernels& kernel = kernels<QuantiserKernels>();
    const std::size_t dim = format_.dim;
    RowReader<float> reader(vectors, begin, end);
    for (std::size_t row = begin; row < end; ++row) {
        float* x = out + (row - begin) * dim;
        reader.read_next(x);
        std::fill(x + given_dim_, x + dim, 0);
        const float length = std::sqrt(kernel.dot(x, x, dim));
        if (!(length >= min_length && length <= max_length)) {
            read_extreme(vectors, row, name, x);
        } else if (format_.metric == Metric::cosine) {
            kernel.scale(x, 1 / length, dim);
        }
    }
    rotation_.apply(out, out, end - begin);
}

// A row that is zero, not finite, or too long or short for floats.
void Coder::read_extreme(const InputMatrix& vectors, std::size_t row, const char* name,
                         float* out) const {
    const auto refuse = [&](const char* rule, const char* fault) {
        throw std::invalid_argument(name + (rule + (": row " + std::to_string(row))) + fault);
    };
    Buffer<double> x(given_dim_);
    vectors.read(row, row + 1, x.data());
    double largest = 0, squares = 0;
    for (const double entry : x) {
        if (!std::isfinite(entry)) {
            refuse(" must be finite (no NaN or infinity)",
                   std::isnan(entry) ? " holds nan" : " holds an infinity");
        }
        largest = std::max(largest, std::abs(entry));
    }
    if (format_.metric != Metric::cosine) {
        if (largest == 0) return;
        refuse(" must be zero or of a length from 1e-15 to 1e15, except for the cosine",
               largest > 1 ? " is longer" : " is shorter");
    }
    if (largest == 0) refuse(" must have a direction, for the cosine", " is zero");
    for (double& entry : x) {
        entry /= largest;
        squares += entry * entry;
    }
    for (const double entry : x) *out++ = static_cast<float>(entry / std::sqrt(squares));
}

void Coder::encode(const float* rotated, const Centre& centre, std::int16_t* work,
                   MutableRow row) const {
    const QuantiserKernels& kernel = kernels<QuantiserKernels>();
    const bool shifts = format_.metric == Metric::euclidean;
    const float along = shifts ? 0 : centre.along(rotated);
    const Rounded rounded = kernel.round(
        rotated, centre.mean.data(), shifts ? 1 : along * centre.inverse_length, format_.dim, work);
    const auto [magnitudes, products] = kernel.encode[format_.bits_index()](
        work, rounded, format_.dim, reinterpret_cast<std::uint8_t*>(row.coarse), row.fine);

    const auto total = static_cast<float>(std::max(magnitudes, 1));
    const float scale = rounded.step * (rounded.squares / total);
    const float offset = shifts ? rounded.step * (rounded.step * rounded.squares) / -2 : along;
    row.coarse[format_.sign_words] = std::bit_cast<std::uint32_t>(scale);
    row.coarse[format_.sign_words + 1] = std::bit_cast<std::uint32_t>(offset);
    const auto mean_level = static_cast<std::uint16_t>(
        static_cast<std::uint32_t>(static_cast<float>(products) / total * 2 * level_unit + 1) / 2);
    std::memcpy(row.fine + format_.fine_bytes - sizeof mean_level, &mean_level, sizeof mean_level);
}

void Coder::decode(Row row, const Centre& centre, float* rotated) const {
    kernels<SearchKernels>().expand[format_.bits_index()](
        row.coarse, row.fine, row.level_scale(format_), format_.dim, rotated);
    // The offset is exact, so it replaces whatever the code has along the centre.
    const float factor =
        format_.metric == Metric::euclidean
            ? 1
            : (row.offset(format_) - centre.along(rotated)) * centre.inverse_length;
    for (std::size_t i = 0; i < format_.dim; ++i) rotated[i] += factor * centre.mean[i];
}

void Coder::write(float* rotated, std::size_t count, float* out) const {
    rotation_.invert(rotated, rotated, count);
    for (std::size_t row = 0; row < count; ++row)
        std::copy_n(rotated + row * format_.dim, given_dim_, out + row * given_dim_);
}

}  // namespace assocmem::vectors
