#include "case/catalog.hpp"

#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/io/files.hpp>

#include "embedded.hpp"

namespace millrace::app {

namespace fs = std::filesystem;

std::vector<CaseSource> bundled_cases() {
  std::vector<CaseSource> cases;
  for (const auto& [path, text] : embedded_files()) {
    if (path.starts_with("apps/cases/"))
      cases.push_back({fs::path(path).stem(), std::string(text)});
  }
  return cases;
}

CaseSource bundled_case(const std::string& name) {
  std::vector<std::string> names;
  for (const CaseSource& source : bundled_cases()) {
    if (source.name == name) return source;
    names.push_back(source.name);
  }
  throw InputError(fmt::format("there is no case \"{}\". {}", name, suggest(name, names)));
}

CaseSource find_case(const std::string& file_or_name) {
  const fs::path file = file_or_name;
  std::error_code ignored;
  const bool is_file = fs::exists(file, ignored) && !fs::is_directory(file, ignored);
  if (!is_file && !file.has_extension() && !file.has_parent_path())
    return bundled_case(file_or_name);
  return {file.stem(), read_text_file(file), file_or_name, file.parent_path()};
}

}  // namespace millrace::app
