#include "bindings/support.hpp"

namespace assocmem::bindings {

void register_text(py::module_& /*module*/) {}

}  // namespace assocmem::bindings
