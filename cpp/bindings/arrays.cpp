#include "bindings/arrow.hpp"
#include "bindings/batches.hpp"
#include "inputs/row_reader.hpp"
#include "runtime/parallel.hpp"

namespace assocmem::bindings {
namespace {

template <class T>
Array<T> copy_rows(const py::array& array) {
    const MatrixBatch batch = read_matrix(array, true);
    const InputMatrix& matrix = batch.matrix;
    const std::size_t grain = round_up(4 * grain_for(matrix.columns), row_group(matrix));
    return filled<T>({matrix.rows, matrix.columns}, [&](T* out) {
        parallel_for(matrix.rows, grain, [&](std::size_t begin, std::size_t end) {
            read_rows(matrix, begin, end, out + begin * matrix.columns);
        });
    });
}

// Adds the types in nested lists and tuples to `types`. An array counts as its scalar type.
void add_entry_types(py::handle sequence, py::set& types, int depth) {
    py::object last_type;  // of the last entry, or its dtype
    for (py::ssize_t i = 0; i < Py_SIZE(sequence.ptr()); ++i) {
        const py::handle entry = PySequence_Fast_GET_ITEM(sequence.ptr(), i);
        if (py::type::handle_of(entry).is(last_type)) continue;
        if (depth > 0 && (PyList_Check(entry.ptr()) || PyTuple_Check(entry.ptr()))) {
            add_entry_types(py::reinterpret_borrow<py::object>(entry), types, depth - 1);
        } else if (is_plain_array(entry)) {
            py::dtype dtype = py::reinterpret_borrow<py::array>(entry).dtype();
            if (!dtype.is(last_type)) types.add(dtype.attr("type"));
            last_type = std::move(dtype);
        } else {
            last_type = py::type::of(entry);
            types.add(last_type);
        }
    }
}

py::set entry_types(const py::object& sequence, int depth) {
    if (!PyList_Check(sequence.ptr()) && !PyTuple_Check(sequence.ptr())) {
        throw py::type_error("expected a list or a tuple");
    }
    py::set types;
    add_entry_types(sequence, types, depth);
    return types;
}

}  // namespace

void register_arrays(py::module_& module) {
    module.def("copy_rows32", &copy_rows<float>);
    module.def("copy_rows64", &copy_rows<double>);
    module.def("entry_types", &entry_types);
    module.def("is_plain_numbers", &is_plain_numbers);
    py::class_<ArrowColumn>(module, "ArrowColumn")
        .def_static("read", &read_arrow_strings)
        .def("__len__", [](const ArrowColumn& column) { return column.strings.size(); });
}

}  // namespace assocmem::bindings
