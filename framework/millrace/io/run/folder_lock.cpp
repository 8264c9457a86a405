#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <millrace/core/error.hpp>
#include <millrace/io/run/folder_lock.hpp>

namespace millrace::detail {

FolderLock::FolderLock(const std::filesystem::path& folder) : file_(folder / ".millrace-lock") {
  while (true) {
    descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor_ < 0) {
      throw ResourceError(
          fmt::format("cannot write to the folder {}: {}. Check the free space and the permissions "
                      "there, or name another with -o.",
                      folder.string(), std::strerror(errno)));
    }
    is_held_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    if (!is_held_ && errno == EWOULDBLOCK) {
      close(descriptor_);
      throw InputError(fmt::format(
          "another run is using {}. Wait for it to end, or name another folder with -o.",
          folder.string()));
    }
    // The last holder may have removed the file between open and flock. If so, try again.
    struct stat status{};
    if (!is_held_ || fstat(descriptor_, &status) != 0 || status.st_nlink > 0) return;
    close(descriptor_);
  }
}

FolderLock::~FolderLock() {
  unlink(file_.c_str());
  close(descriptor_);
}

}  // namespace millrace::detail
