#include "kernels/factor_kernels.hpp"

#include "kernels/paley.hpp"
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

// Takes a + b, a - b, c + d and c - d.
template <class T>
ASSOCMEM_INLINE Vector<T> table_entry(const Vector<T> (&pairs)[4], std::size_t entry) {
    const Vector<T> first = pairs[entry % 2], second = pairs[2 + entry / 2 % 2];
    return entry < 4 ? first + second : first - second;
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
        Vector<T> x[] = {input(0), input(1), input(2), input(3)};
        vector_stages<T, 2>(x);
        ASSOCMEM_UNROLL
        for (std::size_t entry = 0; entry < 8; ++entry) table[entry][v] = table_entry<T>(x, entry);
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

template <std::size_t order>
struct Terms {
    SignedEntry of[order][order / 4];
};

template <std::size_t order, bool transposed>
consteval Terms<order> make_paley_terms() {
    const PaleyMatrix matrix(order);
    Terms<order> terms{};
    for (std::size_t output = 0; output < order; ++output) {
        for (std::size_t group = 0; group < order / 4; ++group) {
            terms.of[output][group] = term_for(4 * group, [&](std::size_t input) {
                return (transposed ? matrix(input, output) : matrix(output, input)) < 0 ? 1U : 0U;
            });
        }
    }
    return terms;
}

template <std::size_t order, bool transposed>
constexpr Terms<order> paley_terms = make_paley_terms<order, transposed>();

// The same sums as multiply_panel's, for whole vectors. The unrolled loops leave no trace of the
// terms.
template <class T, std::size_t order, bool transposed>
void multiply_compiled(const Rows<T> rows, std::size_t width, T scale, Lookahead& ahead) {
    const std::size_t part = rows.stride / order;
    PacedPasses<T> passes(ahead);
    for (std::size_t start = 0; start < rows.count * rows.stride; start += rows.stride) {
        for (std::size_t at = start; at < start + width; at += lanes<T>) {
            Vector<T> sums[order] = {};
            std::size_t from = at, to = at;
            unrolled<order / 4>([&](auto group) ASSOCMEM_INLINE_LAMBDA {
                Vector<T> x[4];
                passes.progress(2 * 4 * lanes<T>);
                read_vectors(x, from, part, [&](std::size_t i) { return load(rows.source + i); });
                from = optimisation_barrier(from + 4 * part, part);
                vector_stages<T, 2>(x);
                unrolled<8>([&](auto entry) ASSOCMEM_INLINE_LAMBDA {
                    const Vector<T> value = table_entry<T>(x, entry);
#pragma GCC unroll 28
                    for (std::size_t output = 0; output < order; ++output) {
                        const SignedEntry term = paley_terms<order, transposed>.of[output][group];
                        if (term.entry % 8 != entry) continue;
                        Vector<T>& sum = sums[output];
                        if (group == 0) {
                            sum = term.negative != 0 ? -value : value;
                        } else {
                            sum = term.negative != 0 ? difference<T>(sum, value) : sum + value;
                        }
                    }
                });
            });
#pragma GCC unroll 28
            for (std::size_t i = 0; i < order; ++i, to = optimisation_barrier(to + part, part)) {
                store(rows.destination + to, sums[i] * scale);
            }
        }
    }
}

template <class T>
using CompiledProduct = void (*)(Rows<T> rows, std::size_t width, T scale, Lookahead& ahead);

template <class T>
CompiledProduct<T> compiled_product(const SignMatrix& matrix) {
    CompiledProduct<T> product = nullptr;
    unrolled<sizeof compiled_orders / sizeof(std::size_t)>([&](auto i) ASSOCMEM_INLINE_LAMBDA {
        constexpr std::size_t order = compiled_orders[i];
        if (matrix.order != order) return;
        product = matrix.compiled == Compiled::paley ? multiply_compiled<T, order, false>
                                                     : multiply_compiled<T, order, true>;
    });
    return product;
}

// Parts that lie a multiple of 2 kB apart overflow their cache sets, so strips of them go by way of
// a buffer, and each cache line is visited once.
template <class T>
void multiply_strips(const Rows<T> rows, std::size_t order, CompiledProduct<T> product,
                     std::size_t width, T scale, Lookahead& ahead) {
    constexpr std::size_t strip = 2 * panel_bytes / sizeof(T);
    alignas(vector_bytes) T buffer[4 * groups_per_pass * strip];
    const std::size_t part = rows.stride / order;
    const auto copy = [order](const T* from, std::size_t from_stride, T* to,
                              std::size_t to_stride) {
        for (std::size_t i = 0; i < order; ++i, from += from_stride, to += to_stride) {
            ASSOCMEM_UNROLL
            for (std::size_t at = 0; at < strip; at += lanes<T>) store(to + at, load(from + at));
        }
    };
    for (std::size_t start = 0; start < rows.count * rows.stride; start += rows.stride) {
        for (std::size_t at = start; at < start + width; at += strip) {
            copy(rows.source + at, part, buffer, strip);
            product({buffer, buffer, 1, order * strip}, strip, scale, ahead);
            copy(buffer, strip, rows.destination + at, part);
        }
    }
}

template <class T>
void multiply_rows(const Rows<T>& rows, const SignMatrix& matrix, std::size_t width, T scale,
                   T* sums, Lookahead& ahead) {
    if constexpr (!std::is_integral_v<T>) {
        if (matrix.compiled != Compiled::no && width % lanes<T> == 0) {
            const CompiledProduct<T> product = compiled_product<T>(matrix);
            const std::size_t part_bytes = rows.stride / matrix.order * sizeof(T);
            if (part_bytes % 2048 != 0 || width * sizeof(T) % (2 * panel_bytes) != 0) {
                return product(rows, width, scale, ahead);
            }
            return multiply_strips(rows, matrix.order, product, width, scale, ahead);
        }
    }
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
