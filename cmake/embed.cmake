# Run as a script: writes OUTPUT, a C++ source that holds the text of each of FILES (separated by |)
# under its path from ROOT. The command then finds its cases and figures wherever it is copied.
string(REPLACE "|" ";" files "${FILES}")
set(entries "")
foreach(file IN LISTS files)
  file(READ ${file} text)
  file(RELATIVE_PATH name ${ROOT} ${file})
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"embedded.hpp\"

const std::map<std::string, std::string_view>& millrace::app::embedded_files() {
  static const std::map<std::string, std::string_view> files{
${entries}  };
  return files;
}
")
