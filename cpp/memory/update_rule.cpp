#include "memory/update_rule.hpp"

#include <algorithm>

#include "kernels/sum_kernels.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// Between two polls, few enough updates that Ctrl-C is heard, and overlaps that they stay cached.
constexpr std::size_t most_updates = std::size_t{1} << 29, most_overlaps = std::size_t{1} << 16;

// Columns never meet, so threads need not wait for each other, and the cut changes no result. Where
// they are too few to go round, they stay together, and threads share the rows of each run.
std::size_t slice_width(std::size_t width) {
    const std::size_t threads = num_threads(), slices = std::min(threads, width / 64);
    if (slices < std::min<std::size_t>(threads, 4)) return width;
    return round_up(ceil_div(width, slices), 16);
}

}  // namespace

template <class T>
UpdateRule<T>::UpdateRule(const Codes<T>& codes, std::size_t active, std::size_t width,
                          std::size_t pairs)
    : codes_(codes),
      width_(width),
      run_(std::min(codes.run_length(), pairs)),
      stretch_(round_up(
          std::min({pairs, ceil_div(most_updates, active * width), most_overlaps / run_}), run_)),
      slice_(run_ >= 32 ? slice_width(width) : width),
      overlaps_(run_ > 1 ? stretch_ * run_ : 0) {}

template <class T>
void UpdateRule<T>::apply(std::size_t count, T* steps, const T* gains, std::size_t gain_stride,
                          T* weights) {
    const Sums<T>& sums = kernels<SumKernels>();
    for (std::size_t begin = 0; begin < count; begin += stretch_) {
        const std::size_t end = std::min(count, begin + stretch_);
        if (begin > 0) poll_interrupt();
        if (run_ > 1) {
            parallel_for(end - begin, run_, [&](std::size_t from, std::size_t to) {
                codes_.overlaps(begin + from, begin + to, &overlaps_[from * run_]);
            });
        }
        const InterruptScope whole_stretches_only(nullptr);
        parallel_for(width_, slice_, [&](std::size_t from, std::size_t to) {
            const ColumnRange columns{width_, from, to};
            for (std::size_t first = begin; first < end; first += run_) {
                const std::size_t last = std::min(end, first + run_);
                const std::int32_t* overlaps =
                    run_ > 1 ? &overlaps_[(first - begin) * run_] : nullptr;
                T* errors = steps + first * width_;
                codes_.recall(first, last, weights, columns, errors);
                sums.substitute(errors, last - first, columns, overlaps,
                                gains + first * gain_stride, gain_stride);
                codes_.add_transposed(first, last, errors, columns, weights);
            }
        });
    }
}

template class UpdateRule<float>;
template class UpdateRule<double>;

}  // namespace assocmem
