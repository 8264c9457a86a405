include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Millrace)

install(TARGETS millrace EXPORT MillraceTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY framework/millrace kernels/millrace TYPE INCLUDE FILES_MATCHING PATTERN *.hpp PATTERN *.cuh
        # These include HDF5 or VTK, and only the library's own sources use them.
        REGEX "/io/(hdf5|checkpoint/checkpoint_format|frames/vtkhdf_slice|vtk_quiet)" EXCLUDE)
if(TARGET millrace_app)
  get_target_property(app_is_on_demand millrace_app EXCLUDE_FROM_ALL)
  if(NOT app_is_on_demand)
    install(TARGETS millrace_app EXPORT MillraceTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(DIRECTORY apps/millrace/case apps/millrace/simulation apps/millrace/output apps/millrace/physics
            DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/millrace FILES_MATCHING PATTERN *.hpp)
  endif()
endif()
install(EXPORT MillraceTargets NAMESPACE Millrace:: DESTINATION ${package_folder})

configure_file(cmake/MillraceConfig.cmake.in MillraceConfig.cmake @ONLY)
write_basic_package_version_file(MillraceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/MillraceConfig.cmake ${PROJECT_BINARY_DIR}/MillraceConfigVersion.cmake
              cmake/dependencies.cmake cmake/kernel_sources.cmake cmake/guard_designators.sh
        DESTINATION ${package_folder})
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# An archive cannot declare its dependencies, so it brings the script that installs them.
install(PROGRAMS scripts/setup DESTINATION ${CMAKE_INSTALL_DATADIR}/millrace)
