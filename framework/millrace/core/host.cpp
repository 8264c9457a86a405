#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <millrace/core/host.hpp>
#include <millrace/core/text.hpp>

namespace millrace::detail {
namespace {

/// The rest of the first line of `file` that starts with `label`.
std::string labelled_value(const std::string& file, std::string_view label) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(label))
      return std::string(trimmed(std::string_view(line).substr(label.size()), " \t:"));
  }
  return "";
}

/// Where a version of Linux's cgroups keeps a group's memory limit, and what it uses. The file
/// cache also counts against the limit, but Linux frees it on demand.
struct MemoryFiles {
  const char* folder;
  const char* limit;
  const char* used_label;  ///< in memory.stat
};
constexpr MemoryFiles version_1{"/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "total_rss "};
constexpr MemoryFiles version_2{"/sys/fs/cgroup", "/memory.max", "anon "};

/// Lowers `available` to what the limits of a group and its parents leave.
std::size_t within_group(std::size_t available, const std::string& root, const MemoryFiles& files,
                         std::string group) {
  for (;; group.erase(group.rfind('/'))) {
    const std::string folder = std::string(root).append(files.folder).append(group);
    if (std::size_t limit = 0; std::ifstream(folder + files.limit) >> limit) {
      const auto used = static_cast<std::size_t>(
          number_in(labelled_value(folder + "/memory.stat", files.used_label)).value_or(0));
      available = std::min(available, limit - std::min(limit, used));
    }
    if (group.find('/') == std::string::npos) return available;
  }
}

}  // namespace

std::size_t within_control_groups(std::size_t available, const std::string& root) {
  // Each line is "number:controllers:group". Version 2 lists no controllers.
  std::ifstream lines(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    if (controllers.empty() || controllers.find("memory") != std::string::npos)
      available = within_group(available, root, controllers.empty() ? version_2 : version_1, group);
  }
  return available;
}

std::string cpu_model() { return labelled_value("/proc/cpuinfo", "model name"); }

std::size_t free_host_memory() {
  const std::string kibibytes = labelled_value("/proc/meminfo", "MemAvailable");
  std::size_t bytes =
      kibibytes.empty() ? static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))
                        : std::stoull(kibibytes) * 1024;
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0)
    bytes = std::min<std::size_t>(bytes, address_space.rlim_cur);
  return within_control_groups(bytes);
}

}  // namespace millrace::detail
