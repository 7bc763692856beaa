#include "memory/gram.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/overlap_kernels.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// The rows that are counted between two looks for an interrupt.
constexpr std::size_t panel_rows = 512;

// Entry (i, j) is the overlap of two columns of B, which transposing turns into rows of bits.
class DenseCounter {
  public:
    explicit DenseCounter(const CodeList& codes)
        : keys_(codes.size()),
          words_(ceil_div(keys_, 64)),
          columns_(64 * codes.stride() * words_ + BitRows::overread) {
        parallel_for(words_, 8 * grain_for(400 * codes.stride()),
                     [&](std::size_t from, std::size_t to) {
                         kernel_.transpose(codes.bits(64 * from, std::min(keys_, 64 * to)),
                                           &columns_[from], words_);
                     });
    }

    void count(std::size_t first, std::size_t last, int sign, std::int64_t* triangle) const {
        constexpr std::size_t tile = 64;
        parallel_for(last, tile, [&](std::size_t left, std::size_t right) {
            const std::size_t top = std::max(first, left);
            Buffer<std::int32_t> counts((last - top) * tile);
            kernel_.overlaps(columns(top, last), columns(left, right), keys_, counts.data(), tile);
            for (std::size_t row = top; row < last; ++row) {
                std::int64_t* out = triangle + triangle_start(row) + left;
                const std::int32_t* in = &counts[(row - top) * tile];
                const std::size_t length = std::min(right, row + 1) - left;
                for (std::size_t i = 0; i < length; ++i) out[i] += sign < 0 ? -in[i] : in[i];
            }
        });
    }

  private:
    BitRows columns(std::size_t begin, std::size_t end) const {
        return {&columns_[begin * words_], end - begin, words_, words_};
    }

    const OverlapKernels& kernel_ = kernels<OverlapKernels>();
    std::size_t keys_, words_;
    Buffer<std::uint64_t> columns_;
};

// Entries are grouped by their row, so that one row of the triangle at a time is in the cache.
class SparseCounter {
  public:
    explicit SparseCounter(const CodeList& codes)
        : active_(codes.stride()),
          entries_(codes.words().begin(), codes.words().end()),
          starts_(codes.hash().size() + 1),
          places_(entries_.size()) {
        for (const Entry entry : entries_) ++starts_[row_of(entry)];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (std::size_t at = entries_.size(); at-- > 0;) {
            places_[--starts_[row_of(entries_[at])]] = static_cast<std::uint32_t>(at);
        }
    }

    void count(std::size_t first, std::size_t last, int sign, std::int64_t* triangle) const {
        const std::size_t grain = grain_for(entries_.size() * active_ / (2 * starts_.size()));
        parallel_for(last - first, grain, [&](std::size_t from, std::size_t to) {
            for (std::size_t row = first + from; row < first + to; ++row) {
                std::int64_t* out = triangle + triangle_start(row);
                for (std::size_t i = starts_[row]; i < starts_[row + 1]; ++i) {
                    const std::uint32_t place = places_[i];
                    const std::int64_t step = is_negative(entries_[place]) ? -sign : sign;
                    const std::int64_t steps[] = {step, -step};
                    for (std::size_t at = place - place % active_; at <= place; ++at) {
                        out[row_of(entries_[at])] += steps[entries_[at] & 1];
                    }
                }
            }
        });
    }

  private:
    std::uint32_t active_;
    std::vector<std::uint16_t> entries_;  // enough for 32,768 rows
    std::vector<std::size_t> starts_;
    Buffer<std::uint32_t> places_;
};

}  // namespace

void count_gram(const CodeList& codes, int sign, std::int64_t* triangle, std::size_t& next_row) {
    const auto run = [&](const auto& counter) {
        while (next_row < codes.hash().size()) {
            poll_interrupt();
            const InterruptScope whole_panels_only(nullptr);
            const std::size_t last = std::min(codes.hash().size(), next_row + panel_rows);
            counter.count(next_row, last, sign, triangle);
            next_row = last;
        }
    };
    codes.dense() ? run(DenseCounter(codes)) : run(SparseCounter(codes));
}

}  // namespace assocmem
