#include "transform/rotation.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "kernels/rotation_kernels.hpp"
#include "kernels/rotation_small_kernels.hpp"
#include "kernels/transpose_kernels.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/target.hpp"
#include "transform/fwht.hpp"

namespace assocmem {
namespace {

// All steps run on one batch of rows while it is in the first-level cache.
constexpr std::size_t batch_bytes = std::size_t{8} << 10;
constexpr std::size_t chunk_bytes = std::size_t{64} << 10;

template <class T>
const StepKernels<T>& step_kernels() {
    return kernels<RotationKernels>();
}

template <class T>
const Transposer<T>& transposer() {
    return kernels<TransposeKernels>();
}

// The windows of a short row are misaligned and fill vectors badly, so each row gets one lane.
template <class T>
std::size_t rows_to_interleave(std::size_t dim, std::size_t count) {
    const std::size_t lanes = transposer<T>().side;
    if (count < lanes / 2) return 1;
    return dim < lanes * lanes && (dim < lanes || !std::has_single_bit(dim)) && dim > 1 ? lanes : 1;
}

// Fetches the rows after these during so many transforms of them.
template <class T>
Lookahead next_batch(const Rows<T>& rows, std::size_t transforms = rotation_rounds) {
    return look_ahead(rows, rows.count * rows.stride * sizeof(T), 2 * transforms);
}

// H D, or D H, on a window that is too long for one kernel.
template <class T>
void transform_long(const Rows<T>& row, std::size_t length, const T* diagonal, bool forward) {
    const auto multiply = step_kernels<T>().multiply;
    if (forward) multiply(row, length, diagonal);
    fwht(forward ? row.destination : row.source, row.destination, {1, length});
    if (!forward) multiply({row.destination, row.destination, 1, 0}, length, diagonal);
}

}  // namespace

Rotation::Rotation(std::size_t dim, std::uint64_t seed, std::size_t block)
    : dim_(dim), block_(block), seed_(seed) {
    if (dim < 1 || dim > max_dim) {
        throw std::invalid_argument("dim must be from 1 to " + std::to_string(max_dim) + ", got " +
                                    std::to_string(dim));
    }
    if (block < 1 || dim % block != 0) throw std::invalid_argument("block must divide dim");
    const auto add = [&](bool crosses, std::size_t offset, std::size_t length) {
        steps_.push_back({crosses, offset, length, table_size_});
        table_size_ += round_up(steps_.back().signs(), signs_per_draw);
    };
    const std::size_t window = std::bit_floor(block);
    for (std::size_t round = 0; round < rotation_rounds; ++round) {
        // The two windows may share as little as one element: the crossing evens them out.
        if (window < block && round > 0) add(true, 0, block);
        add(false, 0, window);
        if (window < block) add(false, block - window, window);
    }
}

Rotation::~Rotation() {
    std::apply([](auto&... table) { (delete table.load(), ...); }, tables_);
}

// Threads that race here each fill a table, and the first one is kept. A lock could be held by a
// thread that a forked child does not have.
template <class T>
const T* Rotation::table() const {
    auto& shared = std::get<std::atomic<Buffer<T>*>>(tables_);
    Buffer<T>* kept = shared.load();
    if (kept != nullptr) return kept->data();

    auto filled = std::make_unique<Buffer<T>>(table_size_);
    Random random(seed_);
    for (const Step& step : steps_) {
        const double terms = step.crosses ? 2 : static_cast<double>(step.length);
        const auto scale = static_cast<T>(std::sqrt(1 / terms));
        const T values[] = {scale, -scale};
        T* diagonal = filled->data() + step.diagonal;
        for (std::size_t at = 0; at < step.signs(); at += signs_per_draw) {
            std::uint64_t bits = random.next();
            for (T& sign : std::span(diagonal + at, signs_per_draw)) {
                sign = values[bits & 1];
                bits >>= 1;
            }
        }
        poll_interrupt();
    }
    if (shared.compare_exchange_strong(kept, filled.get())) kept = filled.release();
    return kept->data();
}

// With `lanes` above 1, each of the rows holds that many, interleaved.
template <class T>
void Rotation::run_steps(Rows<T> rows, std::size_t lanes, bool forward, Lookahead ahead) const {
    const auto& layout = lanes > 1 ? step_kernels<T>().interleaved : step_kernels<T>().plain;
    const auto& kernel = forward ? layout.forward : layout.backward;
    const T* signs = table<T>();
    if (rows.source != rows.destination && !std::has_single_bit(block_)) {
        // The first window does not cover the row.
        std::copy_n(rows.source, rows.count * block_, rows.destination);
        rows.source = rows.destination;
    }
    for (std::size_t i = 0; i < steps_.size(); ++i, rows.source = rows.destination) {
        const auto [crosses, offset, length, diagonal] =
            steps_[forward ? i : steps_.size() - 1 - i];
        const Rows<T> windows{rows.source + offset * lanes, rows.destination + offset * lanes,
                              rows.count, rows.stride};
        if (crosses) {
            kernel.cross(windows, length, signs + diagonal);
        } else if (length * sizeof(T) <= max_row_bytes) {
            kernel.transform(windows, length, signs + diagonal, ahead);
        } else {
            transform_long(windows, length, signs + diagonal, forward);
        }
    }
}

// Gives each lane an equal share of the rows, which is transposed as one long row so that the
// squares are full however short the rows are. The rows left over make one more group.
template <class T>
void Rotation::run_interleaved(const Rows<T>& rows, bool forward) const {
    const auto& [lanes, transpose] = transposer<T>();
    const std::size_t share = rows.count / lanes * block_, rest = rows.count % lanes;
    const std::size_t group = lanes * block_, end = lanes * share;
    alignas(cache_line) std::array<T, max_row_bytes / sizeof(T)> work;
    if (share > 0) transpose(rows.source, share, lanes, share, work.data(), lanes);
    if (rest > 0) {
        std::fill_n(&work[end], group, T{0});
        transpose(rows.source + end, block_, rest, block_, &work[end], lanes);
    }
    const std::size_t groups = ceil_div(rows.count, lanes);
    const SmallRotations<T>& fused = kernels<SmallRotationKernels>();
    if (block_ <= fused.max_dim) {
        Lookahead ahead = next_batch(rows, 1);
        fused.rotate(work.data(), groups, block_, table<T>(), forward, ahead);
    } else {
        run_steps<T>({work.data(), work.data(), groups, group}, lanes, forward, next_batch(rows));
    }
    if (share > 0) transpose(work.data(), lanes, share, lanes, rows.destination, share);
    if (rest > 0) transpose(&work[end], lanes, block_, rest, rows.destination + end, block_);
}

template <class T>
void Rotation::map_blocks(const T* source, T* destination, std::size_t count, bool forward) const {
    if (count == 0) return;
    if (count == 1) return run_steps<T>({source, destination, 1, block_}, 1, forward, {});
    table<T>();  // Or each thread would fill one.
    const std::size_t lanes = rows_to_interleave<T>(block_, count), bytes = block_ * sizeof(T);
    const std::size_t batch = std::max<std::size_t>(1, batch_bytes / (lanes * bytes)) * lanes;
    const std::size_t grain = round_up(ceil_div(chunk_bytes, bytes), batch);
    parallel_for(count, grain, [&](std::size_t begin, std::size_t end) {
        for (std::size_t row = begin; row < end; row += batch) {
            const std::size_t at = row * block_;
            const Rows<T> rows{source + at, destination + at, std::min(batch, end - row), block_};
            lanes > 1 ? run_interleaved(rows, forward)
                      : run_steps(rows, 1, forward, next_batch(rows));
        }
    });
}

template <class T>
void Rotation::apply(const T* source, T* destination, std::size_t count) const {
    map_blocks(source, destination, dim_ / block_ * count, /*forward=*/true);
}

template <class T>
void Rotation::invert(const T* source, T* destination, std::size_t count) const {
    map_blocks(source, destination, dim_ / block_ * count, /*forward=*/false);
}

template void Rotation::map_blocks(const float*, float*, std::size_t, bool) const;
template void Rotation::map_blocks(const double*, double*, std::size_t, bool) const;
template void Rotation::apply(const float*, float*, std::size_t) const;
template void Rotation::apply(const double*, double*, std::size_t) const;
template void Rotation::invert(const float*, float*, std::size_t) const;
template void Rotation::invert(const double*, double*, std::size_t) const;

}  // namespace assocmem
