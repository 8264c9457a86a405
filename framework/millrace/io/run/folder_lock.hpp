// Keeps two runs out of one folder. The system drops the lock however the process ends.
#pragma once

#include <filesystem>

namespace millrace::detail {

class FolderLock {
 public:
  /// Throws InputError if another run has the folder, and ResourceError if it cannot be written.
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  /// False on a file system that has no locks.
  bool is_held() const { return is_held_; }

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;
  bool is_held_ = false;
};

}  // namespace millrace::detail
