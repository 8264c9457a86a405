// Room for a slab that is handed to a caller's function.
#pragma once

#include <millrace/core/memory.hpp>

namespace millrace::detail {

/// As scratch(), but apart from it, since that function may call a reduction, which uses it.
void* slab_room(Device device, std::size_t bytes);

}  // namespace millrace::detail
