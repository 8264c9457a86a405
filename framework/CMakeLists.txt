target_include_directories(millrace PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

target_sources(millrace PRIVATE
  millrace/core/device.cpp
  millrace/core/error.cpp
  millrace/core/fault.cpp
  millrace/core/memory.cpp
  millrace/core/runtime.cpp
  millrace/core/trigger.cpp
  millrace/field/grid.cpp
  millrace/field/layout.cpp
  millrace/formula/formula.cpp
  millrace/formula/parser.cpp
  millrace/formula/table.cpp
  millrace/geometry/convex_shapes.cpp
  millrace/geometry/formula_shape.cpp
  millrace/geometry/point_stencil.cpp
  millrace/geometry/scene.cpp
  millrace/io/files.cpp
  millrace/io/heat_map.cpp
  millrace/io/vtk_image.cpp
  millrace/sweep/arguments.cpp)

millrace_kernel_sources(millrace
  millrace/algorithm/statistics.cpp
  millrace/core/bandwidth.cpp
  millrace/core/schedule.cpp
  millrace/field/change_stamp.cpp
  millrace/field/halo.cpp
  millrace/sample/sampler.cpp)

if(MILLRACE_CUDA)
  target_sources(millrace PRIVATE millrace/core/cuda.cpp millrace/core/cuda_probe.cu)
else()
  target_sources(millrace PRIVATE millrace/core/cuda_absent.cpp)
endif()

string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
set(build_facts
  "MILLRACE_VERSION=\"${PROJECT_VERSION}\""
  "MILLRACE_BUILD_TYPE=\"$<CONFIG>\""
  "MILLRACE_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\""
  "MILLRACE_CPU_ARCH=\"${MILLRACE_CPU_ARCH}\""
  "MILLRACE_CUDA_ARCHITECTURES=\"${architectures}\""
  "MILLRACE_VTK_VERSION=\"${VTK_VERSION}\"")
set_source_files_properties(millrace/core/runtime.cpp millrace/core/cuda.cpp
  TARGET_DIRECTORY millrace PROPERTIES COMPILE_DEFINITIONS "${build_facts}")
