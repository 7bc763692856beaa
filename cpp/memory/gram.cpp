#include "memory/gram.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "kernels/overlap_kernels.hpp"
#include "kernels/sum_kernels.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// The rows that are summed between two looks for an interrupt, and the columns of a thread's turn.
constexpr std::size_t panel_rows = 512, tile = 64;

// From this many codes of one weight, counting their bits repays its own pass over the triangle.
constexpr std::size_t least_group = 128;

// Adds factor * block to the triangle's rows [top, last) in the tile that starts at `left`.
template <class T>
void add_tile(const T* block, double factor, std::size_t top, std::size_t last, std::size_t left,
              double* triangle) {
    for (std::size_t row = top; row < last; ++row, block += tile) {
        double* out = triangle + triangle_start(row) + left;
        const std::size_t length = std::min(tile, row + 1 - left);
        for (std::size_t i = 0; i < length; ++i) out[i] += factor * block[i];
    }
}

// For dense codes of one weight. Entry (i, j) is the overlap of two columns of B, which
// transposing turns into rows of bits.
class EqualWeights {
  public:
    EqualWeights(const CodeList& codes, double weight, std::size_t end_row)
        : weight_(weight),
          keys_(codes.size()),
          words_(ceil_div(keys_, 64)),
          columns_(round_up(end_row, 64) * words_ + BitRows::overread) {
        parallel_for(words_, 8 * grain_for(6 * end_row), [&](std::size_t from, std::size_t to) {
            BitRows bits = codes.bits(64 * from, std::min(keys_, 64 * to));
            bits.words = ceil_div(end_row, 64);
            kernels<OverlapKernels>().transpose(bits, &columns_[from], words_);
        });
    }

    void operator()(std::size_t first, std::size_t last, double* triangle) const {
        parallel_for(last, tile, [&](std::size_t left, std::size_t right) {
            const std::size_t top = std::max(first, left);
            Buffer<std::int32_t> counts((last - top) * tile);
            kernels<OverlapKernels>().overlaps(columns(top, last), columns(left, right), keys_,
                                               counts.data(), tile);
            add_tile(counts.data(), weight_, top, last, left, triangle);
        });
    }

  private:
    BitRows columns(std::size_t begin, std::size_t end) const {
        return {&columns_[begin * words_], end - begin, words_, words_};
    }

    double weight_;
    std::size_t keys_, words_;
    Buffer<std::uint64_t> columns_;
};

// For dense codes of any weights. A tile of DB is written out, and multiplied by B' as bits.
class MixedWeights {
  public:
    explicit MixedWeights(WeightedCodes terms) : terms_(std::move(terms)) {}

    void operator()(std::size_t first, std::size_t last, double* triangle) const {
        constexpr std::size_t chunk = 256;
        const Sums<double>& kernel = kernels<SumKernels>();
        parallel_for(last, tile, [&](std::size_t left, std::size_t /*right*/) {
            const std::size_t top = std::max(first, left), words = ceil_div(last - top, 64);
            Buffer<double> sums(64 * words * tile, 0), columns(chunk * tile);
            for (std::size_t begin = 0; begin < terms_.size(); begin += chunk) {
                const std::size_t end = std::min(terms_.size(), begin + chunk);
                for (std::size_t key = begin; key < end; ++key) {
                    write_out(key, left / 64, &columns[(key - begin) * tile]);
                }
                BitRows bits = terms_.codes.bits(begin, end);
                bits.data += top / 64;
                bits.words = words;
                kernel.dense_transposed(bits, columns.data(), {tile}, sums.data());
            }
            add_tile(sums.data(), 1, top, last, left, triangle);
        });
    }

  private:
    void write_out(std::size_t key, std::size_t word, double* out) const {
        const std::uint64_t bits = terms_.codes[key][word];
        const double entries[] = {-terms_.weights[key], terms_.weights[key]};
        for (std::size_t bit = 0; bit < 64; ++bit) out[bit] = entries[(bits >> bit) & 1];
    }

    WeightedCodes terms_;
};

// Entries are grouped by their row, so that one row of the triangle at a time is in the cache.
class SparseProducts {
  public:
    explicit SparseProducts(const WeightedCodes& terms)
        : weights_(terms.weights),
          active_(terms.codes.stride()),
          entries_(terms.codes.words().begin(), terms.codes.words().end()),
          starts_(terms.codes.hash().size() + 1),
          places_(entries_.size()) {
        for (const Entry entry : entries_) ++starts_[row_of(entry)];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (std::size_t at = entries_.size(); at-- > 0;) {
            places_[--starts_[row_of(entries_[at])]] = static_cast<std::uint32_t>(at);
        }
    }

    void operator()(std::size_t first, std::size_t last, double* triangle) const {
        const std::size_t grain = grain_for(entries_.size() * active_ / (2 * starts_.size()));
        parallel_for(last - first, grain, [&](std::size_t from, std::size_t to) {
            for (std::size_t row = first + from; row < first + to; ++row) {
                double* out = triangle + triangle_start(row);
                for (std::size_t i = starts_[row]; i < starts_[row + 1]; ++i) {
                    const std::uint32_t place = places_[i], key = place / active_;
                    const double signs[] = {weights_[key], -weights_[key]};
                    const double step = signs[entries_[place] & 1], steps[] = {step, -step};
                    for (std::size_t at = std::size_t{key} * active_; at <= place; ++at) {
                        out[row_of(entries_[at])] += steps[entries_[at] & 1];
                    }
                }
            }
        });
    }

  private:
    std::span<const double> weights_;
    std::uint32_t active_;
    std::vector<std::uint16_t> entries_;  // enough for 32,768 rows
    std::vector<std::size_t> starts_;
    Buffer<std::uint32_t> places_;
};

// Each adds its share of the codes to the rows [first, last).
using Part = std::function<void(std::size_t first, std::size_t last, double* triangle)>;

std::vector<Part> split_into_parts(const WeightedCodes& terms, std::size_t end_row) {
    const std::vector<double>& weights = terms.weights;
    std::vector<Part> parts;
    if (!terms.codes.dense()) {
        parts.emplace_back(SparseProducts(terms));
        return parts;
    }
    if (std::ranges::adjacent_find(weights, std::not_equal_to{}) == weights.end()) {
        parts.emplace_back(EqualWeights(terms.codes, weights[0], end_row));
        return parts;
    }
    const auto weight_of = [&](std::size_t row) { return weights[row]; };
    std::vector<std::size_t> order(terms.size()), mixed;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t row) { return std::pair(weights[row], row); });
    for (auto begin = order.begin(), end = begin; begin != order.end(); begin = end) {
        const double weight = weight_of(*begin);
        end = std::find_if(begin, order.end(), [&](auto row) { return weight_of(row) != weight; });
        if (weight == 0) continue;
        const std::span<const std::size_t> group(begin, end);
        if (group.size() < least_group) {
            mixed.insert(mixed.end(), begin, end);
        } else {
            parts.emplace_back(EqualWeights(terms.select(group).codes, weight, end_row));
        }
    }
    if (!mixed.empty()) parts.emplace_back(MixedWeights(terms.select(mixed)));
    return parts;
}

}  // namespace

void add_gram(const WeightedCodes& terms, double* triangle, std::size_t& next_row,
              std::size_t end_row) {
    if (terms.size() == 0) return;
    const std::vector<Part> parts = split_into_parts(terms, end_row);
    while (next_row < end_row) {
        poll_interrupt();
        const InterruptScope whole_panels_only(nullptr);
        const std::size_t last = std::min(end_row, next_row + panel_rows);
        for (const Part& part : parts) part(next_row, last, triangle);
        next_row = last;
    }
}

}  // namespace assocmem
