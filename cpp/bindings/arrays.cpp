#include "bindings/batches.hpp"
#include "runtime/parallel.hpp"
#include "transform/row_reader.hpp"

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

}  // namespace

void register_arrays(py::module_& module) {
    module.def("copy_rows32", &copy_rows<float>);
    module.def("copy_rows64", &copy_rows<double>);
}

}  // namespace assocmem::bindings
