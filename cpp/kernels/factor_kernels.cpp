#include "kernels/factor_kernels.hpp"

#include "kernels/streaming.hpp"

namespace assocmem {
namespace {

constexpr std::size_t panel_vectors = smaller(panel_bytes / vector_bytes, 8);

// Vectors that go through the matrix together, and so share the reading of its terms. They may
// come from different rows.
template <class Access>
struct Panel {
    std::size_t starts[panel_vectors];
    Access access[panel_vectors];
};

template <class T>
using Entry = Vector<T>[panel_vectors];

template <class T>
ASSOCMEM_INLINE Vector<T> add_signed(Vector<T> x, Vector<T> sign, Vector<T> sum) {
    if constexpr (std::is_integral_v<T>) {
        return sum + x * sign;
    } else {
        return multiply_add(x, sign, sum);
    }
}

// Fills one group's table from up to four `inputs`, which lie `part` apart.
template <class T, class Access>
ASSOCMEM_INLINE void fill_table(const T* source, std::size_t part, std::size_t inputs,
                                const Panel<Access>& panel, Entry<T>* table) {
    ASSOCMEM_UNROLL
    for (std::size_t v = 0; v < panel_vectors; ++v) {
        const auto input = [&](std::size_t i) ASSOCMEM_INLINE_LAMBDA {
            return i < inputs ? panel.access[v].get(source + i * part + panel.starts[v])
                              : Vector<T>{};
        };
        const Vector<T> a = input(0), b = input(1), c = input(2), d = input(3);
        const Vector<T> first[] = {a + b, difference<T>(a, b)};
        const Vector<T> second[] = {c + d, difference<T>(c, d)};
        ASSOCMEM_UNROLL
        for (std::size_t i = 0; i < 4; ++i) {
            table[i][v] = first[i % 2] + second[i / 2];
            table[4 + i][v] = difference<T>(first[i % 2], second[i / 2]);
        }
    }
}

template <class T, class Access>
void multiply_panel(const Rows<T> rows, const SignMatrix matrix, const Panel<Access> panel, T scale,
                    T* sums, Lookahead& ahead) {
    static constexpr T signs[] = {T{1}, static_cast<T>(-1)};
    const std::size_t order = matrix.order, part = rows.stride / order;
    const SignedEntry* term = matrix.terms;
    Entry<T> tables[8 * groups_per_pass];
    PacedPasses<T> passes(ahead);
    for (std::size_t first = 0; first < order; first += 4 * groups_per_pass) {
        const std::size_t groups = smaller((order - first + 3) / 4, groups_per_pass);
        const bool last = first + 4 * groups >= order;
        for (std::size_t group = 0; group < groups; ++group) {
            // Only the orders 1 and 2 leave a group short, and they never come in whole vectors.
            const std::size_t inputs = std::is_same_v<Access, WholeVector<T>> ? 4 : order;
            fill_table(rows.source + (first + 4 * group) * part, part, inputs, panel,
                       tables + 8 * group);
        }
        for (std::size_t output = 0; output < order; ++output) {
            T* const kept = sums + output * panel_vectors * lanes<T>;
            const SignedEntry* const end = term + groups;
            Entry<T> sum;
            if (first == 0) {
                ASSOCMEM_UNROLL
                for (std::size_t v = 0; v < panel_vectors; ++v) {
                    sum[v] = tables[term->entry][v] * signs[term->negative];
                }
                ++term;
            } else {
                ASSOCMEM_UNROLL
                for (std::size_t v = 0; v < panel_vectors; ++v) sum[v] = load(kept + v * lanes<T>);
            }
            for (; term < end; ++term) {
                const Vector<T> sign = broadcast(signs[term->negative]);
                const Vector<T>* entry = tables[term->entry];
                ASSOCMEM_UNROLL
                for (std::size_t v = 0; v < panel_vectors; ++v) {
                    sum[v] = add_signed<T>(entry[v], sign, sum[v]);
                }
            }
            if (last) {
                passes.progress(2 * panel_vectors * lanes<T>);
                ASSOCMEM_UNROLL
                for (std::size_t v = 0; v < panel_vectors; ++v) {
                    if constexpr (!std::is_integral_v<T>) sum[v] *= scale;
                    panel.access[v].put(rows.destination + output * part + panel.starts[v], sum[v]);
                }
            } else {
                ASSOCMEM_UNROLL
                for (std::size_t v = 0; v < panel_vectors; ++v) store(kept + v * lanes<T>, sum[v]);
            }
        }
    }
}

template <class T>
void multiply_rows(const Rows<T>& rows, const SignMatrix& matrix, std::size_t width, T scale,
                   T* sums, Lookahead& ahead) {
    for (std::size_t row = 0, column = 0; row < rows.count;) {
        Panel<WholeVector<T>> whole{};
        Panel<PartVector<T>> partial{};
        std::size_t filled = 0;
        for (std::size_t v = 0; v < panel_vectors && row < rows.count; ++v) {
            whole.starts[v] = partial.starts[v] = row * rows.stride + column;
            partial.access[v].count = smaller(lanes<T>, width - column);
            filled += partial.access[v].count;
            column += lanes<T>;
            if (column >= width) column = 0, ++row;
        }
        if (filled == panel_vectors * lanes<T> && matrix.order >= 4) {
            multiply_panel(rows, matrix, whole, scale, sums, ahead);
        } else {
            multiply_panel(rows, matrix, partial, scale, sums, ahead);
        }
    }
}

}  // namespace

const FactorKernels FactorKernels::ASSOCMEM_TARGET = {
    {multiply_rows<float>}, {multiply_rows<double>}, {multiply_rows<std::uint64_t>}};

}  // namespace assocmem
