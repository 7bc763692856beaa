cmake_minimum_required(VERSION 3.20)
project(assocmem LANGUAGES CXX)

option(ASSOCMEM_PYTHON "Build the Python extension" ${SKBUILD})
option(ASSOCMEM_WERROR "Treat compiler warnings as errors" OFF)

add_subdirectory(cpp)

if(ASSOCMEM_PYTHON)
  add_subdirectory(cpp/bindings)
endif()
