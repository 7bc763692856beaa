#include "bindings/support.hpp"

namespace assocmem::bindings {

void register_static_map(py::module_& /*module*/) {}

}  // namespace assocmem::bindings
