#include "memory/bloom_filter.hpp"

#include "bindings/batches.hpp"
#include "bindings/lone_keys.hpp"
#include "bindings/words.hpp"

namespace assocmem::bindings {
namespace {

// Lone keys are added under the GIL alone. So it counts, also under the GIL, the calls that write
// without it.
class PythonFilter : public BloomFilter {
  public:
    using BloomFilter::BloomFilter;

    bool has_writers() const { return writers_ > 0; }

    template <class Write>
    void write(const Write& call) {
        ++writers_;
        const std::unique_ptr<int, void (*)(int*)> done(&writers_, [](int* count) { --*count; });
        without_gil(call);
    }

  private:
    int writers_ = 0;
};

template <class T, void (BloomFilter::*answer)(const Keys&, T*) const, Doubt doubt = Doubt::refuse>
Array<T> ask_filter(const PythonFilter& filter, const py::object& keys) {
    const KeyBatch batch = read_keys(filter.hash(), keys, doubt);
    return filled<T>(batch.shape, [&](T* answers) { (filter.*answer)(batch.keys, answers); });
}

using FilterBase = LoneKeyBase<PythonFilter>;

// Returns the filter, and sets `digest`, if the key is a lone and exact one of the usual kinds.
template <bool takes_tuples>
[[gnu::always_inline]] inline PythonFilter* read_lone(PyObject* self, PyObject* key,
                                                      std::uint64_t& digest) {
    PythonFilter* filter = FilterBase::native_of(self);
    const auto visit = [&digest, filter](auto content, auto kind) __attribute__((always_inline)) {
        digest = filter->digest_of(content, kind);
    };
    const bool exact = filter != nullptr && filter->hash().dim() == 0;
    return exact && visit_lone<takes_tuples>(key, visit) ? filter : nullptr;
}

PyObject* filter_add(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                     PyObject* names) {
    std::uint64_t digest = 0;
    if (count == 1 && names == nullptr) {
        PythonFilter* filter = read_lone<false>(self, arguments[0], digest);
        if (filter != nullptr && !filter->has_writers()) {
            filter->add_digest(digest);
            Py_RETURN_NONE;
        }
    }
    const auto general =
        py::reinterpret_steal<py::object>(PyObject_GetAttrString(self, "_add_any"));
    return general ? PyObject_Vectorcall(general.ptr(), arguments, count, names) : nullptr;
}

PyObject* filter_has_lone(PyObject* self, PyObject* key) {
    std::uint64_t digest = 0;
    const PythonFilter* filter = read_lone<false>(self, key, digest);
    if (filter == nullptr) Py_RETURN_NONE;
    return PyBool_FromLong(filter->has_digest(digest) ? 1 : 0);
}

int filter_contains(PyObject* self, PyObject* key) {
    std::uint64_t digest = 0;
    const PythonFilter* filter = read_lone<true>(self, key, digest);
    if (filter == nullptr) return ask_method(self, "_contains_any", key);
    return filter->has_digest(digest) ? 1 : 0;
}

// CPython calls a built-in method fastest on an instance of the very class that it was made for.
py::object add_method(const py::type& owner) {
    static PyMethodDef definition{
        "add", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(filter_add)),
        METH_FASTCALL | METH_KEYWORDS,
        "add($self, keys)\n--\n\nSet the bits of one key, or of a batch."};
    return checked(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(owner.ptr()), &definition));
}

}  // namespace

void register_bloom_filter(py::module_& module) {
    using std::size_t;
    py::class_<BlockHash, SparseHash, std::shared_ptr<BlockHash>>(module, "BlockHash")
        .def(py::init<size_t, size_t, size_t, std::uint64_t>());
    py::class_<PythonFilter>(module, "BloomFilter")
        .def(py::init<std::shared_ptr<SparseHash>>())
        .def(py::init([](const std::shared_ptr<SparseHash>& hash, const Words& words) {
            return std::make_unique<PythonFilter>(hash, adopt(words));
        }))
        .def("add",
             [](PythonFilter& filter, const py::object& keys) {
                 const KeyBatch batch = read_keys(filter.hash(), keys);
                 filter.write([&] { filter.add(batch.keys); });
             })
        .def("contains", &ask_filter<bool, &BloomFilter::contains>)
        .def("contains_one", &ask_filter<bool, &BloomFilter::contains, Doubt::only_one>)
        .def("score", &ask_filter<double, &BloomFilter::score>)
        .def("merge", [](PythonFilter& filter,
                         const PythonFilter& other) { filter.write([&] { filter.merge(other); }); })
        .def("copy_words", &copy_words<PythonFilter>);

    module.def("bloom_add_method", &add_method);
    static std::array<PyMethodDef, 2> methods{{{"_has_lone", filter_has_lone, METH_O, nullptr}}};
    FilterBase::define(module, "assocmem._core.BloomFilterBase",
                       {{Py_sq_contains, reinterpret_cast<void*>(filter_contains)}},
                       methods.data());
}

}  // namespace assocmem::bindings
