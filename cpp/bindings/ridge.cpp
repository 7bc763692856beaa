#include <algorithm>

#include "bindings/batches.hpp"
#include "memory/codes.hpp"
#include "memory/normal_equations.hpp"

namespace assocmem::bindings {
namespace {

template <auto method>
void take_pairs(NormalEquations& equations, const py::object& keys, const py::array& values,
                std::size_t value_dim) {
    const KeyBatch batch = read_keys(equations.hash(), keys);
    const MatrixBatch targets = read_values(batch, values, value_dim, "values");
    const WithoutGil released;
    (equations.*method)(batch.keys, targets.matrix);
}

// Like the other borrowed arrays here, this is spoilt by the next change to the equations.
Array<std::int64_t> triangle(const py::object& self) {
    auto& equations = self.cast<NormalEquations&>();
    return borrowed(without_gil([&] { return equations.triangle(); }), self);
}

Array<std::int32_t> overlaps(const CodeList& codes, std::size_t begin, std::size_t end) {
    if (begin > end || end > codes.size()) throw py::index_error("no such codes");
    return filled<std::int32_t>({end - begin, end},
                                [&](auto* counts) { codes.overlaps(begin, end, counts); });
}

// B x, or B' x if `transposed`.
Array<double> multiply(const CodeList& codes, const Array<double>& x, bool transposed) {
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
            codes.spread(factor.data(), width, weights.data());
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
    py::class_<CodeList>(module, "CodeList")
        .def("__len__", &CodeList::size)
        .def("words",
             [](const py::object& self) {
                 return borrowed(self.cast<const CodeList&>().words(), self);
             })
        .def("overlaps", &overlaps)
        .def("multiply", &multiply);

    py::class_<NormalEquations>(module, "NormalEquations")
        .def(py::init<std::shared_ptr<Hash>, std::size_t>())
        .def_readonly_static("largest_value", &NormalEquations::largest_value)
        .def_property_readonly("pairs", &NormalEquations::pairs)
        .def_property_readonly("listed", &NormalEquations::listed)
        .def("add", &take_pairs<&NormalEquations::add>)
        .def("remove", &take_pairs<&NormalEquations::remove>)
        .def("merge", &NormalEquations::merge, py::call_guard<WithoutGil>())
        .def("codes", &NormalEquations::codes, py::return_value_policy::reference_internal)
        .def("triangle", &triangle)
        .def("sums",
             [](const py::object& self) {
                 return borrowed(self.cast<const NormalEquations&>().sums(), self);
             })
        .def("set_sums", [](NormalEquations& equations,
                            const Array<double>& sums) { equations.set_sums(view(sums)); })
        .def("restore_codes",
             [](NormalEquations& equations, const Array<std::uint64_t>& words) {
                 equations.restore_codes(view(words));
             })
        .def("restore_triangle",
             [](NormalEquations& equations, const Array<std::int64_t>& counts, std::size_t pairs) {
                 equations.restore_triangle(view(counts), pairs);
             });
}

}  // namespace assocmem::bindings
