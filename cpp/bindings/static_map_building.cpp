// The steps that build a static map: digest the keys, code the values, and solve.
#include <bit>

#include "bindings/digest_runs.hpp"
#include "bindings/static_map_arrays.hpp"

namespace assocmem::bindings {
namespace {

// Gives NumPy the memory of a Storage or a Buffer.
template <class Items>
auto hand_over(Items items) {
    using Item = std::remove_reference_t<decltype(*items.data())>;
    auto owned = std::make_unique<Items>(std::move(items));
    const py::capsule owner(owned.get(), [](void* held) { delete static_cast<Items*>(held); });
    const Items& kept = *owned.release();
    return Array<Item>(static_cast<py::ssize_t>(kept.size()), kept.data(), owner);
}

template <class T>
Array<T> copy_to_storage(std::span<const T> items) {
    Storage<T> copy(items.size());
    std::ranges::copy(items, copy.data());
    return hand_over(std::move(copy));
}

Doubt doubt_for(bool many_values) { return many_values ? Doubt::many : Doubt::one; }

// `solve` takes the digests, so that it can free them before it makes the table.
struct KeyDigests {
    tables::Digests digests;
    Shape shape;
};

KeyDigests digest_keys(const py::object& prepared, bool many_values, std::uint64_t seed) {
    const ExactKeys keys(prepared, doubt_for(many_values));
    KeyDigests result{tables::Digests(keys.size()), keys.shape()};
    for_each_digest_run(keys, QuickDigest(seed), [&](std::size_t first, const DigestRun& run) {
        result.digests.write(first, run);
    });
    return result;
}

KeyDigests join_digests(const Array<std::uint64_t>& low, const Array<std::uint32_t>& high) {
    if (low.size() != high.size()) throw py::value_error("each digest needs both of its parts");
    KeyDigests result{tables::Digests(low.size()), {low.size()}};
    std::ranges::copy(view(low), result.digests.low.begin());
    std::ranges::copy(view(high), result.digests.high.begin());
    return result;
}

py::tuple split_digests(KeyDigests& keys) {
    return py::make_tuple(hand_over(std::move(keys.digests.low)),
                          hand_over(std::move(keys.digests.high)));
}

// The key of both rows, or None if their keys differ.
py::object common_key(const py::object& prepared, bool many_values, std::size_t first,
                      std::size_t second) {
    const ExactKeys keys(prepared, doubt_for(many_values));
    if (std::max(first, second) >= keys.size()) throw py::index_error("there is no such key");
    const auto identity = [&](std::size_t row) {
        std::pair<int, std::string> result;
        keys.for_each(row, row + 1, [&]<class Content>(Content content, auto kind) {
            if constexpr (std::is_integral_v<Content>) {
                result = {kind, std::to_string(content)};
            } else {
                result = {static_cast<int>(kind),
                          {reinterpret_cast<const char*>(content.data()), content.size()}};
            }
        });
        return result;
    };
    return identity(first) == identity(second) ? keys.key(first) : py::none();
}

// A list of nothing but floats, or of nothing but ints that fit int64, as an array. NumPy takes
// as long to convert one as the rest of a build does.
py::object plain_values(const py::list& values) {
    const auto convert = [&]<class T>(T, const auto& read) -> py::object {
        Array<T> array(static_cast<py::ssize_t>(values.size()));
        // Allocating may have run a finaliser, and nothing below runs Python code.
        if (std::cmp_not_equal(array.size(), values.size())) return py::none();
        PyObject* const* items = PySequence_Fast_ITEMS(values.ptr());
        for (T& number : mutable_view(array)) {
            if (!read(*items++, number)) return py::none();
        }
        return py::object(std::move(array));
    };
    if (values.empty()) return py::none();
    PyObject* first = PyList_GET_ITEM(values.ptr(), 0);
    if (PyFloat_CheckExact(first)) {
        return convert(double{}, [](PyObject* item, double& number) {
            if (!PyFloat_CheckExact(item)) return false;
            number = PyFloat_AS_DOUBLE(item);
            return true;
        });
    }
    if (!PyLong_CheckExact(first)) return py::none();
    return convert(std::int64_t{}, [](PyObject* item, std::int64_t& number) {
        return PyLong_CheckExact(item) && read_int64(item, number);
    });
}

// Returns each label's index, then the bytes and the ends of the distinct ones, and whether they
// are text.
py::tuple index_labels(const py::object& prepared) {
    const ExactKeys labels(prepared, Doubt::many);
    Array<std::uint32_t> indices(labels.shape());
    std::uint32_t* out = indices.mutable_data();
    tables::LabelDictionary dictionary;
    std::optional<KeyKind> common;
    const auto add = [&]<class Content>(Content content, auto kind) {
        if constexpr (!std::is_integral_v<Content>) {
            if (!common && (kind == KeyKind::text || kind == KeyKind::bytes)) common = kind;
            if (kind == common) return static_cast<void>(*out++ = dictionary.index_of(content));
        }
        throw py::type_error("the labels are of different types");
    };
    const auto add_all = [&] {
        constexpr std::size_t step = 1 << 16;
        for (std::size_t begin = 0; begin < labels.size(); begin += step) {
            labels.for_each(begin, std::min(begin + step, labels.size()), add);
            poll_interrupt();
        }
    };
    labels.needs_gil() ? add_all() : without_gil(add_all);
    return py::make_tuple(indices, copy_to_storage(dictionary.bytes()),
                          copy_to_storage(dictionary.ends()), common != KeyKind::bytes);
}

Array<std::uint64_t> value_ranges(const py::array& values) {
    const MatrixBatch rows = read_matrix(values, true);
    return filled<std::uint64_t>({rows.matrix.columns, std::size_t{3}}, [&](std::uint64_t* out) {
        for (const auto [lowest, highest, ones] : tables::ranges_of(rows.matrix)) {
            *out++ = lowest;
            *out++ = highest;
            *out++ = ones;
        }
    });
}

py::handle clash_type;  // the module keeps it alive

py::tuple solve_table(KeyDigests& keys, const py::array& values, const Array<std::uint64_t>& ranges,
                      unsigned check_bits, std::optional<unsigned> shard_bits) {
    const MatrixBatch rows = read_matrix(values, true);
    const tables::ValueCoding coding = read_coding(values.dtype(), ranges, check_bits);
    if (shard_bits > 32U) throw py::value_error("there are at most 2**32 shards");
    try {
        tables::Digests digests = std::move(keys.digests);
        tables::Solution solution = without_gil(
            [&] { return tables::solve(std::move(digests), rows.matrix, coding, shard_bits); });
        return py::make_tuple(solution.keys, shard_rows(solution.shards),
                              hand_over(std::move(solution.words)));
    } catch (const tables::Clash& clash) {
        py::set_error(clash_type, py::make_tuple(clash.first, clash.second));
        throw py::error_already_set();
    }
}

}  // namespace

void register_static_map_building(py::module_& module) {
    clash_type = py::exception<tables::Clash>(module, "Clash");
    py::class_<KeyDigests>(module, "KeyDigests")
        .def(py::init(&join_digests))
        .def_property_readonly(
            "shape", [](const KeyDigests& keys) { return py::tuple(py::cast(keys.shape)); })
        .def("split", &split_digests)
        .def("solve", &solve_table);
    module.def("digest_keys", &digest_keys);
    module.def("common_key", &common_key);
    module.def("plain_values", &plain_values);
    module.def("index_labels", &index_labels);
    module.def("value_ranges", &value_ranges);
    module.def("shard_bits_for", &tables::shard_bits_for);
}

}  // namespace assocmem::bindings
