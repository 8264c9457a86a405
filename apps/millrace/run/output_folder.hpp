// The folder that a run writes to. It keeps a list of the files that Millrace wrote there, so that
// --overwrite removes those and nothing else.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace millrace::app {

class OutputFolder {
 public:
  /// Changes nothing yet. Throws InputError if the folder holds results and `overwrite` is off, or
  /// if one of `files`, or a frame, would replace something that Millrace did not write.
  OutputFolder(std::filesystem::path folder, bool overwrite, const std::vector<std::string>& files);

  /// Makes the folder, or clears it of earlier results.
  void open();
  /// Notes that `file`, within the folder, is about to be written. Returns its path.
  std::filesystem::path claim(const std::filesystem::path& file);

  const std::filesystem::path& path() const { return folder_; }

 private:
  std::filesystem::path folder_;
  std::set<std::filesystem::path> own_files_;
};

}  // namespace millrace::app
