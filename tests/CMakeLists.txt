find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

add_executable(millrace_tests
  support/command.cpp
  support/long_runs.cpp
  support/main.cpp
  support/vtk_reading.cpp
  framework/algorithm/spectrum_test.cpp
  framework/core/runtime_test.cpp
  framework/field/decomposition_test.cpp
  framework/formula/formula_test.cpp
  framework/formula/graph_test.cpp
  framework/geometry/airfoil_test.cpp
  framework/geometry/mesh_file_test.cpp
  framework/geometry/mesh_test.cpp
  framework/geometry/scene_test.cpp
  framework/geometry/voxel_test.cpp
  framework/io/io_test.cpp
  framework/io/write_queue_test.cpp
  framework/sweep/text_test.cpp
  kernels/lbm/body_test.cpp
  kernels/lbm/collision_test.cpp
  kernels/lbm/face_test.cpp
  kernels/lbm/inflow_noise_test.cpp
  kernels/lbm/monitor_test.cpp
  kernels/lbm/opening_test.cpp
  kernels/lbm/restart_test.cpp
  kernels/lbm/sparse_test.cpp
  kernels/lbm/storage_test.cpp
  kernels/lbm/streaming_test.cpp
  kernels/lbm/surface_test.cpp
  kernels/lbm/turbulence_test.cpp
  kernels/particles/motion_test.cpp
  kernels/particles/wall_test.cpp
  kernels/reaction/reaction_test.cpp
  kernels/transport/scalar_test.cpp
  ranks/particle_test.cpp
  fuzz/parsers.cpp
  fuzz/seeds_test.cpp
  apps/bad_input_test.cpp
  apps/case_test.cpp
  apps/command_test.cpp
  apps/engineering_test.cpp
  apps/equations_test.cpp
  apps/example_test.cpp
  apps/fault_test.cpp
  apps/output_test.cpp
  apps/particles_test.cpp
  apps/ranks_test.cpp
  apps/resume_test.cpp)

millrace_kernel_sources(millrace_tests
  docs/snippets_test.cpp
  framework/algorithm/scan_test.cpp
  framework/algorithm/scatter_test.cpp
  framework/core/launch_test.cpp
  framework/field/field_test.cpp
  framework/io/checkpoint_test.cpp
  framework/math/distributions_test.cpp
  framework/math/functions_test.cpp
  framework/math/half_test.cpp
  framework/sample/sampler_test.cpp
  framework/sweep/misuse_test.cpp
  framework/sweep/strategy_test.cpp
  kernels/fd/fd_test.cpp
  kernels/lbm/cell_physics_test.cpp
  ranks/flow_test.cpp
  ranks/sweep_test.cpp)

target_include_directories(millrace_tests PRIVATE .)
target_link_libraries(millrace_tests PRIVATE millrace_app GTest::gmock rapidcheck ${VTK_LIBRARIES} TIFF::TIFF)
# The tests run the command and the examples, which they expect to find beside themselves.
add_dependencies(millrace_tests millrace_command ${MILLRACE_EXAMPLES})
file(COPY fixtures DESTINATION ${PROJECT_BINARY_DIR})
set(known_leaks "LSAN_OPTIONS=print_suppressions=0:suppressions='${PROJECT_BINARY_DIR}/fixtures/library_leaks.txt'")
# apps/ranks_test.cpp starts the suites in ranks/ under mpirun.
gtest_discover_tests(millrace_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     TEST_FILTER "-Ranks/*" PROPERTIES ENVIRONMENT ${known_leaks})

function(add_python_test name)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh ${PROJECT_BINARY_DIR} ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK python_environment ${ARGN})
endfunction()
add_python_test(input)

# These take minutes under the sanitizers, and reach little code that the tests above do not.
if(NOT MILLRACE_SANITIZE)
  add_python_test(readers)
  add_python_test(docs)
  add_python_test(pictures SKIP_REGULAR_EXPRESSION "there is no pvpython")
  foreach(validation poiseuille taylor_green momentum mass units axes threads devices sizes
                     cavity_re100 cavity_re1000 cylinder_steady cylinder_shedding
                     storages fp16_cavity fp16_cylinder fp16_shear_wave meshed_sphere sphere_array
                     womersley wall_shear_stress flow_balance sponge heated_cavity scalar_in_a_box
                     brownian_motion settling taylor_dispersion turbulent_inflow text_heat reaction_front)
    add_test(NAME validate.${validation} COMMAND millrace_command validate ${validation})
    set_tests_properties(validate.${validation} PROPERTIES SKIP_REGULAR_EXPRESSION "it needs a GPU")
  endforeach()
  foreach(way install deb archive fetch)
    add_test(NAME package.${way}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} )
  endforeach()
endif()
