# The flags and libraries that any code needs if it includes Millrace's headers.

set_target_properties(millrace PROPERTIES
  MILLRACE_CUDA ${MILLRACE_CUDA}
  MILLRACE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}"
  MILLRACE_CUDA_COMPILER "${CMAKE_CUDA_COMPILER}"
  EXPORT_PROPERTIES "MILLRACE_CUDA;MILLRACE_CUDA_ARCHITECTURES;MILLRACE_CUDA_COMPILER")
target_compile_features(millrace PUBLIC cxx_std_20)
target_link_libraries(millrace PUBLIC Kokkos::kokkos OpenMP::OpenMP_CXX fmt::fmt
                               PRIVATE ${VTK_LIBRARIES} ${HDF5_C_LIBRARIES} TIFF::TIFF PNG::PNG ZLIB::ZLIB ${CMAKE_DL_LIBS})
if("CUDA" IN_LIST Kokkos_DEVICES)
  target_compile_definitions(millrace PUBLIC MILLRACE_KOKKOS_HAS_CUDA)
endif()
if(MILLRACE_MPI)
  target_link_libraries(millrace PRIVATE ${MPI_C_LIBRARIES})
endif()
target_include_directories(millrace SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})
target_compile_definitions(millrace PUBLIC $<$<CONFIG:Debug>:MILLRACE_CHECK_BOUNDS>)

# -march sets the width of Pack, so it must be the same everywhere. ISO C++ mode would forbid fused
# multiply-adds, and errno and traps would keep sqrt and conditions from vectorising.
set(host_flags -ffp-contract=fast -fno-math-errno -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC cannot flatten a function that it has cloned. A kernel's lambdas and helpers would then stay
  # calls, and a sweep on the CPU would be up to a hundred times slower.
  list(APPEND host_flags -fno-ipa-sra -fno-ipa-cp)
endif()
if(MILLRACE_CPU_ARCH)
  list(APPEND host_flags -march=${MILLRACE_CPU_ARCH})
endif()
if(MILLRACE_SANITIZE)
  set(sanitizers -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
  list(APPEND host_flags ${sanitizers} -D_GLIBCXX_ASSERTIONS)
  target_link_options(millrace PUBLIC ${sanitizers})
endif()
target_compile_options(millrace PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>")

if(MILLRACE_CUDA)
  list(JOIN host_flags "," host_flags_for_nvcc)
  set(nvcc_flags
      -Xcompiler=${host_flags_for_nvcc},${OpenMP_CXX_FLAGS}
      # Set explicitly, because Debian's CMake 3.25.1 does not know that nvcc has C++20.
      -std=c++20
      --expt-relaxed-constexpr
      # Otherwise a call to a helper that lacks MILLRACE_FN only warns, and leaves the kernel empty.
      -Werror=cross-execution-space-call
      # Silences "unrecognized GCC pragma". The host compiler still gets the pragma.
      -diag-suppress=1675)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.2)
    # If this is defined, CUB and Thrust make _Float16 a macro, which breaks the CPU's intrinsics.
    list(APPEND nvcc_flags -U__FLT16_MANT_DIG__)
  endif()
  target_compile_options(millrace PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
  # The CUDA run-time is linked statically, so that the command starts on a machine with no CUDA at all.
  target_link_libraries(millrace PUBLIC CUDA::cudart_static)
endif()
