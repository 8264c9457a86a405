// How a kernel reports misuse. A kernel cannot throw, so it sets a flag in host memory, and the
// host throws InputError when it next waits for the device. Freestanding.
#pragma once

#include <millrace/core/portable.hpp>

namespace millrace::detail {

enum class Fault : int {
  none,
  beyond_radius,
  no_such_component,
  index_out_of_range,
  unfit_tile,
  stale_sampler,
  beyond_reach
};

/// A bit set of faults. A kernel collects them without a branch, which would keep a CPU from
/// vectorising it. For constant offsets the test is settled by the compiler, and costs nothing.
using Faults = unsigned;

MILLRACE_FN constexpr Faults bit_of(Fault fault) { return 1U << static_cast<int>(fault); }

struct FaultRef {
  Fault* word = nullptr;
  MILLRACE_FN void raise(Fault fault) const { *word = fault; }
  MILLRACE_FN void raise_any(Faults faults) const {
    if ((faults & bit_of(Fault::beyond_radius)) != 0) raise(Fault::beyond_radius);
    if ((faults & bit_of(Fault::no_such_component)) != 0) raise(Fault::no_such_component);
  }
};

/// Returns the flag that GPU kernels set, or the one that CPU kernels set.
FaultRef fault_word(bool for_gpu);
/// If a kernel has raised a fault, clears it and throws InputError.
void throw_if_faulted();

}  // namespace millrace::detail
