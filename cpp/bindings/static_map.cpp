// Reading a static map.
#include <atomic>
#include <bit>

#include "bindings/digest_runs.hpp"
#include "bindings/lone_keys.hpp"
#include "bindings/pybind11_private.hpp"
#include "bindings/static_map_arrays.hpp"

namespace assocmem::bindings {

void register_static_map_building(py::module_& module);

namespace {

using LabelArrays = std::tuple<Array<std::uint8_t>, Array<std::uint64_t>, bool>;

std::optional<tables::LabelList> adopt_labels(std::optional<LabelArrays> labels) {
    if (!labels) return std::nullopt;
    auto& [bytes, ends, is_text] = *labels;
    return tables::LabelList(adopt(std::move(bytes)), adopt(std::move(ends)), is_text);
}

// A map that gives its values as Python objects. All methods need the GIL.
class PythonMap : public tables::StaticMap {
  public:
    PythonMap(std::size_t count, const Array<std::uint64_t>& shards, Array<std::uint64_t> words,
              const py::dtype& dtype, bool holds_rows, const Array<std::uint64_t>& ranges,
              unsigned check_bits, std::uint64_t seed, std::optional<LabelArrays> labels)
        : StaticMap({count, read_shards(shards), adopt(std::move(words))},
                    read_coding(dtype, ranges, check_bits), seed, adopt_labels(std::move(labels))),
          dtype_(dtype),
          holds_rows_(holds_rows),
          label_objects_(this->labels() != nullptr ? std::min(this->labels()->size(), cached) : 0) {
        if (holds_rows ? this->labels() != nullptr : width() != 1) {
            throw py::value_error("the values' shape does not match their ranges");
        }
    }

    bool holds_rows() const { return holds_rows_; }

    // A new reference to the value that is not a row, None for an unknown key, or null for an
    // error.
    [[gnu::always_inline]] PyObject* find(Digest key) {
        std::uint64_t bits = 0;
        if (!look_up(key, bits)) Py_RETURN_NONE;
        if (labels() != nullptr) return label(static_cast<std::uint32_t>(bits));
        switch (scalar()) {
            case Scalar::int64:
                return PyLong_FromLongLong(static_cast<std::int64_t>(bits));
            case Scalar::int32:
                return PyLong_FromLong(static_cast<std::int32_t>(bits));
            case Scalar::int16:
                return PyLong_FromLong(static_cast<std::int16_t>(bits));
            case Scalar::int8:
                return PyLong_FromLong(static_cast<std::int8_t>(bits));
            case Scalar::boolean:
                return PyBool_FromLong(bits != 0 ? 1 : 0);
            case Scalar::float64:
                return PyFloat_FromDouble(std::bit_cast<double>(bits));
            case Scalar::float32:
            case Scalar::float16:
                return numpy_scalar(&bits, dtype_).release().ptr();
            default:
                return PyLong_FromUnsignedLongLong(bits);
        }
    }

    py::object find_any(const py::object& prepared) {
        const ExactKeys key(prepared, Doubt::only_one);
        DigestRun run;
        run.read_each(digest(), key, 0, 1);
        if (!holds_rows_)
            return checked(find({run.low[0], static_cast<std::uint32_t>(run.high[0])}));
        py::array row(dtype_, Shape{static_cast<py::ssize_t>(width())});
        bool found = false;
        look_up(run, &found, row.mutable_data(), nullptr);
        return found ? py::object(row) : py::none();
    }

    Array<bool> contains(const py::object& prepared) const {
        const ExactKeys keys(prepared, Doubt::refuse);
        Array<bool> found(keys.shape());
        bool* out = found.mutable_data();
        for_each_digest_run(keys, digest(), [&](std::size_t first, const DigestRun& run) {
            look_up(run, out + first, nullptr, nullptr);
        });
        return found;
    }

    // For numbers, `fallback` is one row in the values' own type, or None to raise KeyError.
    py::array get(const py::object& prepared, const py::object& fallback) {
        const ExactKeys keys(prepared, Doubt::refuse);
        if (labels() != nullptr) return get_labels(keys, fallback);
        if (!fallback.is_none()) {
            const auto row = py::array::ensure(fallback, py::array::c_style);
            if (!row || std::cmp_not_equal(row.nbytes(), row_bytes()) || !is_aligned(row)) {
                throw py::value_error("the default must be one row of values");
            }
            return get_numbers(keys, row.data(), nullptr);
        }
        std::atomic<std::size_t> missing = keys.size();
        py::array values = get_numbers(keys, nullptr, &missing);
        if (missing == keys.size()) return values;
        py::set_error(PyExc_KeyError, py::make_tuple(keys.key(missing)));
        throw py::error_already_set();
    }

  private:
    // The first labels, which are the most frequent ones as a rule, are kept as objects.
    static constexpr std::size_t cached = 1 << 16;

    PyObject* label(std::uint32_t index) {
        if (index < cached && label_objects_[index]) return Py_NewRef(label_objects_[index].ptr());
        const std::span<const std::uint8_t> content = (*labels())[index];
        const auto* bytes = reinterpret_cast<const char*>(content.data());
        PyObject* object = labels()->is_text()
                               ? PyUnicode_DecodeUTF8(bytes, std::ssize(content), "surrogatepass")
                               : PyBytes_FromStringAndSize(bytes, std::ssize(content));
        if (index < cached) label_objects_[index] = py::reinterpret_borrow<py::object>(object);
        return object;
    }

    // Lowers `missing`, unless it is null, to the index of the first unknown key.
    py::array get_numbers(const ExactKeys& keys, const void* fallback,
                          std::atomic<std::size_t>* missing) const {
        Shape shape = keys.shape();
        if (holds_rows_) shape.push_back(static_cast<py::ssize_t>(width()));
        py::array values(dtype_, shape);
        auto* out = static_cast<std::byte*>(values.mutable_data());
        for_each_digest_run(keys, digest(), [&](std::size_t first, const DigestRun& run) {
            std::array<bool, DigestRun::capacity> found;
            look_up(run, found.data(), out + first * row_bytes(), fallback);
            if (missing == nullptr) return;
            const auto* unknown = static_cast<bool*>(std::memchr(found.data(), 0, run.count));
            if (unknown == nullptr) return;
            const std::size_t index = first + (unknown - found.data());
            for (std::size_t seen = *missing; index < seen;)
                missing->compare_exchange_weak(seen, index);
        });
        return values;
    }

    py::array get_labels(const ExactKeys& keys, const py::object& fallback) {
        constexpr std::uint32_t unknown = ~std::uint32_t{0};
        const py::array indices = get_numbers(keys, &unknown, nullptr);
        const auto* index = static_cast<const std::uint32_t*>(indices.data());
        py::array objects(py::dtype("O"), keys.shape());  // which starts as null pointers
        auto** out = static_cast<PyObject**>(objects.mutable_data());
        for (std::size_t i = 0; i < keys.size(); ++i) {
            out[i] = index[i] == unknown ? Py_NewRef(fallback.ptr()) : label(index[i]);
            if (out[i] == nullptr || (i % 65536 == 65535 && PyErr_CheckSignals() != 0)) {
                throw py::error_already_set();
            }
        }
        return objects;
    }

    py::dtype dtype_;
    bool holds_rows_;
    std::vector<py::object> label_objects_;
};

using MapBase = LoneKeyBase<PythonMap>;

[[gnu::always_inline]] inline bool digest_lone(const PythonMap* map, PyObject* key,
                                               Digest& digest) {
    return map != nullptr &&
           visit_lone<true>(key, [&](auto content, auto kind) __attribute__((always_inline)) {
               digest = map->digest()(content, kind);
           });
}

PyObject* map_find(PyObject* self, PyObject* key) {
    PythonMap* map = MapBase::native_of(self);
    Digest digest{};
    if (digest_lone(map, key, digest) && !map->holds_rows()) return map->find(digest);
    return PyObject_CallMethod(self, "_find_any", "(O)", key);
}

PyObject* map_subscript(PyObject* self, PyObject* key) {
    PyObject* value = map_find(self, key);
    if (value != Py_None) return value;
    Py_DECREF(value);
    PyObject* arguments = PyTuple_Pack(1, key);  // or a tuple would be taken for the arguments
    if (arguments != nullptr) PyErr_SetObject(PyExc_KeyError, arguments);
    Py_XDECREF(arguments);
    return nullptr;
}

int map_contains(PyObject* self, PyObject* key) {
    const PythonMap* map = MapBase::native_of(self);
    Digest digest{};
    std::uint64_t unused = 0;
    if (digest_lone(map, key, digest)) return map->look_up(digest, unused) ? 1 : 0;
    return ask_method(self, "_contains_any", key);
}

}  // namespace

void register_static_map(py::module_& module) {
    using Words = const Array<std::uint64_t>&;
    register_static_map_building(module);
    py::class_<tables::StaticMap>(module, "CoreStaticMap");  // NOLINT(bugprone-unused-raii)
    py::class_<PythonMap, tables::StaticMap>(module, "StaticMap")
        .def(py::init<std::size_t, Words, Array<std::uint64_t>, const py::dtype&, bool, Words,
                      unsigned, std::uint64_t, std::optional<LabelArrays>>())
        .def("find", &PythonMap::find_any)
        .def("contains", &PythonMap::contains)
        .def("get", &PythonMap::get);
    static std::array<PyMethodDef, 2> methods{{{"_find", map_find, METH_O, nullptr}}};
    MapBase::define(module, "assocmem._core.StaticMapBase",
                    {{Py_mp_subscript, reinterpret_cast<void*>(map_subscript)},
                     {Py_sq_contains, reinterpret_cast<void*>(map_contains)}},
                    methods.data());
}

}  // namespace assocmem::bindings
