// A file that is read and written at offsets, so that ranks and threads can share it.
#pragma once

#include <filesystem>
#include <millrace/core/portable.hpp>
#include <string>
#include <string_view>

namespace millrace::detail {

/// Every failure is a ResourceError that names the file.
class OpenFile {
 public:
  /// In `shared`, other ranks write other parts of the existing file at the same time.
  enum class Mode { existing, created, shared };
  explicit OpenFile(std::filesystem::path file, Mode mode = Mode::existing);
  ~OpenFile();
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  Index size() const;
  /// The result is shorter than `count` at the end of the file.
  std::string read(Index offset, Index count) const;
  void write(Index offset, std::string_view bytes) const;
  void resize(Index size) const;
  /// Allocates the disk space from `offset` to the file's end now, if the file system supports it.
  void reserve(Index offset = 0) const;
  /// Returns once the contents are on the disk.
  void sync() const;
  /// A network file system may report a failed write only here.
  void close();

 private:
  void check(bool succeeded) const;
  void lock_pages(Index offset, Index count) const;

  std::filesystem::path file_;
  int descriptor_;
  bool locks_writes_ = false;
};

/// Syncs the folder that contains `file`, so that a rename survives a crash.
void sync_folder_of(const std::filesystem::path& file);

}  // namespace millrace::detail
