// The bundled cases, and how a name on the command line becomes a case's text.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace millrace::app {

struct CaseSource {
  std::string name;  ///< names the default output folder
  std::string text;
  std::string label = name + ".toml";  ///< names it in messages
  std::filesystem::path folder;        ///< what its paths are relative to
};

std::vector<CaseSource> bundled_cases();
CaseSource bundled_case(const std::string& name);
/// A file if there is one of that name, or else a bundled case.
CaseSource find_case(const std::string& file_or_name);

}  // namespace millrace::app
