// The locks that let ranks on several nodes write one file.
#include <fcntl.h>

#include <future>
#include <millrace/io/files.hpp>
#include <millrace/io/open_file.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

using detail::OpenFile;

/// Locks the file's first byte as another program would, until the result is closed.
int lock_first_byte(const std::filesystem::path& file, short type) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CLOEXEC);
  struct flock lock{.l_type = type, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1};
  EXPECT_EQ(fcntl(descriptor, F_OFD_SETLK, &lock), 0);
  return descriptor;
}

TEST(SharedFiles, AWriteWaitsForAnotherInItsPageButNotForAViewer) {
  const ScratchFolder here;
  write_text_file(here / "frame", "....");
  const OpenFile shared(here / "frame", OpenFile::Mode::shared);
  const int writer = lock_first_byte(here / "frame", F_WRLCK);
  std::future<void> writing = std::async(std::launch::async, [&] { shared.write(2, "a"); });
  EXPECT_EQ(writing.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  close(writer);
  writing.get();

  const int viewer = lock_first_byte(here / "frame", F_RDLCK);
  shared.write(3, "b");
  close(viewer);
  EXPECT_EQ(read_file(here / "frame"), "..ab");
  close(lock_first_byte(here / "frame", F_WRLCK));
}

}  // namespace
}  // namespace millrace::test
