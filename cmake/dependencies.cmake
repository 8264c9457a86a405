# Finds the dependencies, both for this build and for find_package(Millrace).
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(VTK 9 REQUIRED COMPONENTS CommonCore CommonDataModel CommonExecutionModel CommonMath FiltersCore IOImage
  IOXML IOXMLParser kissfft RenderingCore RenderingFreeType utf8 vtksys)
find_package(TIFF REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

set(HDF5_PREFER_PARALLEL ${MILLRACE_MPI})
# FindHDF5 tries HDF5's compiler wrapper in the build folder, and the wrapper splits paths at spaces.
# So a build folder with a space in its path is replaced by a temporary one for that call.
set(millrace_build_folder "${CMAKE_CURRENT_BINARY_DIR}")
set(millrace_trial_folder "")
if(millrace_build_folder MATCHES " ")
  execute_process(COMMAND mktemp -d OUTPUT_VARIABLE millrace_trial_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(millrace_trial_folder)
  set(CMAKE_CURRENT_BINARY_DIR "${millrace_trial_folder}")
endif()
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(millrace_trial_folder)
  set(CMAKE_CURRENT_BINARY_DIR "${millrace_build_folder}")
  file(REMOVE_RECURSE "${millrace_trial_folder}")
endif()
if(MILLRACE_MPI AND NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "With MPI, Millrace needs a parallel HDF5. Install one, or pass -DMILLRACE_MPI=OFF.")
endif()
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED COMPONENTS C)
endif()

# A Kokkos that is built with CUDA would send all C++ sources to nvcc, with nvcc's flags. Here only
# kernel sources go there.
set(Kokkos_LAUNCH_COMPILER OFF)
find_package(Kokkos REQUIRED)
if("CUDA" IN_LIST Kokkos_DEVICES)
  if(NOT MILLRACE_CUDA)
    message(FATAL_ERROR "This Kokkos is built with CUDA. Pass -DMILLRACE_CUDA=ON, or choose another Kokkos.")
  endif()
  set_target_properties(Kokkos::kokkoscore PROPERTIES
    INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>" INTERFACE_LINK_OPTIONS "")
endif()
# Debian's target names an include folder that does not exist.
if(Kokkos_INCLUDE_DIRS)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
endif()

if(MILLRACE_CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()
