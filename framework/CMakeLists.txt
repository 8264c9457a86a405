target_include_directories(millrace PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

# CUDA and MPI each have sources for a build with them, and *_absent.cpp sources for a build without.
if(MILLRACE_CUDA)
  set(left_out "/(cuda|radix_sort)_absent\\.cpp$")
else()
  set(left_out "/cuda\\.cpp$|_cuda\\.cu$")
endif()
if(MILLRACE_MPI)
  string(APPEND left_out "|/mpi_absent\\.cpp$")
else()
  string(APPEND left_out "|/mpi\\.cpp$")
endif()
millrace_add_folders(millrace millrace EXCEPT ${left_out}
  # These differ from build to build, and would keep ccache from sharing their folders' batches.
  ALONE "/(cuda|mpi|runtime|gpu_compiler|[a-z_]+_absent)\\.cpp$"
  # Host code gains nothing from -O3, and parsers little from -O2.
  OPTIMIZE -O1 "/(formula|text_kernel)/.*\\.cpp$" -O2 "\\.cpp$")

# The headers that a text kernel may include. The library carries their text, to compile kernels at run time.
set(runtime_headers
  algorithm/block_total.cuh text_kernel/stand_ins/Random123/philox.h text_kernel/stand_ins/standard_library.h
  core/fault.hpp core/occupancy.cuh core/portable.hpp core/shared_memory.cuh core/step_clock.hpp
  field/box.hpp field/field_ref.hpp field/mask_ref.hpp
  formula/functions.hpp formula/operation.hpp formula/parameters.hpp formula/program.hpp
  math/distributions.hpp math/functions.hpp math/random.hpp math/vec.hpp sample/addressing.hpp sample/sampler_ref.hpp
  sweep/direct.hpp sweep/direct_cpu.hpp sweep/direct_gpu.cuh sweep/mistakes.hpp
  sweep/gpu_tile_halo.cuh sweep/job.hpp sweep/shapes.hpp sweep/sources.hpp sweep/stencil.hpp
  text_kernel/text_support.hpp sweep/tile.hpp sweep/tiled_gpu.cuh sweep/whole_row.hpp)
list(TRANSFORM runtime_headers PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/millrace/)
millrace_embed(millrace_headers millrace/text_kernel/compile.hpp millrace::detail::embedded_headers ${runtime_headers})
add_custom_target(millrace_headers DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/millrace_headers.cpp)
add_dependencies(millrace millrace_headers)
target_sources(millrace PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/millrace_headers.cpp)

# NVRTC is loaded at run time. These say which version of it to look for, and where.
set(cuda_major 13)
if(MILLRACE_CUDA)
  set(cuda_major ${CUDAToolkit_VERSION_MAJOR})
endif()
set_source_files_properties(millrace/text_kernel/gpu_compiler.cpp TARGET_DIRECTORY millrace PROPERTIES
  COMPILE_DEFINITIONS "MILLRACE_CUDA_MAJOR=\"${cuda_major}\";MILLRACE_CUDA_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")

# What `millrace info` reports about the build.
string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
set(build_facts
  "MILLRACE_VERSION=\"${PROJECT_VERSION}\""
  "MILLRACE_BUILD_TYPE=\"$<CONFIG>\""
  "MILLRACE_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\""
  "MILLRACE_CPU_ARCH=\"${MILLRACE_CPU_ARCH}\""
  "MILLRACE_CUDA_ARCHITECTURES=\"${architectures}\""
  "MILLRACE_HDF5_VERSION=\"${HDF5_VERSION}\""
  "MILLRACE_VTK_VERSION=\"${VTK_VERSION}\"")
set_source_files_properties(millrace/core/runtime.cpp millrace/core/cuda.cpp
  TARGET_DIRECTORY millrace PROPERTIES COMPILE_DEFINITIONS "${build_facts}")

# As options and not as SYSTEM folders, which millrace_unbatched could not inherit.
set(private_headers ${HDF5_C_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS})
list(TRANSFORM private_headers PREPEND -isystem)
target_compile_options(millrace PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${private_headers}>")
target_compile_definitions(millrace PRIVATE
  OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX $<$<BOOL:${MILLRACE_MPI}>:MILLRACE_PARALLEL_HDF5>)
