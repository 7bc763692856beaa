# The core: a static library that knows nothing of Python.

function(assocmem_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/cpp)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # Results must not depend on which multiplications the compiler chooses to fuse.
  if(MSVC)
    set(options /clang:-ffp-contract=off /W4 /D_CRT_SECURE_NO_WARNINGS)
  else()
    set(options -ffp-contract=off -Wall -Wextra -Wshadow)
  endif()
  target_compile_options(${target} PRIVATE ${options} $<$<BOOL:${ASSOCMEM_WERROR}>:-Werror>)
endfunction()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  runtime/*.cpp inputs/*.cpp transform/*.cpp hashing/*.cpp memory/*.cpp graph/*.cpp vectors/*.cpp tables/*.cpp
  text/*.cpp api/*.cpp)
add_library(assocmem_core STATIC ${core_sources})
add_library(assocmem::core ALIAS assocmem_core)
assocmem_configure(assocmem_core)
# Nearly every source includes these, so they are parsed once.
target_precompile_headers(assocmem_core PRIVATE
  <algorithm> <atomic> <cmath> <functional> <memory> <mutex> <optional> <shared_mutex> <span>
  <stdexcept> <string> <unordered_map> <vector>)

# The header of the C table: the only C or C++ that a wheel installs.
add_library(assocmem_c_api INTERFACE)
add_library(assocmem::c_api ALIAS assocmem_c_api)
set_target_properties(assocmem_c_api PROPERTIES EXPORT_NAME c_api)
target_include_directories(assocmem_c_api INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:assocmem/include>)

find_package(Threads REQUIRED)
target_link_libraries(assocmem_core PUBLIC assocmem::c_api Threads::Threads)

# Without optimisation the kernels would call inline functions, of which the linker keeps one copy:
# perhaps the AVX-512 one, for all targets.
set(ASSOCMEM_KERNEL_OPTIONS -O2 CACHE STRING "Compiler options of the kernels, outside Release")

# A destructor in these kernels would bring a weak symbol for unwinding. The option is not set for
# the others, since with it GCC makes slower sign codes.
if(NOT MSVC)
  file(GLOB transform_sources CONFIGURE_DEPENDS
    kernels/factor_*.cpp kernels/half_*.cpp kernels/rotation_*.cpp kernels/transform_*.cpp)
  set_source_files_properties(${transform_sources} PROPERTIES COMPILE_OPTIONS -fno-exceptions)
endif()

# Compiles every source in kernels/ once more, for one instruction set.
function(assocmem_add_kernels name vector_bytes)
  file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp)
  add_library(assocmem_${name} OBJECT ${sources})
  assocmem_configure(assocmem_${name})
  target_compile_definitions(assocmem_${name} PRIVATE
    ASSOCMEM_TARGET=${name} ASSOCMEM_VECTOR_BYTES=${vector_bytes})
  target_compile_options(assocmem_${name} PRIVATE
    ${ARGN} "$<$<NOT:$<CONFIG:Release>>:${ASSOCMEM_KERNEL_OPTIONS}>")
  target_sources(assocmem_core PRIVATE $<TARGET_OBJECTS:assocmem_${name}>)
endfunction()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" ASSOCMEM_X86_64)

assocmem_add_kernels(baseline 16)
if(ASSOCMEM_X86_64)
  # runtime/target.cpp tests the CPU for exactly these features.
  set(avx2_flags -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
  assocmem_add_kernels(avx2 32 ${avx2_flags})
  assocmem_add_kernels(avx512 64 ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

  # The tables of these sources declare `uses_avx512_extensions`.
  file(GLOB extended_sources CONFIGURE_DEPENDS kernels/search_*.cpp)
  set(extensions -mavx512vpopcntdq -mavx512vnni -mavx512vbmi -mavx512bitalg)
  set_property(SOURCE ${extended_sources} APPEND PROPERTY COMPILE_OPTIONS
    "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,assocmem_avx512>:${extensions}>")
endif()
