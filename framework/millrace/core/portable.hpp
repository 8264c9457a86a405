// Macros and helpers for code that compiles for both the host and the GPU. Freestanding: it needs
// neither Kokkos nor a host library, so text kernels can include it at run time.
#pragma once

// Wraps an attribute that only serves speed. Sanitizer builds drop it: with their checks in every
// inlined and unrolled copy, one kernel would take minutes to compile.
#if defined(__SANITIZE_ADDRESS__)
#define MILLRACE_FOR_SPEED(...)
#else
#define MILLRACE_FOR_SPEED(...) __attribute__((__VA_ARGS__))
#endif

#if defined(__CUDACC__)
#define MILLRACE_FN __host__ __device__ __forceinline__
// Marks a large function that is not inlined, since a copy at each call would only slow the build.
#define MILLRACE_OUTLINED_FN inline __host__ __device__ __attribute__((noinline))
// Templates that launch kernels compile to different code under nvcc and a host compiler. They live
// in an inline namespace of this name, so that the linker never confuses the two versions.
#define MILLRACE_LAUNCH_ABI with_cuda
#else
#define MILLRACE_FN inline MILLRACE_FOR_SPEED(always_inline)
#define MILLRACE_OUTLINED_FN inline __attribute__((noinline))
#define MILLRACE_LAUNCH_ABI host_only
#endif

// Follows a lambda's parameters, and does for it what MILLRACE_FN does for a function.
#define MILLRACE_INLINED_LAMBDA MILLRACE_FOR_SPEED(always_inline)

// Unrolls the next loop, so that its index is a constant and arrays stay in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define MILLRACE_UNROLL _Pragma("unroll")
#elif defined(__SANITIZE_ADDRESS__)
#define MILLRACE_UNROLL
#else
#define MILLRACE_UNROLL _Pragma("GCC unroll 32")
#endif

// For code that a GPU needs unrolled or inlined to keep arrays in registers, and where that would
// only slow the build on a CPU.
#if defined(__CUDA_ARCH__)
#define MILLRACE_UNROLL_ON_GPU MILLRACE_UNROLL
#define MILLRACE_INLINED_ON_GPU_FN MILLRACE_FN
#else
#define MILLRACE_UNROLL_ON_GPU
#define MILLRACE_INLINED_ON_GPU_FN MILLRACE_OUTLINED_FN
#endif

// Promises that the iterations of the next loop are independent, so that it vectorises.
#if defined(__CUDA_ARCH__)
#define MILLRACE_INDEPENDENT
#elif defined(__clang__)
#define MILLRACE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define MILLRACE_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace millrace {

/// The type of counts and flat offsets. It has 64 bits, since D3Q19 exceeds 2^31 values at 484^3
/// cells.
using Index = long long;

MILLRACE_FN constexpr Index ceil_div(Index count, Index divisor) {
  return (count + divisor - 1) / divisor;
}

MILLRACE_FN constexpr Index round_up(Index count, Index multiple) {
  return ceil_div(count, multiple) * multiple;
}

template <class T>
MILLRACE_FN constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
MILLRACE_FN constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

}  // namespace millrace
