# millrace_embed(NAME HEADER FUNCTION FILE...)
#
# Makes NAME.cpp, in which FUNCTION gives the text of each file under its path from the project's root. A program
# then finds those files wherever it is copied. The command for that runs this file as a script.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(millrace_embed name header function)
    list(JOIN ARGN "|" files)
    add_custom_command(OUTPUT ${name}.cpp
      COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${files} -DHEADER=${header} -DFUNCTION=${function}
              -DOUTPUT=${name}.cpp -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
  endfunction()
  return()
endif()

string(REPLACE "|" ";" files "${FILES}")
set(entries "")
foreach(file IN LISTS files)
  file(READ ${file} text)
  file(RELATIVE_PATH name ${ROOT} ${file})
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"${HEADER}\"

const std::map<std::string, std::string_view>& ${FUNCTION}() {
  static const std::map<std::string, std::string_view> files{
${entries}  };
  return files;
}
")
