#include "memory/bloom_filter.hpp"

#include "bindings/batches.hpp"
#include "bindings/lone_keys.hpp"
#include "bindings/words.hpp"

namespace assocmem::bindings {
namespace {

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

}  // namespace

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

}  // namespace assocmem::bindings
