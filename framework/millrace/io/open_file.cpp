#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <millrace/core/error.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/open_file.hpp>
#include <utility>

namespace millrace::detail {
namespace {

/// Lustre and GPFS keep the caches of all nodes coherent, and their locks are slow or turned off.
bool is_parallel_file_system(int descriptor) {
  constexpr long lustre = 0x0BD00BD0;
  constexpr long gpfs = 0x47504653;
  struct statfs facts{};
  return fstatfs(descriptor, &facts) == 0 && (facts.f_type == lustre || facts.f_type == gpfs);
}

struct flock lock_on_pages(short type, Index offset, Index count) {
  constexpr Index largest_page = 64 << 10;
  const Index start = offset / largest_page * largest_page;
  return {.l_type = type,
          .l_whence = SEEK_SET,
          .l_start = start,
          .l_len = round_up(offset + count, largest_page) - start};
}

}  // namespace

OpenFile::OpenFile(std::filesystem::path file, Mode mode)
    : file_(std::move(file)),
      descriptor_(open(file_.c_str(),
                       O_RDWR | O_CLOEXEC | (mode == Mode::created ? O_CREAT | O_TRUNC : 0),
                       0666)) {
  check(descriptor_ >= 0);
  locks_writes_ = mode == Mode::shared && !is_parallel_file_system(descriptor_);
}

OpenFile::~OpenFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void OpenFile::check(bool succeeded) const {
  if (!succeeded) fail_to_write(file_, errno);
}

Index OpenFile::size() const {
  const Index end = lseek(descriptor_, 0, SEEK_END);
  check(end >= 0);
  return end;
}

std::string OpenFile::read(Index offset, Index count) const {
  std::string bytes(count, '\0');
  for (Index done = 0; done < count;) {
    const Index part = pread(descriptor_, bytes.data() + done, count - done, offset + done);
    check(part >= 0 || errno == EINTR);
    if (part == 0) return bytes.substr(0, done);
    done += larger<Index>(part, 0);
  }
  return bytes;
}

// An NFS client may send a whole page from its cache, with stale values where another node has
// written. Under a lock it drops its cache first, and sends its writes before it unlocks; see
// nfs(5).
void OpenFile::lock_pages(Index offset, Index count) const {
  for (struct flock wanted = lock_on_pages(F_WRLCK, offset, count);
       fcntl(descriptor_, F_OFD_SETLK, &wanted) != 0;) {
    if (errno != EAGAIN && errno != EACCES && errno != EINTR) {
      throw ResourceError("cannot write " + file_.string() +
                          ": its file system has no locks, which several ranks need to "
                          "write one file. Choose a folder on another.");
    }
    // A viewer holds a read lock for as long as it is open. Such a lock has the same effect on the
    // cache, so that is not waited for.
    struct flock held = wanted;
    check(fcntl(descriptor_, F_OFD_GETLK, &held) == 0);
    if (held.l_type == F_RDLCK) wanted.l_type = F_RDLCK;
    if (held.l_type == F_WRLCK) usleep(200);
  }
}

void OpenFile::write(Index offset, std::string_view bytes) const {
  if (bytes.empty()) return;
  if (locks_writes_) lock_pages(offset, std::ssize(bytes));
  for (Index done = 0; done < std::ssize(bytes);) {
    const Index part = pwrite(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    check(part > 0 || errno == EINTR);
    done += larger<Index>(part, 0);
  }
  struct flock released = lock_on_pages(F_UNLCK, offset, std::ssize(bytes));
  if (locks_writes_) check(fcntl(descriptor_, F_OFD_SETLK, &released) == 0);
}

void OpenFile::resize(Index size) const { check(ftruncate(descriptor_, size) == 0); }

void OpenFile::reserve(Index offset) const {
  int result = 0;
  do {
    result = fallocate(descriptor_, 0, offset, size() - offset);
  } while (result != 0 && errno == EINTR);
  check(result == 0 || errno == EOPNOTSUPP || errno == ENOSYS);
}

void OpenFile::sync() const { check(fsync(descriptor_) == 0); }

void OpenFile::close() { check(::close(std::exchange(descriptor_, -1)) == 0); }

void sync_folder_of(const std::filesystem::path& file) {
  // Failures are ignored, since some file systems neither support nor need this.
  const int folder =
      open(std::filesystem::absolute(file).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace millrace::detail
