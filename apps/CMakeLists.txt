find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

file(GLOB embedded CONFIGURE_DEPENDS cases/*.toml millrace/run/view.py
     ${PROJECT_SOURCE_DIR}/data/*.csv ${PROJECT_SOURCE_DIR}/data/models/*)
millrace_embed(embedded embedded.hpp millrace::app::embedded_files ${embedded})

# All of the command but its command line, so that tests can call it.
add_library(millrace_app STATIC
  embedded.cpp
  millrace/bench/flow_benchmarks.cpp
  millrace/bench/particle_benchmarks.cpp
  millrace/bench/rock_benchmarks.cpp
  millrace/bench_command.cpp
  millrace/case/case.cpp
  millrace/case/catalog.cpp
  millrace/case/document.cpp
  millrace/case/overrides.cpp
  millrace/case/read_bodies.cpp
  millrace/case/read_boundaries.cpp
  millrace/case/read_domain.cpp
  millrace/case/read_equations.cpp
  millrace/case/read_fields.cpp
  millrace/case/read_output.cpp
  millrace/case/read_particles.cpp
  millrace/case/read_physics.cpp
  millrace/case/read_probes.cpp
  millrace/case/readers.cpp
  millrace/case/section.cpp
  millrace/case/settings.cpp
  millrace/catalog_commands.cpp
  millrace/check_command.cpp
  millrace/emit_command.cpp
  millrace/info_command.cpp
  millrace/options.cpp
  millrace/run/checkpoints.cpp
  millrace/run/distribution.cpp
  millrace/run/folder_lock.cpp
  millrace/run/frame_files.cpp
  millrace/run/geometry_file.cpp
  millrace/run/history_file.cpp
  millrace/run/history_plot.cpp
  millrace/run/means.cpp
  millrace/run/memory_need.cpp
  millrace/run/output_folder.cpp
  millrace/run/pictures.cpp
  millrace/run/planned_case.cpp
  millrace/run/progress.cpp
  millrace/run/recorder.cpp
  millrace/run/resume.cpp
  millrace/run/rows.cpp
  millrace/run/side_series.cpp
  millrace/run/simulation.cpp
  millrace/run/stop_requests.cpp
  millrace/run/summary.cpp
  millrace/run/view_script.cpp
  millrace/run_command.cpp
  millrace/validate/exact_solutions.cpp
  millrace/validate/flows_around_bodies.cpp
  millrace/validate/flows_through_openings.cpp
  millrace/validate/heat_and_turbulence.cpp
  millrace/validate/invariances.cpp
  millrace/validate/particles_and_inflow.cpp
  millrace/validate/published_figures.cpp
  millrace/validate/reactions.cpp
  millrace/validate/storages.cpp
  millrace/validate/validation.cpp
  millrace/validate_command.cpp)
set(timed_sources millrace/bench/kernel_benchmarks.cpp millrace/bench/primitive_benchmarks.cpp)
millrace_kernel_sources(millrace_app ${timed_sources})
target_include_directories(millrace_app PUBLIC millrace)
target_include_directories(millrace_app SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_link_libraries(millrace_app PUBLIC Millrace::millrace nlohmann_json::nlohmann_json)
target_compile_options(millrace_app PUBLIC ${MILLRACE_QUICK_TO_COMPILE})
set_source_files_properties(${timed_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_executable(millrace_command millrace/main.cpp)
set_target_properties(millrace_command PROPERTIES OUTPUT_NAME millrace)
target_link_libraries(millrace_command PRIVATE millrace_app CLI11::CLI11)
install(TARGETS millrace_command)

if(MILLRACE_TESTS)
  add_subdirectory(examples)
endif()
