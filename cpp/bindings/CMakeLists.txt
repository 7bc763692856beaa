find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
# scikit-build-core finds pybind11 by itself, but a preset does not.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pybind11; print(pybind11.get_cmake_dir())"
  OUTPUT_VARIABLE pybind11_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 CONFIG REQUIRED HINTS ${pybind11_folder})

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
assocmem_configure(_core)
target_link_libraries(_core PRIVATE assocmem::core)
target_precompile_headers(_core PRIVATE <pybind11/numpy.h> <pybind11/stl.h>)
# Each translation unit compiles pybind11's own functions again, so there are few of them.
option(ASSOCMEM_UNITY "Compile several bindings as one unit" ON)
set_target_properties(_core PROPERTIES UNITY_BUILD ${ASSOCMEM_UNITY} UNITY_BUILD_BATCH_SIZE 7)

# GCC 12 wrongly finds an overrun where pybind11 assigns a list of one pointer to a vector.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(_core PRIVATE -Wno-array-bounds -Wno-stringop-overread)
endif()

# The standard library's templates stay visible otherwise, and another package's could replace them.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; assocmem_num_threads; local: *; };")
  target_link_options(_core PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
endif()

install(TARGETS _core DESTINATION assocmem)
install(DIRECTORY ../include DESTINATION assocmem)

# What find_package(assocmem) reads in another package's build.
include(CMakePackageConfigHelpers)
set(package_folder assocmem/share/cmake/assocmem)
write_basic_package_version_file(assocmemConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/assocmemConfigVersion.cmake DESTINATION ${package_folder})
install(TARGETS assocmem_c_api EXPORT assocmemConfig)
install(EXPORT assocmemConfig NAMESPACE assocmem:: DESTINATION ${package_folder})
