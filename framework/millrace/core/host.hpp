// Facts about the host machine, read from Linux.
#pragma once

#include <string>

namespace millrace::detail {

/// The CPU's model name; empty if Linux does not give one.
std::string cpu_model();
/// The bytes that this process could still allocate, within its ulimit and cgroup limits.
std::size_t free_host_memory();
/// Lowers `available` to what this process's cgroups leave. Containers and batch queues set such
/// limits, and kill a process that exceeds them. `root` is the folder that holds /proc and /sys.
std::size_t within_control_groups(std::size_t available, const std::string& root = "");

}  // namespace millrace::detail
