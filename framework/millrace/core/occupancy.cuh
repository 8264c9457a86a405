// How many blocks a multiprocessor of the GPU that is being compiled for can hold. Freestanding.
#pragma once

namespace millrace::detail {

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || \
    __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
inline constexpr int threads_per_processor = 2048;
#else
inline constexpr int threads_per_processor = __CUDA_ARCH__ < 800 ? 1024 : 1536;
#endif

/// The second argument of __launch_bounds__: `wanted` blocks of `threads`, or as many as fit.
__host__ __device__ constexpr int blocks_that_fit(int threads, int wanted) {
  return wanted * threads <= threads_per_processor ? wanted : threads_per_processor / threads;
}

}  // namespace millrace::detail
