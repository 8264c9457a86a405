target_include_directories(millrace PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
millrace_add_folders(millrace millrace
  # Each of these instantiates many kernels, and takes as long as a whole folder.
  ALONE "/lbm/storage/.*_d[23]q[0-9]+\\.cu$|/lbm/moving/moving_walls\\.cu$"
  OPTIMIZE -O1 "/reaction/.*\\.cpp$" -O2 "\\.cpp$")

# Which multiply-adds nvcc contracts depends on the code around them, so fused and single steps would round
# differently. These files contract only where the source says multiply_add.
foreach(lattice d2q9 d3q19 d3q27)
  set_property(SOURCE millrace/lbm/storage/moments_${lattice}.cu TARGET_DIRECTORY millrace
               APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-fmad=false>)
endforeach()
