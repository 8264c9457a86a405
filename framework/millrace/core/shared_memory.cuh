// The shared memory whose size a launch gives. Freestanding.
#pragma once

namespace millrace::detail {

__device__ __forceinline__ char* dynamic_shared_memory() {
  extern __shared__ __align__(16) char shared_bytes[];
  return shared_bytes;
}

}  // namespace millrace::detail
