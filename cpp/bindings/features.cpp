#include "transform/features.hpp"

#include "bindings/batches.hpp"
#include "transform/structured_projection.hpp"

namespace assocmem::bindings {
namespace {

template <class T>
bool random_features(const py::array& x, Array<T> out, const Array<T>& flips, double amplitude,
                     const Array<T>& frequencies, const Array<T>& phases) {
    if (x.ndim() != 2 || out.ndim() != 2 || out.shape(0) != x.shape(0)) {
        throw py::value_error("expected matrices, with a row of out for each row of x");
    }
    const MatrixBatch rows = read_matrix(x, true);
    const FeatureMap<T> map{view(flips), static_cast<std::size_t>(out.shape(1)),
                            static_cast<T>(amplitude), view(frequencies), view(phases)};
    T* features = out.mutable_data();
    const WithoutGil released;
    return map.apply(rows.matrix, features);
}

template <class T>
void register_features_of(py::module_& module) {
    module.def("random_features", &random_features<T>, py::arg("x"), py::arg("out").noconvert(),
               py::arg("flips"), py::arg("amplitude"), py::arg("frequencies"), py::arg("phases"));
}

}  // namespace

void register_features(py::module_& module) {
    module.def("projection_shape", [](std::size_t width, std::size_t count) {
        const ProjectionShape shape(width, count);
        return py::make_tuple(shape.rounds(), shape.block);
    });
    register_features_of<float>(module);
    register_features_of<double>(module);
}

}  // namespace assocmem::bindings
