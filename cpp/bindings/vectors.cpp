#include "bindings/support.hpp"

namespace assocmem::bindings {

void register_vectors(py::module_& /*module*/) {}

}  // namespace assocmem::bindings
