find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

# This frozen program has a list that nvcc 12.0 refuses; see cmake/guard_designators.sh.
if(MILLRACE_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.1)
  set(too_new EXCEPT "released/examples_test")
endif()

add_executable(millrace_tests)
millrace_add_folders(millrace_tests apps docs framework fuzz kernels ranks released support ${too_new}
  # misuse_test.cu turns on the bounds checks with a macro.
  ALONE "/misuse_test\\.cu$"
  OPTIMIZE -O1 ".")

target_include_directories(millrace_tests PRIVATE .)
target_link_libraries(millrace_tests PRIVATE millrace_subcommands GTest::gmock rapidcheck ${VTK_LIBRARIES} TIFF::TIFF)
# The tests run the command and the examples, which they expect to find beside themselves.
add_dependencies(millrace_tests millrace_command ${MILLRACE_EXAMPLES})
file(COPY fixtures DESTINATION ${PROJECT_BINARY_DIR})
set(known_leaks "LSAN_OPTIONS=print_suppressions=0:suppressions='${PROJECT_BINARY_DIR}/fixtures/library_leaks.txt'")

# Several tests run at once. Their idle threads must sleep: spinning on a shared core is many times slower.
set(share_cores ENVIRONMENT_MODIFICATION OMP_WAIT_POLICY=set:passive)
set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
# These suites start more ranks than a small machine has cores, so they run alone.
set(many_ranks "On/Mpi.*:On/Engineering.*")
# The Ranks suites in ranks/ are left out, because the Mpi suite starts them under mpirun.
gtest_discover_tests(millrace_tests ${discovery} TEST_FILTER "-Ranks/*:${many_ranks}"
                     PROPERTIES ENVIRONMENT ${known_leaks} ${share_cores})
gtest_discover_tests(millrace_tests ${discovery} TEST_FILTER ${many_ranks}
                     PROPERTIES ENVIRONMENT ${known_leaks} RUN_SERIAL ON)

# The shared memory of a T4, of an RTX card and of an A100.
foreach(kib 64 99 163)
  add_test(NAME shared_memory.${kib} COMMAND millrace_tests
           --gtest_filter=On/Strategies*cuda:On/Systems*cuda:On/TextKernels*cuda:On/Storages*cuda:On/Fused*cuda:On/Transport*cuda)
  set_tests_properties(shared_memory.${kib} PROPERTIES
    ENVIRONMENT MILLRACE_SHARED_MEMORY_KIB=${kib} SKIP_REGULAR_EXPRESSION "no GPU: ")
endforeach()

# The cost starts these long tests first, beside the many short ones.
function(add_python_test name)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh ${PROJECT_BINARY_DIR} ${name})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 RESOURCE_LOCK python_environment COST 1000 ${share_cores} ${ARGN})
endfunction()
add_python_test(input)
add_python_test(data)
add_python_test(images)
add_python_test(machines)

# These take minutes under the sanitizers, and reach little code that the tests above do not.
if(NOT MILLRACE_SANITIZE)
  add_python_test(readers)
  # The VTK of ParaView 5.13, and that of 6.1.
  foreach(version 9.3.1 9.6.2)
    add_python_test(readers_vtk_${version})
  endforeach()
  add_python_test(docs)
  add_python_test(mistakes)
  add_python_test(pictures SKIP_REGULAR_EXPRESSION "there is no pvpython")
  foreach(validation poiseuille taylor_green couette momentum mass units axes threads devices sizes
                     cavity_re100 cavity_re1000 cylinder_steady cylinder_shedding
                     storages fp16_cavity fp16_cylinder fp16_shear_wave meshed_sphere sphere_array
                     womersley womersley_by_pressure wall_shear_stress flow_balance sponge heated_cavity scalar_in_a_box
                     brownian_motion settling taylor_dispersion turbulent_inflow text_heat reaction_front
                     slanted_inlet askew_pipe blood_pipe windkessel porous_plug conducting_cylinder nusselt heat_balance
                     grid_study warm_start refined_order refined_vortex refined_balance refined_cylinder
                     towed_cylinder spinning_cylinder sweeping_plate free_momentum)
    add_test(NAME validate.${validation} COMMAND millrace_command validate ${validation})
    # A validation keeps every core busy by itself.
    set_tests_properties(validate.${validation} PROPERTIES SKIP_REGULAR_EXPRESSION "it needs a GPU" RUN_SERIAL ON)
  endforeach()
  foreach(way install deb archive fetch)
    add_test(NAME package.${way}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
    set_tests_properties(package.${way} PROPERTIES RESOURCE_LOCK install_manifest ${share_cores})
  endforeach()
endif()
