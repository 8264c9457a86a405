# Each example is built as bin/example_NAME.
set(examples "")
foreach(name cooperative custom_collision elastic euler heat long_run pack_integers smoke waves)
  add_executable(example_${name})
  target_link_libraries(example_${name} PRIVATE Millrace::millrace)
  millrace_kernel_sources(example_${name} ${name}.cpp)
  list(APPEND examples example_${name})
endforeach()
set(MILLRACE_EXAMPLES ${examples} CACHE INTERNAL "")
