// The few CUDA runtime calls that Millrace makes, behind an interface that needs no CUDA header.
// cuda.cpp implements it; cuda_absent.cpp stands in when the build has no CUDA.
// All work goes to the calling thread's stream, in order.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace millrace::detail::cuda {

/// The toolkit version and GPU architectures of this build; empty without CUDA.
std::string build_description();

int device_count();
/// Says why the GPU cannot run this build's kernels; empty if it can.
std::string problem(int device);
std::string model(int device);
std::size_t free_memory(int device);
/// The most bytes for one block. MILLRACE_SHARED_MEMORY_KIB lowers it, to stand in for a smaller
/// card.
std::size_t shared_memory_limit(int device);
int processor_count(int device);
void synchronize(int device);

/// Returns zeroed device memory, or null if there is not enough.
void* allocate(int device, std::size_t bytes);
/// Returns zeroed host memory that kernels on any GPU can write. It is never released.
void* allocate_shared_with_host(std::size_t bytes);
void release(void* memory) noexcept;
/// Returns pinned (page-locked) host memory, which the GPU copies to and from directly.
void* allocate_pinned(std::size_t bytes);
void release_pinned(void* memory) noexcept;
/// Copies in any direction, and returns when the copy is complete.
void copy(int device, void* to, const void* from, std::size_t bytes);

/// The next three calls overlap communication with computation. mark_launches() records an event,
/// wait_for_mark() waits for the work before it, and copy_beside_launches() copies on a second
/// stream while later kernels run.
void mark_launches(int device);
void wait_for_mark(int device);
void copy_beside_launches(int device, void* to, const void* from, std::size_t bytes);

struct TextureShape {
  int extents[3];  ///< the depth is 0 for a 2-D texture
  bool is_double;
  /// With hardware filtering, coordinates run from 0 to 1 and `address_modes` (see Address) apply.
  bool filters;
  int address_modes[3];
  float border;
  bool is_layered = false;  ///< a stack of 2-D layers instead of a 3-D texture
};
struct Texture {
  void* array = nullptr;
  unsigned long long object = 0;
};
Texture make_texture(int device, const TextureShape& shape);
void destroy_texture(const Texture& texture) noexcept;
/// Copies pitched device memory into the texture, in order with the launches.
void fill_texture(int device, const Texture& texture, const TextureShape& shape, const void* values,
                  std::size_t row_bytes, std::size_t rows_per_plane);

/// Captures launches as a CUDA graph; see Recording.
void* record(int device, const std::function<void()>& launches);
void replay(int device, void* recording);
void destroy_recording(void* recording) noexcept;

/// The compute capability, such as 90 for sm_90.
int architecture(int device);
/// Loads a cubin or PTX for the rest of the process, and returns a function that finds its kernels
/// by name.
std::function<void*(const char*)> load_kernels(int device, const std::string& binary);
struct LaunchShape {
  long long blocks;
  int width;
  int height;
  std::size_t shared_bytes;
};
void launch(int device, void* kernel, const LaunchShape& shape, void** arguments);

/// Call these before and after a launch. They name it for profilers, and throw if it failed.
void begin_launch(int device, const char* name);
void end_launch(const char* name);

}  // namespace millrace::detail::cuda
