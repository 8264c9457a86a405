// How a kernel reports misuse. It cannot throw, so it sets a word of host memory, and the host
// throws InputError when it next waits for the device. Freestanding.
#pragma once

#include <millrace/core/portable.hpp>

namespace millrace::detail {

enum class Fault : int {
  none,
  beyond_radius,
  no_such_component,
  index_out_of_range,
  unfit_tile,
  stale_sampler
};

struct FaultRef {
  Fault* word = nullptr;
  MILLRACE_FN void raise(Fault fault) const { *word = fault; }
};

/// For kernels on a GPU, or else on the CPU.
FaultRef fault_word(bool for_gpu);
/// Throws for a fault that has been raised, and clears it.
void throw_if_faulted();

}  // namespace millrace::detail
