#include "memory/memory.hpp"

#include <algorithm>
#include <optional>

#include "bindings/batches.hpp"

namespace assocmem::bindings {
namespace {

// Whether `where` is a list with a boolean for each entry of one vector of values.
bool is_plain_mask(py::handle where, py::handle values, std::size_t value_dim) {
    if (value_dim == 0 || !PyList_CheckExact(where.ptr()) || py::len(where) != value_dim)
        return false;
    if (!PyList_CheckExact(values.ptr()) && !PyTuple_CheckExact(values.ptr())) return false;
    const std::span flags(PySequence_Fast_ITEMS(where.ptr()), value_dim);
    return std::ranges::all_of(flags, [](PyObject* flag) { return PyBool_Check(flag); });
}

// In these, a `value_dim` of 0 stands for scalar values, which have no axis of their own.
// Unless their input is `prepared`, `recall` and `store` take only what is plain, and otherwise
// return None and false.

template <class T>
py::object recall(const Memory<T>& memory, const py::object& keys, std::size_t value_dim,
                  bool prepared) {
    if (!prepared && !is_plain_keys(memory.hash(), keys)) return py::none();
    const KeyBatch batch = read_keys(memory.hash(), keys);
    const bool scalar = value_dim == 0 && memory.width() == 1;
    if (scalar && batch.shape.empty()) {
        T value = 0;
        without_gil([&] { memory.recall(batch.keys, &value); });
        return numpy_scalar(&value, py::dtype::of<T>());
    }
    return filled<T>(scalar ? batch.shape : batch.shape_with(memory.width()),
                     [&](T* values) { memory.recall(batch.keys, values); });
}

template <class T>
bool store(Memory<T>& memory, const py::object& keys, const py::object& values,
           std::size_t value_dim, double rate, const py::object& where, bool prepared) {
    const bool masked = !where.is_none();
    if (!prepared && !(is_plain_keys(memory.hash(), keys) && is_plain_numbers(values) &&
                       (!masked || is_plain_mask(where, values, value_dim)))) {
        return false;
    }
    const auto [batch, targets] = read_pairs(memory.hash(), keys, values, value_dim);
    std::optional<MatrixBatch> mask;
    if (masked) mask = read_values(batch, where, value_dim, "where");
    const WithoutGil released;
    memory.store(batch.keys, targets.matrix, rate, mask ? &mask->matrix : nullptr);
    return true;
}

template <class T>
FitReport fit(Memory<T>& memory, const py::object& keys, const py::array& values,
              std::size_t value_dim, double tolerance, std::size_t max_iterations, bool warm_start,
              bool strict, const py::object& progress) {
    const auto [batch, targets] = read_pairs(memory.hash(), keys, values, value_dim);
    FitOptions options{tolerance, max_iterations, warm_start, strict, {}};
    if (!progress.is_none()) {
        options.progress = [&](std::size_t iteration, double residual) {
            const WithGil gil;
            progress(iteration, residual);
        };
    }
    const WithoutGil released;
    return memory.fit(batch.keys, targets.matrix, options);
}

template <class T>
void register_memory_of(py::module_& module, const char* name) {
    py::class_<Memory<T>>(module, name)
        .def(py::init<std::shared_ptr<Hash>, std::size_t>(), py::call_guard<WithoutGil>())
        .def(py::init(
            [](const std::shared_ptr<Hash>& hash, std::size_t width, const Array<T>& weights) {
                return std::make_unique<Memory<T>>(hash, width, adopt<T>(weights));
            }))
        .def("recall", &recall<T>)
        .def("store", &store<T>)
        .def("fit", &fit<T>)
        .def("weights",
             [](const py::object& self) {
                 return borrowed(self.cast<const Memory<T>&>().weights(), self);
             })
        .def("copy_weights", [](const Memory<T>& memory, std::size_t rows) {
            const std::size_t count = memory.weights().size();
            const std::size_t padded = std::max(count, rows * memory.width());
            return filled<T>({padded}, [&](T* out) {
                memory.copy_weights({out, count});
                std::fill(out + count, out + padded, T{0});
            });
        });
}

}  // namespace

void register_memory(py::module_& module) {
    py::class_<FitReport>(module, "FitReport")
        .def_property_readonly("outcome",
                               [](const FitReport& report) {
                                   constexpr std::array names{"converged", "inconsistent",
                                                              "out of iterations",
                                                              "out of precision"};
                                   return names.at(static_cast<std::size_t>(report.outcome));
                               })
        .def_readonly("pairs", &FitReport::pairs)
        .def_readonly("iterations", &FitReport::iterations)
        .def_readonly("residual", &FitReport::residual)
        .def_readonly("max_error", &FitReport::max_error)
        .def_readonly("conflict", &FitReport::conflict);
    register_memory_of<float>(module, "Memory32");
    register_memory_of<double>(module, "Memory64");
}

}  // namespace assocmem::bindings
