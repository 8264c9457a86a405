cmake_minimum_required(VERSION 3.25)
# C is here because VTK's package looks for MPI's C bindings.
project(Millrace VERSION 0.1.0 LANGUAGES C CXX)

option(MILLRACE_CUDA "Build the GPU back end" OFF)
option(MILLRACE_TESTS "Build the tests" OFF)
option(MILLRACE_SANITIZE "Check addresses and undefined behaviour at run time" OFF)
option(MILLRACE_WERROR "Treat compiler warnings as errors" OFF)
set(MILLRACE_CPU_ARCH native CACHE STRING "The CPU to compile for, as -march names it; may be empty")

include(cmake/toolchain.cmake)
include(cmake/kernel_sources.cmake)
include(cmake/dependencies.cmake)

add_library(millrace STATIC)
add_library(Millrace::millrace ALIAS millrace)
include(cmake/usage_requirements.cmake)
add_subdirectory(framework)
add_subdirectory(kernels)
add_subdirectory(apps)

if(MILLRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
