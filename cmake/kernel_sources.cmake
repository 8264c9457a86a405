# millrace_kernel_sources(TARGET FILE...)
#
# Adds sources that launch kernels. They are compiled by nvcc if Millrace was built with CUDA, and
# as plain C++ otherwise.
function(millrace_kernel_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  get_target_property(has_cuda Millrace::millrace MILLRACE_CUDA)
  if(has_cuda)
    set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CUDA)
  endif()
endfunction()
