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
std::string problem(int device);
std::string model(int device);
std::size_t free_memory(int device);
std::size_t shared_memory_limit(int device);
void synchronize(int device);

/// Zeroed memory, or null if there is not enough.
void* allocate(int device, std::size_t bytes);
/// Zeroed host memory that kernels on any device can write. It is never released.
void* allocate_shared_with_host(std::size_t bytes);
void release(void* memory) noexcept;
/// Host memory that copies can use without a detour.
void* allocate_pinned(std::size_t bytes);
void release_pinned(void* memory) noexcept;
/// Copies in any direction, and returns when the copy is complete.
void copy(int device, void* to, const void* from, std::size_t bytes);

/// The host can wait for the work up to the latest mark, and copy, while later work runs.
void mark_launches(int device);
void wait_for_mark(int device);
void copy_beside_launches(int device, void* to, const void* from, std::size_t bytes);

struct TextureShape {
  int extents[3];  ///< with a depth of 0 for a flat one
  bool is_double;
  /// With a filter, coordinates run from 0 to 1, and `address_modes` (see Address) apply.
  bool filters;
  int address_modes[3];
  float border;
  bool is_layered = false;  ///< a stack of flat ones, in place of a deep one
};
struct Texture {
  void* array = nullptr;
  unsigned long long object = 0;
};
Texture make_texture(int device, const TextureShape& shape);
void destroy_texture(const Texture& texture) noexcept;
/// From pitched device memory, in order with launches.
void fill_texture(int device, const Texture& texture, const TextureShape& shape, const void* values,
                  std::size_t row_bytes, std::size_t rows_a_plane);

/// See Recording.
void* record(int device, const std::function<void()>& launches);
void replay(int device, void* recording);
void destroy_recording(void* recording) noexcept;

/// 90 for sm_90.
int architecture(int device);
/// The kernels of a cubin, by name. It stays loaded.
std::function<void*(const char*)> load_kernels(int device, const std::string& binary);
struct LaunchShape {
  long long blocks;
  int width;
  int height;
  std::size_t shared_bytes;
};
void launch(int device, void* kernel, const LaunchShape& shape, void** arguments);

/// These bracket a launch: they name it for profilers, and throw if it failed.
void begin_launch(int device, const char* name);
void end_launch(const char* name);

}  // namespace millrace::detail::cuda
