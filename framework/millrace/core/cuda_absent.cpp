// Replaces cuda.cpp in a build without CUDA. Device::cuda() throws there, so the calls that need a
// GPU are never reached.
#include <millrace/core/cuda.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/side_by_side.hpp>

namespace millrace::detail::cuda {
namespace {
[[noreturn]] void refuse() { throw ResourceError(problem(0)); }
}  // namespace

std::string build_description() { return ""; }
int device_count() { return 0; }
std::string problem(int) { return "this build has no CUDA support"; }
std::string model(int) { refuse(); }
std::size_t free_memory(int) { refuse(); }
void synchronize(int) { refuse(); }
void* allocate(int, std::size_t) { refuse(); }
void* allocate_shared_with_host(std::size_t) { refuse(); }
std::size_t shared_memory_limit(int) { refuse(); }
Texture make_texture(int, const TextureShape&) { refuse(); }
void destroy_texture(const Texture&) noexcept {}
void fill_texture(int, const Texture&, const TextureShape&, const void*, std::size_t, std::size_t) {
  refuse();
}
void release(void*) noexcept {}
void copy(int, void*, const void*, std::size_t) { refuse(); }
void* allocate_pinned(std::size_t) { refuse(); }
void release_pinned(void*) noexcept {}
void mark_launches(int) { refuse(); }
void wait_for_mark(int) { refuse(); }
void copy_beside_launches(int, void*, const void*, std::size_t) { refuse(); }
void* record(int, const std::function<void()>&) { refuse(); }
void replay(int, void*) { refuse(); }
void side_by_side(int, const std::function<void()>&, const std::function<void()>&) { refuse(); }
void destroy_recording(void*) noexcept {}
int processor_count(int) { refuse(); }
int architecture(int) { refuse(); }
std::function<void*(const char*)> load_kernels(int, const std::string&) { refuse(); }
void launch(int, void*, const LaunchShape&, void**) { refuse(); }
void begin_launch(int, const char*) { refuse(); }
void end_launch(const char*) { refuse(); }

}  // namespace millrace::detail::cuda
