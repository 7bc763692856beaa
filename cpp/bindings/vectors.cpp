#include "bindings/batches.hpp"
#include "bindings/labels.hpp"
#include "vectors/vector_memory.hpp"

namespace assocmem::bindings {
namespace {

using vectors::VectorMemory;

// Reads a lone id, or what `assocmem._inputs.ids.read_ids` returns.
Labels read_ids(py::handle ids, const char* name) {
    if (PyList_Check(ids.ptr())) return read_labels(py::reinterpret_borrow<py::list>(ids), name);
    Labels labels;
    if (is_plain_array(ids)) {
        const auto numbers = ids.cast<Array<std::int64_t>>();
        labels.numbers().assign(numbers.data(), numbers.data() + numbers.size());
    } else {
        labels.push_back(NodeArgument(ids, name).label);
    }
    return labels;
}

std::unique_ptr<VectorMemory> new_vector_memory(std::size_t dim, std::size_t bits, int metric,
                                                std::uint64_t seed, bool centred) {
    return std::make_unique<VectorMemory>(
        vectors::Options{dim, bits, static_cast<vectors::Metric>(metric), seed, centred});
}

void store_vectors(VectorMemory& memory, py::handle ids, const py::array& vectors) {
    const Labels labels = read_ids(ids, "ids");
    const MatrixBatch rows = read_matrix(vectors, true);
    const WithoutGil released;
    memory.store(labels, rows.matrix);
}

// Ids that need no preparing in Python: a lone int or str, a list, or an array of integers.
std::optional<Labels> plain_ids(py::handle ids) {
    PyObject* object = ids.ptr();
    if (!is_plain_array(ids)) {
        const bool is_plain = PyLong_CheckExact(object) || PyUnicode_CheckExact(object) ||
                              PyList_CheckExact(object) ||
                              std::string_view(Py_TYPE(object)->tp_name) == "numpy.int64";
        return is_plain ? std::optional(read_ids(ids, "ids")) : std::nullopt;
    }
    const auto array = py::reinterpret_borrow<py::array>(ids);
    const char kind = array.dtype().kind();
    if (array.ndim() != 1 || (kind != 'i' && kind != 'u')) return std::nullopt;
    const MatrixBatch column = read_matrix(array, false);
    Labels labels;
    Buffer<std::int64_t>& numbers = labels.numbers();
    numbers.resize(column.matrix.rows);
    column.matrix.read(0, numbers.size(), reinterpret_cast<std::uint64_t*>(numbers.data()));
    if (kind == 'u' && std::ranges::any_of(numbers, [](std::int64_t id) { return id < 0; }))
        return std::nullopt;
    return labels;
}

// Does nothing, and returns false, unless the ids are plain and match an array of vectors. In a
// loop over single vectors, preparing them in Python would take a third of the time.
bool store_plain_vectors(VectorMemory& memory, py::handle ids, py::handle vectors) {
    if (!holds_reals(vectors)) return false;
    const auto array = py::reinterpret_borrow<py::array>(vectors);
    if (array.ndim() != 1 && array.ndim() != 2) return false;
    const std::optional<Labels> labels = plain_ids(ids);
    const MatrixBatch rows = read_matrix(array, true);
    if (!labels || rows.matrix.rows != labels->size() ||
        rows.matrix.columns != memory.options().dim)
        return false;
    const WithoutGil released;
    memory.store(*labels, rows.matrix);
    return true;
}

py::tuple recall_vectors(const VectorMemory& memory, const py::array& queries, std::size_t k,
                         py::handle among) {
    const MatrixBatch rows = read_matrix(queries, true);
    const std::optional<Labels> allowed =
        among.is_none() ? std::nullopt : std::optional(read_ids(among, "among"));
    vectors::Matches matches =
        without_gil([&] { return memory.recall(rows.matrix, k, allowed ? &*allowed : nullptr); });
    Shape shape(queries.shape(), queries.shape() + queries.ndim());
    shape.back() = static_cast<py::ssize_t>(matches.k);
    py::array ids = to_array(std::move(matches.ids), matches.among_texts);
    return py::make_tuple(ids.reshape(shape), Array<float>(shape, matches.scores.data()));
}

Array<float> score_vectors(const VectorMemory& memory, const py::array& queries, py::handle ids) {
    const MatrixBatch rows = read_matrix(queries, true);
    const Labels labels = read_ids(ids, "ids");
    return filled<float>({rows.matrix.rows, labels.size()},
                         [&](float* out) { memory.score(rows.matrix, labels, out); });
}

Array<float> reconstruct_vectors(const VectorMemory& memory, py::handle ids) {
    const Labels labels = read_ids(ids, "ids");
    return filled<float>({labels.size(), memory.options().dim},
                         [&](float* out) { memory.reconstruct(labels, out); });
}

py::dict vector_contents(const VectorMemory& memory) {
    vectors::Contents<Buffer> contents = without_gil([&] { return memory.contents(); });
    py::dict state;
    state["counts"] = to_array(std::move(contents.counts));
    state["centres"] = to_array(std::move(contents.centres));
    state["residuals"] = to_array(std::move(contents.residuals));
    state["statistics"] = to_array(std::move(contents.statistics));
    state["current"] = contents.current;
    state["coarse"] = to_array(std::move(contents.coarse));
    state["fine"] = to_array(std::move(contents.fine));
    state["ids"] = to_array(std::move(contents.ids), false);
    return state;
}

template <class T>
Buffer<T> copy_saved(const py::dict& state, const char* name) {
    const auto array = state[name].cast<Array<T>>();
    return {array.data(), array.data() + array.size()};
}

std::unique_ptr<VectorMemory> restore_vectors(const VectorMemory& empty, const py::dict& state) {
    vectors::Contents<Storage> contents{
        copy_saved<std::int64_t>(state, "counts"),
        copy_saved<float>(state, "centres"),
        copy_saved<float>(state, "residuals"),
        copy_saved<float>(state, "statistics"),
        state["current"].cast<std::size_t>(),
        adopt(state["coarse"].cast<Array<std::uint32_t>>()),
        adopt(state["fine"].cast<Array<std::uint8_t>>()),
        read_ids(state["ids"], "ids"),
    };
    const WithoutGil released;
    return std::make_unique<VectorMemory>(empty.options(), std::move(contents));
}

}  // namespace

void register_vectors(py::module_& module) {
    const py::call_guard<WithoutGil> released;
    py::class_<VectorMemory>(module, "VectorMemory")
        .def(py::init(&new_vector_memory))
        .def("size", &VectorMemory::size, released)
        .def("nbytes", &VectorMemory::nbytes, released)
        .def("merge", &VectorMemory::merge, released)
        .def("store", &store_vectors)
        .def("store_plain", &store_plain_vectors)
        .def("recall", &recall_vectors)
        .def("score", &score_vectors)
        .def("reconstruct", &reconstruct_vectors)
        .def("contents", &vector_contents)
        .def("with_contents", &restore_vectors)
        .def("ids",
             [](const VectorMemory& memory) {
                 return to_array(without_gil([&] { return memory.ids(); }), false);
             })
        .def("contains",
             [](const VectorMemory& memory, py::handle ids) {
                 const Labels labels = read_ids(ids, "ids");
                 return filled<bool>({labels.size()},
                                     [&](bool* out) { memory.contains(labels, out); });
             })
        .def("remove", [](VectorMemory& memory, py::handle ids) {
            const Labels labels = read_ids(ids, "ids");
            const WithoutGil without;
            memory.remove(labels);
        });
}

}  // namespace assocmem::bindings
