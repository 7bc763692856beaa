cmake_minimum_required(VERSION 3.20)

file(STRINGS python/assocmem/__init__.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" version "${version_line}")
project(assocmem VERSION ${version} LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  message(FATAL_ERROR "assocmem needs the vector extensions of GCC or Clang, which "
    "${CMAKE_CXX_COMPILER_ID} lacks. On Windows, set CMAKE_ARGS=-TClangCL.")
endif()

option(ASSOCMEM_PYTHON "Build the Python extension" OFF)
option(ASSOCMEM_WERROR "Treat compiler warnings as errors" OFF)

add_subdirectory(cpp)

if(ASSOCMEM_PYTHON)
  add_subdirectory(cpp/bindings)
endif()
