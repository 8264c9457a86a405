# millrace_add_folders(TARGET FOLDER... [EXCEPT REGEX] [ALONE REGEX] [OPTIMIZE LEVEL REGEX ...])
#
# Adds every source below the folders, so that a new file needs no line in CMake. A .cu file launches
# kernels: nvcc compiles it in a build with CUDA, and otherwise it is plain C++.
#
# Most of the time that a small source takes to compile goes into its headers. So sources are compiled in
# batches (a unity build). Each subfolder of a FOLDER, with everything below it, makes one batch of .cpp
# files and one of .cu files; so do the files that lie directly in FOLDER. Names in anonymous namespaces
# must be unique within a batch. The batches are the same with and without CUDA, so ccache shares the .cpp
# batches between the two builds. CMake 3.25's own UNITY_BUILD does not cover CUDA.
#
#   EXCEPT    Sources to leave out.
#   ALONE     Sources to compile one by one, and first: those that are slow to compile, that define a macro
#             for the headers that they include, or that have source properties.
#   OPTIMIZE  Pairs such as -O1 "/plot/". In a Release build, the C++ compiler (but not nvcc) uses that level
#             in place of -O3 for the sources that match. The first match counts.
function(millrace_add_folders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCEPT;ALONE" OPTIMIZE)
  millrace_guard_nvcc(${target})
  set(batches "")
  foreach(folder IN LISTS arg_UNPARSED_ARGUMENTS)
    file(GLOB_RECURSE paths RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
    foreach(path IN LISTS paths)
      set(source ${CMAKE_CURRENT_SOURCE_DIR}/${path})
      if(arg_EXCEPT AND path MATCHES "${arg_EXCEPT}")
        continue()
      endif()
      millrace_optimization_of(level ${path} ${arg_OPTIMIZE})
      millrace_prepare_source(${target} ${source} "${level}")
      if(arg_ALONE AND path MATCHES "${arg_ALONE}")
        target_sources(${target} PRIVATE ${source})
      else()
        # For example, millrace/io/plot/canvas.cpp goes into millrace/io.cpp, or millrace/io-O1.cpp.
        string(REGEX MATCH "^${folder}(/[^/]+/)?" batch ${path})
        cmake_path(GET source EXTENSION LAST_ONLY extension)
        string(REGEX REPLACE "/$" "" batch ${batch})
        string(APPEND batch ${level}${extension})
        list(APPEND batches ${batch})
        list(APPEND members_${batch} ${source})
        set(level_${batch} "${level}")
      endif()
    endforeach()
  endforeach()

  file(RELATIVE_PATH here ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  list(REMOVE_DUPLICATES batches)
  foreach(batch IN LISTS batches)
    # tests/package_test.sh relies on this place in the top build folder for its ccache hits.
    set(file ${CMAKE_BINARY_DIR}/millrace_batches/${here}/${batch})
    millrace_write_batch(${file} ${members_${batch}})
    target_sources(${target} PRIVATE ${file})
    millrace_prepare_source(${target} ${file} "${level_${batch}}")
    millrace_add_unbatched(${target} ${members_${batch}})
  endforeach()
endfunction()

# Sets `result` to the level of the first (level, pattern) pair that matches `path`, or to nothing.
function(millrace_optimization_of result path)
  set(${result} "" PARENT_SCOPE)
  while(ARGN)
    list(POP_FRONT ARGN level pattern)
    if(path MATCHES "${pattern}")
      set(${result} ${level} PARENT_SCOPE)
      return()
    endif()
  endwhile()
endfunction()

# Makes a .cu source plain C++ in a build without CUDA, and sets its optimisation level unless that is empty.
function(millrace_prepare_source target source level)
  set(scope SOURCE ${source} DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} TARGET_DIRECTORY ${target})
  if(NOT MILLRACE_CUDA AND source MATCHES "\\.cu$")
    set_property(${scope} PROPERTY LANGUAGE CXX)
  endif()
  if(level)
    set_property(${scope} APPEND PROPERTY COMPILE_OPTIONS $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:${level}>)
  endif()
endfunction()

# Writes a source that includes the others. An unchanged batch keeps its time stamp, and is not rebuilt.
function(millrace_write_batch file)
  list(TRANSFORM ARGN REPLACE "^.+$" "#include \"\\0\"\n")
  list(JOIN ARGN "" text)
  file(CONFIGURE OUTPUT ${file} @ONLY CONTENT [[
// GCC takes an included source for a header, where a member of a file-local type would be a mistake.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif
@text@]])
endfunction()

# Adds the sources to TARGET_unbatched, which compiles each on its own and is built only on request. It puts
# every source in compile_commands.json for editors, and finds a missing #include that a batch hides.
function(millrace_add_unbatched target)
  set(unbatched ${target}_unbatched)
  if(NOT TARGET ${unbatched})
    add_library(${unbatched} OBJECT EXCLUDE_FROM_ALL)
    foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES)
      set_property(TARGET ${unbatched} PROPERTY ${property} $<TARGET_PROPERTY:${target},${property}>)
    endforeach()
    # Linking the same libraries marks their headers as system headers, which keeps their warnings quiet.
    target_link_libraries(${unbatched} PRIVATE $<GENEX_EVAL:$<TARGET_PROPERTY:${target},LINK_LIBRARIES>>)
  endif()
  target_sources(${unbatched} PRIVATE ${ARGN})
  foreach(source IN LISTS ARGN)
    millrace_prepare_source(${unbatched} ${source} "")
  endforeach()
endfunction()
