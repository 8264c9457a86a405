# Compilers, and the flags that apply to this project's own code only.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_program(MILLRACE_CCACHE ccache)
if(MILLRACE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${MILLRACE_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${MILLRACE_CCACHE})
endif()

if(MILLRACE_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Compile for this machine's GPUs. With none, compile for Hopper, whose PTX also runs on later GPUs.
    execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
    if(no_gpu EQUAL 0)
      set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "")
    else()
      set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "")
    endif()
  endif()
  enable_language(CUDA)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.0)
    message(FATAL_ERROR "Millrace needs CUDA 12.0 or later, and ${CMAKE_CUDA_COMPILER} is "
                        "${CMAKE_CUDA_COMPILER_VERSION}. Install a newer toolkit, or pass -DMILLRACE_CUDA=OFF.")
  elseif(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13.0)
    # It takes a variable for unused if only a braced list uses it.
    add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-diag-suppress=177>)
  endif()
endif()

set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(MILLRACE_WERROR)
  list(APPEND warnings -Werror)
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
list(JOIN warnings "," warnings_for_nvcc)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings};-Wpedantic>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${warnings_for_nvcc}>")
