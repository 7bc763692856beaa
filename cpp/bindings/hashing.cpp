#include "bindings/batches.hpp"
#include "hashing/exact_hashes.hpp"
#include "hashing/tile_hash.hpp"
#include "hashing/vector_hashes.hpp"

namespace assocmem::bindings {
namespace {

template <class Class, class... Bases>
using Shared = py::class_<Class, Bases..., std::shared_ptr<Class>>;

// Unless the keys are `prepared`, these two take only plain ones, and otherwise return None.

py::object bits(const DenseHash& hash, const py::object& keys, bool prepared) {
    if (!prepared && !is_plain_keys(hash, keys)) return py::none();
    const KeyBatch batch = read_keys(hash, keys);
    return filled<std::uint8_t>(batch.shape_with(ceil_div(hash.size(), 8)),
                                [&](auto* out) { hash.pack(batch.keys, out); });
}

py::object entries(const SparseHash& hash, const py::object& keys, bool prepared) {
    if (!prepared && !is_plain_keys(hash, keys)) return py::none();
    const KeyBatch batch = read_keys(hash, keys);
    const Shape shape = batch.shape_with(hash.active());
    Array<std::int64_t> rows(shape);
    std::int64_t* row_data = rows.mutable_data();
    return py::make_tuple(rows, filled<std::int8_t>(shape, [&](auto* signs) {
                              hash.list(batch.keys, row_data, signs);
                          }));
}

}  // namespace

void register_hashing(py::module_& module) {
    using std::size_t, std::uint64_t;
    Shared<Hash>(module, "Hash")
        .def_property_readonly("dim", &Hash::dim)
        .def_property_readonly("size", &Hash::size)
        .def_property_readonly("active", &Hash::active);
    Shared<DenseHash, Hash>(module, "DenseHash").def("bits", &bits);
    Shared<SparseHash, Hash>(module, "SparseHash").def("entries", &entries);

    Shared<DenseExactHash, DenseHash>(module, "DenseExactHash").def(py::init<size_t, uint64_t>());
    Shared<SparseExactHash, SparseHash>(module, "SparseExactHash")
        .def(py::init<size_t, size_t, uint64_t>());
    Shared<SignHash, DenseHash>(module, "SignHash")
        .def(py::init<size_t, size_t, double, uint64_t>());
    Shared<TopHash, SparseHash>(module, "TopHash")
        .def(py::init<size_t, size_t, size_t, double, uint64_t>());
    Shared<BucketHash, SparseHash>(module, "BucketHash")
        .def(py::init<size_t, size_t, size_t, double, uint64_t>());
    Shared<TileHash, SparseHash>(module, "TileHash")
        .def(py::init<std::vector<double>, std::vector<double>, size_t, size_t, uint64_t>());
}

}  // namespace assocmem::bindings
