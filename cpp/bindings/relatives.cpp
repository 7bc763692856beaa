#include "bindings/batches.hpp"
#include "bindings/lone_keys.hpp"
#include "memory/bloom_filter.hpp"
#include "memory/corrector.hpp"
#include "memory/lernmatrix.hpp"

namespace assocmem::bindings {
namespace {

using Words = Array<std::uint64_t>;

template <class Owner>
Words copy_words(const Owner& owner) {
    return filled<std::uint64_t>({owner.words()},
                                 [&](auto* out) { owner.copy_words({out, owner.words()}); });
}

template <class Owner, void (Owner::*take)(std::span<const std::uint64_t>)>
void take_words(Owner& owner, const Words& array) {
    const std::span<const std::uint64_t> words = view(array);
    const WithoutGil released;
    (owner.*take)(words);
}

template <class T, void (BloomFilter::*answer)(const Keys&, T*) const>
Array<T> ask(const BloomFilter& filter, const py::object& keys) {
    const KeyBatch batch = read_keys(filter.hash(), keys);
    return filled<T>(batch.shape, [&](T* answers) { (filter.*answer)(batch.keys, answers); });
}

bool add_one(BloomFilter& filter, std::uint64_t digest) {
    filter.add_digest(digest);
    return true;
}

bool has_one(BloomFilter& filter, std::uint64_t digest) { return filter.has_digest(digest); }

void register_bloom_filter(py::module_& module) {
    py::class_<BloomFilter>(module, "BloomFilter")
        .def(py::init<std::shared_ptr<SparseHash>>())
        .def("add",
             [](BloomFilter& filter, const py::object& keys) {
                 const KeyBatch batch = read_keys(filter.hash(), keys);
                 const WithoutGil released;
                 filter.add(batch.keys);
             })
        .def("lone_add", &lone_key_function<BloomFilter, add_one>)
        .def("lone_contains", &lone_key_function<BloomFilter, has_one>)
        .def("contains", &ask<bool, &BloomFilter::contains>)
        .def("score", &ask<double, &BloomFilter::score>)
        .def("merge", &BloomFilter::merge, py::call_guard<WithoutGil>())
        .def("copy_words", &copy_words<BloomFilter>)
        .def("merge_words", &take_words<BloomFilter, &BloomFilter::merge_words>);
}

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
    const KeyBatch batch = read_keys(*hash, keys);
    read_values(batch, values, value_dim, "values");
    const WithoutGil released;
    return std::make_unique<Corrector>(hash, code_bits, seed, batch.keys);
}

std::unique_ptr<Corrector> restore(const std::shared_ptr<Hash>& hash, std::size_t code_bits,
                                   const Array<double>& centre, const Words& codes,
                                   const Array<float>& weights) {
    return std::make_unique<Corrector>(hash, code_bits, view(centre), view(codes), view(weights));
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

void register_relatives(py::module_& module) {
    register_bloom_filter(module);
    register_lernmatrix(module);
    register_corrector(module);
}

}  // namespace assocmem::bindings
