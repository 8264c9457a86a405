#include "run/output_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <millrace/core/error.hpp>
#include <millrace/io/files.hpp>

namespace millrace::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* list_name = ".millrace-files";
constexpr const char* frames_name = "fields";

bool is_present(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(file, ignored));
}

/// The list is a file that anyone can edit, so only the places that a run writes to are believed.
bool is_place_for_results(const fs::path& file) {
  return (!file.has_parent_path() || file.parent_path() == frames_name) && file.has_extension();
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder, bool overwrite, const std::vector<std::string>& files)
    : folder_(std::move(folder)) {
  std::error_code ignored;
  if (is_present(folder_) && !fs::is_directory(folder_, ignored)) {
    throw InputError(fmt::format("{} is not a folder. Name another with -o.", folder_.string()));
  }
  std::ifstream list(folder_ / list_name);
  for (std::string line; std::getline(list, line);) {
    if (is_place_for_results(line)) own_files_.insert(line);
  }
  if (!overwrite && std::ranges::any_of(own_files_, [&](const fs::path& file) {
        return is_present(folder_ / file);
      })) {
    throw InputError(
        fmt::format("{} already holds results. Add --overwrite to replace them, or name another "
                    "folder with -o.",
                    folder_.string()));
  }

  std::vector<fs::path> targets(files.begin(), files.end());
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / frames_name, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("fields_") && name.ends_with(".vti"))
      targets.push_back(fs::path(frames_name) / name);
  }
  for (const fs::path& file : targets) {
    if (own_files_.contains(file) || !is_present(folder_ / file)) continue;
    throw InputError(
        fmt::format("{} is in the way, and Millrace has no record of writing it, so even "
                    "--overwrite leaves it. "
                    "Move it, or name another folder with -o.",
                    (folder_ / file).string()));
  }
}

void OutputFolder::open() {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) {
    throw ResourceError(fmt::format("cannot make the folder {}: {}. Name another with -o.",
                                    folder_.string(), error.message()));
  }
  for (const fs::path& file : own_files_) {
    fs::remove(temporary_name(folder_ / file), error);
    fs::remove(folder_ / file, error);
    if (error)
      throw ResourceError(
          fmt::format("cannot remove {}: {}.", (folder_ / file).string(), error.message()));
  }
  own_files_.clear();
  write_text_file(folder_ / list_name, "");
}

fs::path OutputFolder::claim(const fs::path& file) {
  if (own_files_.insert(file).second) append_to_file(folder_ / list_name, file.string() + "\n");
  return folder_ / file;
}

}  // namespace millrace::app
