// Lets a GPU run two chains of launches at the same time, so that short kernels do not leave it
// idle.
#pragma once

#include <functional>
#include <millrace/core/device.hpp>

namespace millrace::detail {

namespace cuda {
void side_by_side(int device, const std::function<void()>& first,
                  const std::function<void()>& second);
}

/// Neither chain may touch memory that the other writes. They overlap only in a Recording, and
/// else take turns. Later launches wait for both.
inline void side_by_side(Device device, const std::function<void()>& first,
                         const std::function<void()>& second) {
  if (device.is_cuda()) return cuda::side_by_side(device.cuda_index(), first, second);
  first();
  second();
}

}  // namespace millrace::detail
