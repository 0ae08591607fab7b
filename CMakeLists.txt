cmake_minimum_required(VERSION 3.20)
project(minent LANGUAGES CXX)

set(MINENT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(MINENT_EMULATE_WIDE "Add MINENT_ISA=emulated: the kernels in AVX-512's shape, for any processor" OFF)
option(MINENT_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Python 3.15 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

find_package(xsimd 14 CONFIG QUIET)
if(NOT xsimd_FOUND)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE PYTHRAN_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  add_library(xsimd INTERFACE)
  target_include_directories(xsimd SYSTEM INTERFACE "${PYTHRAN_DIR}")
endif()

include_directories(cpp)
if(NOT MSVC)
  # Multiply-adds are fused only where the source says so, which keeps distances symmetric to the bit.
  add_compile_options(-ffp-contract=off -fno-math-errno)
  add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${MINENT_WERROR}>:-Werror>)
endif()
if(MINENT_SANITIZE)
  add_compile_options(-fsanitize=${MINENT_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${MINENT_SANITIZE})
endif()

file(GLOB SOURCES CONFIGURE_DEPENDS cpp/*/*.cpp)
list(FILTER SOURCES EXCLUDE REGEX "kernels/table.cpp$")
pybind11_add_module(_core NO_EXTRAS ${SOURCES})
target_link_libraries(_core PRIVATE Threads::Threads)
install(TARGETS _core DESTINATION minent)

# Compiles the one kernel source for an instruction set. dispatch.cpp checks what the flags enable.
function(add_kernels isa)
  add_library(kernels_${isa} OBJECT cpp/kernels/table.cpp)
  target_compile_definitions(kernels_${isa} PRIVATE MINENT_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE ${ARGN})
  target_link_libraries(kernels_${isa} PRIVATE xsimd)
  target_link_libraries(_core PRIVATE kernels_${isa})
  string(TOUPPER ${isa} upper)
  target_compile_definitions(_core PRIVATE MINENT_HAS_${upper})
endfunction()

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64" AND NOT MSVC)
  # prefetchw needs no check: Haswell, the one AVX2 processor without it, skips it.
  add_kernels(avx2 -mavx2 -mfma -mprfchw)
  add_kernels(avx512 -mavx2 -mfma -mprfchw -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
  # GCC 12 warns about its own AVX-512 headers.
  target_compile_options(kernels_avx512 PRIVATE
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
endif()
if(MINENT_EMULATE_WIDE)
  # With the sanitizers as well, this would take very long to compile.
  add_kernels(emulated -DXSIMD_WITH_EMULATED=1 -w -fno-sanitize=all -O1 -g0)
endif()
