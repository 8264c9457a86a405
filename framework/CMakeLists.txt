target_include_directories(millrace PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

target_sources(millrace PRIVATE
  millrace/algorithm/cell_numbers.cpp
  millrace/algorithm/radix_sort.cpp
  millrace/algorithm/spectrum.cpp
  millrace/compile/cache.cpp
  millrace/compile/cpu_compiler.cpp
  millrace/compile/gpu_compiler.cpp
  millrace/compile/headers.cpp
  millrace/core/device.cpp
  millrace/core/error.cpp
  millrace/core/exchange.cpp
  millrace/core/fault.cpp
  millrace/core/host.cpp
  millrace/core/launcher.cpp
  millrace/core/memory.cpp
  millrace/core/ranks.cpp
  millrace/core/runtime.cpp
  millrace/core/text.cpp
  millrace/core/trigger.cpp
  millrace/field/decomposition.cpp
  millrace/field/grid.cpp
  millrace/field/layout.cpp
  millrace/field/whole_field.cpp
  millrace/formula/cell_program.cpp
  millrace/formula/derivative.cpp
  millrace/formula/emit.cpp
  millrace/formula/fingerprint.cpp
  millrace/formula/formula.cpp
  millrace/formula/graph.cpp
  millrace/formula/kernel_text.cpp
  millrace/formula/parser.cpp
  millrace/formula/poles.cpp
  millrace/formula/source_text.cpp
  millrace/formula/table.cpp
  millrace/geometry/airfoil.cpp
  millrace/geometry/convex_shapes.cpp
  millrace/geometry/formula_shape.cpp
  millrace/geometry/frontal_area.cpp
  millrace/geometry/mesh.cpp
  millrace/geometry/mesh_file.cpp
  millrace/geometry/mesh_mending.cpp
  millrace/geometry/mesh_shape.cpp
  millrace/geometry/obj_file.cpp
  millrace/geometry/ply_file.cpp
  millrace/geometry/point_stencil.cpp
  millrace/geometry/scene.cpp
  millrace/geometry/stl_file.cpp
  millrace/geometry/tiff_file.cpp
  millrace/geometry/voxel_files.cpp
  millrace/geometry/voxel_shape.cpp
  millrace/geometry/vti_file.cpp
  millrace/io/canvas.cpp
  millrace/io/checkpoint_format.cpp
  millrace/io/checkpoint_reader.cpp
  millrace/io/checkpoint_writer.cpp
  millrace/io/encoding.cpp
  millrace/io/files.cpp
  millrace/io/frame_layout.cpp
  millrace/io/frame_writer.cpp
  millrace/io/hdf5.cpp
  millrace/io/heat_map.cpp
  millrace/io/line_plots.cpp
  millrace/io/open_file.cpp
  millrace/io/pvd_series.cpp
  millrace/io/vti_frame.cpp
  millrace/io/vtk_image.cpp
  millrace/io/vtk_series.cpp
  millrace/io/vtkhdf_file.cpp
  millrace/io/vtkhdf_series.cpp
  millrace/io/vtp_file.cpp
  millrace/io/write_queue.cpp
  millrace/sweep/arguments.cpp
  millrace/sweep/text_evaluator.cpp
  millrace/sweep/text_kernel.cpp
  millrace/sweep/text_launch.cpp
  millrace/sweep/text_source.cpp)

millrace_kernel_sources(millrace
  millrace/algorithm/read_cells.cpp
  millrace/algorithm/statistics.cpp
  millrace/algorithm/time_mean.cpp
  millrace/core/bandwidth.cpp
  millrace/core/schedule.cpp
  millrace/field/change_stamp.cpp
  millrace/field/halo.cpp
  millrace/field/packing.cpp
  millrace/field/real_field.cpp
  millrace/io/real_field_image.cpp
  millrace/sample/sampler.cpp
  millrace/sweep/text_sweep.cpp)

# What a kernel that is compiled at run time may include.
set(runtime_headers
  algorithm/block_total.cuh compile/stand_ins/Random123/philox.h compile/stand_ins/standard_library.h
  core/fault.hpp core/portable.hpp core/shared_memory.cuh core/step_clock.hpp
  field/box.hpp field/field_ref.hpp field/halo_rule.hpp field/mask_ref.hpp
  formula/functions.hpp formula/operation.hpp formula/program.hpp
  math/functions.hpp math/random.hpp math/vec.hpp sample/addressing.hpp sample/sampler_ref.hpp
  sweep/direct.hpp sweep/gpu_tile_halo.cuh sweep/job.hpp sweep/shapes.hpp sweep/sources.hpp sweep/stencil.hpp
  sweep/text_support.hpp sweep/tile.hpp sweep/tiled_cpu.hpp sweep/tiled_gpu.cuh)
list(TRANSFORM runtime_headers PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/millrace/)
millrace_embed(millrace_headers millrace/compile/compile.hpp millrace::detail::embedded_headers ${runtime_headers})
add_custom_target(millrace_headers DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/millrace_headers.cpp)
add_dependencies(millrace millrace_headers)
target_sources(millrace PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/millrace_headers.cpp)

set(cuda_major 13)
if(MILLRACE_CUDA)
  set(cuda_major ${CUDAToolkit_VERSION_MAJOR})
endif()
set_source_files_properties(millrace/compile/gpu_compiler.cpp TARGET_DIRECTORY millrace PROPERTIES
  COMPILE_DEFINITIONS "MILLRACE_CUDA_MAJOR=\"${cuda_major}\";MILLRACE_CUDA_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")

if(MILLRACE_CUDA)
  target_sources(millrace PRIVATE millrace/core/cuda.cpp millrace/core/cuda_probe.cu
    millrace/algorithm/radix_sort.cu)
else()
  target_sources(millrace PRIVATE millrace/core/cuda_absent.cpp millrace/algorithm/radix_sort_absent.cpp)
endif()

set(hdf5_options ${HDF5_C_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS})
list(TRANSFORM hdf5_options PREPEND -isystem)
# Flags go to the few sources that need them, so that the rest compile the same with and without.
set_source_files_properties(
  millrace/io/checkpoint_format.cpp millrace/io/checkpoint_reader.cpp millrace/io/checkpoint_writer.cpp
  millrace/io/hdf5.cpp millrace/io/vtkhdf_file.cpp
  TARGET_DIRECTORY millrace PROPERTIES
  COMPILE_OPTIONS "${hdf5_options}"
  COMPILE_DEFINITIONS "OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX;$<$<BOOL:${MILLRACE_MPI}>:MILLRACE_PARALLEL_HDF5>")
if(MILLRACE_MPI)
  target_sources(millrace PRIVATE millrace/core/mpi.cpp)
  set_source_files_properties(millrace/core/mpi.cpp TARGET_DIRECTORY millrace PROPERTIES
    COMPILE_OPTIONS "${hdf5_options}" COMPILE_DEFINITIONS "OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX")
else()
  target_sources(millrace PRIVATE millrace/core/mpi_absent.cpp)
endif()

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
