cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(assocmem 0.1 CONFIG REQUIRED)

Python_add_library(consumer MODULE WITH_SOABI consumer.c)
target_link_libraries(consumer PRIVATE assocmem::c_api)
install(TARGETS consumer DESTINATION .)
