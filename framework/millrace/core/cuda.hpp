// The few CUDA runtime calls that Millrace makes, behind an interface that needs no CUDA header.
// cuda.cpp implements it; cuda_absent.cpp stands in when the build has no CUDA.
// All work goes to the calling thread's stream, in order.
#pragma once

#include <cstddef>
#include <string>

namespace millrace::detail::cuda {

/// The toolkit version and GPU architectures of this build; empty without CUDA.
std::string build_description();

int device_count();
std::string problem(int device);
std::string model(int device);
std::size_t free_memory(int device);
void synchronize(int device);

/// Zeroed memory, or null if there is not enough.
void* allocate(int device, std::size_t bytes);
void release(void* memory) noexcept;
/// Copies in any direction, and returns when the copy is complete.
void copy(int device, void* to, const void* from, std::size_t bytes);

/// These bracket a launch: they name it for profilers, and throw if it failed.
void begin_launch(int device, const char* name);
void end_launch(const char* name);

}  // namespace millrace::detail::cuda
