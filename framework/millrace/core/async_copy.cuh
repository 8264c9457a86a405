// Copies from global to shared memory that a thread does not wait for. Unlike a load, such a copy
// holds no register, and no later load has to wait for it. Before Ampere they are plain copies.
#pragma once

namespace millrace::detail {

__device__ __forceinline__ void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

/// T has 4, 8 or 16 bytes, and that alignment. Unless `exists`, it gets zero and nothing is read.
template <class T>
__device__ __forceinline__ void start_copy_to_shared(T* to, const T* from, bool exists = true) {
#if __CUDA_ARCH__ >= 800
  const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
  const int bytes = exists ? sizeof(T) : 0;
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :
                 : "r"(place), "l"(from), "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
                 :
                 : "r"(place), "l"(from), "n"(sizeof(T)), "r"(bytes)
                 : "memory");
  }
#else
  *to = exists ? *from : T{};
#endif
}

/// Waits for the calling thread's own copies. Other threads see them after the next barrier.
__device__ __forceinline__ void finish_copies_to_shared() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" : : : "memory");
#endif
}

}  // namespace millrace::detail
