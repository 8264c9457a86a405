// What Linux says of this machine.
#pragma once

#include <string>

namespace millrace::detail {

/// Empty if it does not say.
std::string cpu_model();
/// In bytes, within the limits that are set on this process.
std::size_t free_host_memory();

}  // namespace millrace::detail
