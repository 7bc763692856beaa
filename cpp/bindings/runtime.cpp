#include "bindings/support.hpp"
#include "runtime/cpus.hpp"
#include "runtime/lock.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

// threadpoolctl knows a library by a symbol that it exports.
extern "C" PYBIND11_EXPORT std::size_t assocmem_num_threads() { return assocmem::num_threads(); }

namespace assocmem::bindings {

void register_runtime(py::module_& module) {
    module.def("simd_target", [] { return target_name(active_target()); });
    module.def("simd_targets", [] {
        std::vector<std::string_view> names;
        for (const Target target : supported_targets()) names.push_back(target_name(target));
        return names;
    });
    module.def("use_target", &use_target);
    module.def("num_threads", &num_threads);
    module.def("set_num_threads", &set_num_threads);
    module.attr("max_threads") = max_threads;
    module.def("use_cpus", &use_cpus);
    module.def("cpu_quota", &cpu_quota);

    py::class_<Lock>(module, "Lock")
        .def(py::init())
        .def("__enter__",
             [](Lock& lock) {
                 if (!lock.try_lock()) without_gil([&] { lock.lock(); });
             })
        .def("__exit__", [](Lock& lock, py::handle, py::handle, py::handle) { lock.unlock(); });
}

}  // namespace assocmem::bindings
