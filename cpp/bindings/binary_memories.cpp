#include "bindings/batches.hpp"
#include "bindings/words.hpp"
#include "memory/corrector.hpp"
#include "memory/lernmatrix.hpp"

namespace assocmem::bindings {
namespace {

void register_lernmatrix(py::module_& module) {
    py::class_<Lernmatrix>(module, "Lernmatrix")
        .def(py::init<std::size_t, std::size_t>())
        .def("store",
             [](Lernmatrix& matrix, const py::array& keys, const py::array& values) {
                 const MatrixBatch inputs = read_matrix(keys, true);
                 const MatrixBatch outputs = read_matrix(values, true);
                 const WithoutGil released;
                 matrix.store(inputs.matrix, outputs.matrix);
             })
        .def("recall",
             [](const Lernmatrix& matrix, const py::array& keys) {
                 const MatrixBatch cues = read_matrix(keys, true);
                 return filled<bool>({cues.matrix.rows, matrix.value_dim()},
                                     [&](bool* values) { matrix.recall(cues.matrix, values); });
             })
        .def("copy_words", &copy_words<Lernmatrix>)
        .def("set_words", &take_words<Lernmatrix, &Lernmatrix::set_words>);
}

template <auto part>
auto view_of(const py::object& self) {
    return borrowed((self.cast<const Corrector&>().*part)(), self);
}

// The values are the caller's to keep: they are here to have their shape checked first.
std::unique_ptr<Corrector> learn(const std::shared_ptr<Hash>& hash, std::size_t code_bits,
                                 std::uint64_t seed, const py::array& keys, const py::array& values,
                                 std::size_t value_dim) {
    const KeyBatch batch = read_pairs(*hash, keys, values, value_dim).keys;
    const WithoutGil released;
    return std::make_unique<Corrector>(hash, code_bits, seed, batch.keys);
}

std::unique_ptr<Corrector> restore(const std::shared_ptr<Hash>& hash, std::size_t code_bits,
                                   const Array<double>& centre, const Words& codes,
                                   const Array<float>& weights) {
    return std::make_unique<Corrector>(hash, code_bits, view(centre), view(codes),
                                       adopt<float>(weights));
}

py::tuple identify(const Corrector& corrector, const py::array& keys) {
    const KeyBatch batch = read_keys(corrector.hash(), keys);
    Array<std::int64_t> indices(batch.shape);
    std::int64_t* index_data = indices.mutable_data();
    return py::make_tuple(indices, filled<double>(batch.shape, [&](double* agreements) {
                              corrector.identify(batch.keys, index_data, agreements);
                          }));
}

void register_corrector(py::module_& module) {
    py::class_<Corrector>(module, "Corrector")
        .def_static("learn", &learn)
        .def_static("restore", &restore)
        .def("identify", &identify)
        .def("centre", &view_of<&Corrector::centre>)
        .def("codes", &view_of<&Corrector::codes>)
        .def("weights", &view_of<&Corrector::weights>)
        .def("learned_as", &view_of<&Corrector::learned_as>);
}

}  // namespace

void register_binary_memories(py::module_& module) {
    register_lernmatrix(module);
    register_corrector(module);
}

}  // namespace assocmem::bindings
