#include <pybind11/pybind11.h>

namespace assocmem::bindings {

void register_runtime(pybind11::module_& module);
void register_arrays(pybind11::module_& module);
void register_hashing(pybind11::module_& module);
void register_memory(pybind11::module_& module);
void register_transform(pybind11::module_& module);
void register_graph(pybind11::module_& module);
void register_binary_memories(pybind11::module_& module);
void register_ridge(pybind11::module_& module);
void register_features(pybind11::module_& module);
void register_vectors(pybind11::module_& module);
void register_static_map(pybind11::module_& module);
void register_bloom_filter(pybind11::module_& module);
void register_text(pybind11::module_& module);
void register_c_api(pybind11::module_& module);

}  // namespace assocmem::bindings

PYBIND11_MODULE(_core, module) {
    using namespace assocmem::bindings;
    module.doc() = "The compiled core of assocmem. Private: use the package's own names.";
    register_runtime(module);
    register_arrays(module);
    register_hashing(module);
    register_memory(module);
    register_transform(module);
    register_graph(module);
    register_binary_memories(module);
    register_ridge(module);
    register_features(module);
    register_vectors(module);
    register_static_map(module);
    register_bloom_filter(module);
    register_text(module);
    register_c_api(module);
}
