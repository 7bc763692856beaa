cmake_minimum_required(VERSION 3.20)
project(backend_loops LANGUAGES CXX)

add_subdirectory(../.. assocmem)

add_library(loops MODULE loops.cpp)
set_target_properties(loops PROPERTIES PREFIX "")
target_link_libraries(loops PRIVATE assocmem::core)
