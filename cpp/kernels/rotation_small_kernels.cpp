#include "kernels/rotation_small_kernels.hpp"

#include "kernels/streaming.hpp"

namespace assocmem {
namespace {

// Three quarters of the registers.
constexpr std::size_t most_vectors = max_radix * 3 / 2;

// The vectors of several rows. One short row's steps would wait for each other.
template <class T, std::size_t dim>
struct Registers {
    static constexpr std::size_t rows = smaller(4, most_vectors / dim);
    static constexpr std::size_t window = std::size_t{1} << (31 - __builtin_clz(dim));

    Vector<T> x[rows][dim];

    // H D, or D H, on the window that starts at `offset`.
    template <bool forward>
    ASSOCMEM_INLINE void transform(std::size_t offset, const T* signs) {
        Vector<T> y[rows * window];
#pragma GCC unroll 24
        for (std::size_t i = 0; i < rows * window; ++i) {
            y[i] = x[i / window][offset + i % window];
            if constexpr (forward) y[i] *= signs[i % window];
        }
        // The products already fill the multipliers' share of the first stage.
        vector_stages<T, window, /*first_fused=*/false>(y);
#pragma GCC unroll 24
        for (std::size_t i = 0; i < rows * window; ++i) {
            if constexpr (!forward) y[i] *= signs[i % window];
            x[i / window][offset + i % window] = y[i];
        }
    }

    template <bool forward>
    ASSOCMEM_INLINE void cross(const T* signs) {
        constexpr std::size_t half = dim / 2;
        const auto size = static_cast<T>(__builtin_fabs(signs[0]));
        ASSOCMEM_UNROLL
        for (std::size_t pair = 0; pair < rows * half; ++pair) {
            const std::size_t row = pair / half, i = pair % half, j = dim - half + i;
            const Vector<T> a = forward ? x[row][i] * size : x[row][i];
            const Vector<T> b = forward ? x[row][j] * signs[i] : x[row][j];
            x[row][i] = forward ? a + b : (a + b) * size;
            x[row][j] = forward ? a - b : (a - b) * signs[i];
        }
    }

    // The table holds two windows, a crossing, two windows, and so on, or one window a round.
    template <bool forward>
    ASSOCMEM_INLINE void run_round(std::size_t round, const T* table) {
        if constexpr (window == dim) {
            transform<forward>(0, table + round * signs_per_draw);
        } else {
            const T* signs = table + 3 * round * signs_per_draw;
            if (forward && round > 0) cross<forward>(signs - signs_per_draw);
            if (forward) transform<forward>(0, signs);
            transform<forward>(dim - window, signs + signs_per_draw);
            if (!forward) transform<forward>(0, signs);
            if (!forward && round > 0) cross<forward>(signs - signs_per_draw);
        }
    }
};

template <class T, std::size_t dim, bool forward>
void rotate_rows(T* rows, std::size_t count, const T* signs, Lookahead& ahead) {
    constexpr std::size_t together = Registers<T, dim>::rows;
    PacedPasses<T> passes(ahead);
    for (std::size_t first = 0; first < count; first += together) {
        // Past the end, the last row is done again.
        const auto place = [&](std::size_t i) ASSOCMEM_INLINE_LAMBDA {
            return rows + (smaller(first + i / dim, count - 1) * dim + i % dim) * lanes<T>;
        };
        Registers<T, dim> held;
        passes.progress(2 * together * dim * lanes<T>);
#pragma GCC unroll 24
        for (std::size_t i = 0; i < together * dim; ++i) held.x[i / dim][i % dim] = load(place(i));
#pragma GCC unroll 1
        for (std::size_t turn = 0; turn < rotation_rounds; ++turn) {
            held.template run_round<forward>(forward ? turn : rotation_rounds - 1 - turn, signs);
        }
#pragma GCC unroll 24
        for (std::size_t i = 0; i < together * dim; ++i) store(place(i), held.x[i / dim][i % dim]);
    }
}

template <class T>
void rotate_any(T* rows, std::size_t count, std::size_t dim, const T* signs, bool forward,
                Lookahead& ahead) {
    unrolled<most_vectors - 1>([&](auto index) ASSOCMEM_INLINE_LAMBDA {
        constexpr std::size_t constant = index + 2;
        if (dim != constant) return;
        const auto rotate =
            forward ? rotate_rows<T, constant, true> : rotate_rows<T, constant, false>;
        rotate(rows, count, signs, ahead);
    });
}

}  // namespace

const SmallRotationKernels SmallRotationKernels::ASSOCMEM_TARGET = {
    {most_vectors, rotate_any<float>}, {most_vectors, rotate_any<double>}};

}  // namespace assocmem
