# A C++ program on the core alone, built the way that a C++ user would.
cmake_minimum_required(VERSION 3.20)
project(check LANGUAGES CXX)

add_subdirectory(../.. assocmem)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(check ${sources})
target_link_libraries(check PRIVATE assocmem::core)
