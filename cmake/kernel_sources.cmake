# millrace_kernel_sources(TARGET FILE...)
#
# Adds sources that launch kernels to a target that links Millrace::millrace. nvcc compiles them if
# Millrace was built with CUDA, and otherwise they are plain C++.
# It is a macro because a language can be enabled only outside functions.
macro(millrace_kernel_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  get_target_property(millrace_has_cuda Millrace::millrace MILLRACE_CUDA)
  if(millrace_has_cuda)
    get_target_property(millrace_architectures Millrace::millrace MILLRACE_CUDA_ARCHITECTURES)
    get_target_property(millrace_nvcc Millrace::millrace MILLRACE_CUDA_COMPILER)
    if(NOT CMAKE_CUDA_COMPILER_LOADED)
      if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX} AND EXISTS ${millrace_nvcc})
        set(CMAKE_CUDA_COMPILER ${millrace_nvcc})
      endif()
      if(NOT CMAKE_CUDA_ARCHITECTURES)
        set(CMAKE_CUDA_ARCHITECTURES ${millrace_architectures} CACHE STRING "")
      endif()
      enable_language(CUDA)
    endif()
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
    millrace_guard_nvcc(${target})
    set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CUDA)
  endif()
endmacro()

# Makes a known miscompilation by nvcc 12.0 an error in the target's CUDA sources.
function(millrace_guard_nvcc target)
  if(CMAKE_CUDA_COMPILER_VERSION AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.1)
    set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER bash ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/guard_designators.sh)
  endif()
endfunction()
