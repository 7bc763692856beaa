#include "bindings/support.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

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
}

}  // namespace assocmem::bindings
