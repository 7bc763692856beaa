#include <algorithm>

#include "bindings/batches.hpp"
#include "memory/codes.hpp"
#include "memory/normal_equations.hpp"

namespace assocmem::bindings {
namespace {

// Calls take(pairs) without the GIL. `weights` is None, or one number or one for each key.
template <class Take>
void with_pairs(const NormalEquations& equations, const py::object& keys, const py::object& values,
                std::size_t value_dim, const py::object& weights, const Take& take) {
    const PairBatch batch = read_pairs(equations.hash(), keys, values, value_dim);
    std::optional<MatrixBatch> column;
    if (!weights.is_none()) column = read_values(batch.keys, weights, 0, "sample_weight");
    const WithoutGil released;
    take({batch.keys.keys, batch.values.matrix, column ? &column->matrix : nullptr});
}

void add_pairs(NormalEquations& equations, const py::object& keys, const py::object& values,
               std::size_t value_dim, const py::object& weights, double half_life) {
    with_pairs(equations, keys, values, value_dim, weights,
               [&](const NormalEquations::Pairs& pairs) { equations.add(pairs, half_life); });
}

void remove_pairs(NormalEquations& equations, const py::object& keys, const py::object& values,
                  std::size_t value_dim, const py::object& weights) {
    with_pairs(equations, keys, values, value_dim, weights,
               [&](const NormalEquations::Pairs& pairs) { equations.remove(pairs); });
}

template <class T>
Array<T> copied(std::span<const T> numbers) {
    return Array<T>(std::ssize(numbers), numbers.data());
}

// A view, which the next change to the equations spoils.
Array<double> gram_triangle(const py::object& self) {
    auto& equations = self.cast<NormalEquations&>();
    return borrowed(without_gil([&] { return equations.triangle(); }), self);
}

Array<double> leading_rows(NormalEquations& equations, std::size_t rows) {
    if (rows > equations.hash().size()) throw py::index_error("no such rows");
    return filled<double>({triangle_start(rows)},
                          [&](double* out) { equations.leading_rows(rows, out); });
}

Array<double> total_sums(const NormalEquations& equations) {
    return filled<double>({equations.hash().size(), equations.width()},
                          [&](double* out) { equations.sums().total(out); });
}

// The index, and views of the sums and the checksums, of each bin.
py::list sum_bins(const py::object& self) {
    const auto& equations = self.cast<const NormalEquations&>();
    const std::size_t length = equations.hash().size() * equations.width();
    py::list bins;
    for (const auto& [index, bin] : equations.sums().bins()) {
        bins.append(py::make_tuple(index, borrowed<double>({bin.sums.data(), length}, self),
                                   borrowed<std::uint64_t>(bin.checksums, self)));
    }
    return bins;
}

py::object journal_of(const NormalEquations& equations) {
    const auto& journal = equations.journal();
    if (!journal) return py::none();
    return py::make_tuple(WeightedCodes(journal->rows), copied<double>(journal->values),
                          journal->decay);
}

// B x, or B' x if `transposed`.
Array<double> multiply_codes(const WeightedCodes& list, const Array<double>& x, bool transposed) {
    const CodeList& codes = list.codes;
    const std::size_t size = codes.hash().size();
    if (x.ndim() != 2 || std::cmp_not_equal(x.shape(0), transposed ? codes.size() : size)) {
        throw py::value_error("the matrix does not match the codes");
    }
    const auto width = static_cast<std::size_t>(x.shape(1));
    const std::size_t rows = transposed ? size : codes.size();
    const std::span<const double> factor = view(x);
    return filled<double>({rows, width}, [&](double* product) {
        Buffer<double> weights(padded_rows(size) * width, 0);
        if (transposed) {
            codes.add_transposed(factor.data(), width, weights.data());
            std::copy_n(weights.begin(), rows * width, product);
        } else {
            std::ranges::copy(factor, weights.begin());
            std::fill_n(product, rows * width, 0);
            codes.recall(weights.data(), width, product);
        }
    });
}

}  // namespace

void register_ridge(py::module_& module) {
    // Each refers to the hash of its equations, which Python keeps alive.
    py::class_<WeightedCodes>(module, "WeightedCodes")
        .def("__len__", &WeightedCodes::size)
        .def("words", [](const WeightedCodes& list) { return copied(list.codes.words()); })
        .def("weights", [](const WeightedCodes& list) { return copied<double>(list.weights); })
        .def("dual_gram",
             [](const WeightedCodes& list) {
                 return filled<double>({triangle_start(list.size())},
                                       [&](double* out) { list.dual_gram(out); });
             })
        .def("multiply", &multiply_codes);

    py::class_<NormalEquations>(module, "NormalEquations")
        .def(py::init<std::shared_ptr<Hash>, std::size_t>())
        .def_readonly_static("largest_value", &NormalEquations::largest_value)
        .def_readonly_static("largest_weight", &NormalEquations::largest_weight)
        .def_property_readonly("pairs", &NormalEquations::pairs)
        .def_property_readonly("listed", &NormalEquations::listed)
        .def_property_readonly("weighted", &NormalEquations::weighted)
        .def_property_readonly("decayed", &NormalEquations::decayed)
        .def("add", &add_pairs)
        .def("remove", &remove_pairs)
        .def("merge", &NormalEquations::merge, py::call_guard<WithoutGil>())
        .def("widen",
             [](NormalEquations& equations, std::size_t width, const Array<std::int64_t>& places) {
                 equations.widen(width, view(places));
             })
        .def("codes", &NormalEquations::list)
        .def("triangle", &gram_triangle)
        .def("leading_rows", &leading_rows)
        .def("sums", &total_sums)
        .def("bins", &sum_bins)
        .def("start_journal", &NormalEquations::start_journal)
        .def("journal", &journal_of)
        .def("restore_flags", &NormalEquations::restore_flags)
        .def("restore_sums",
             [](NormalEquations& equations, int bin, const Array<double>& sums,
                const Array<std::uint64_t>& checksums) {
                 equations.restore_sums(bin, view(sums), view(checksums));
             })
        .def("restore_codes",
             [](NormalEquations& equations, const Array<std::uint64_t>& words,
                const Array<double>& weights) {
                 equations.restore_codes(view(words), view(weights));
             })
        .def("restore_triangle",
             [](NormalEquations& equations, const py::array& triangle, std::size_t pairs) {
                 equations.restore_triangle(read_matrix(triangle, false).matrix, pairs);
             });
}

}  // namespace assocmem::bindings
