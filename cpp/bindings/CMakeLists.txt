find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
assocmem_configure(_core)
target_link_libraries(_core PRIVATE assocmem::core)
target_precompile_headers(_core PRIVATE <pybind11/numpy.h> <pybind11/stl.h>)

install(TARGETS _core DESTINATION assocmem)
