#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>

// Names for profilers are in a package of their own, which not every toolkit has.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) static_cast<void>(name)
#define nvtxRangePop()
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <millrace/core/cuda.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/fault.hpp>
#include <millrace/core/launcher.hpp>
#include <millrace/core/side_by_side.hpp>
#include <mutex>

namespace millrace::detail::cuda {

/// Defined in probe_cuda.cu.
const void* probe_kernel();

namespace {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // clears the error, or the next launch would report it again
  throw ResourceError(fmt::format("the GPU failed in {}: {}.", action, cudaGetErrorString(status)));
}

// The run-time library cannot load code before CUDA 12.8, so the driver does. It is opened and not
// linked, since the program must start on a machine that has none.
#define MILLRACE_DRIVER_FUNCTION(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))

void check(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return;
  const char* cause = "an unknown error";
  MILLRACE_DRIVER_FUNCTION(cuGetErrorString)(status, &cause);
  throw ResourceError(fmt::format("the GPU failed in {}: {}.", action, cause));
}

void select(int device) { check(cudaSetDevice(device), "selecting the device"); }

/// A second stream and an event, for copies that overlap with the kernels on the main stream.
struct CopyStream {
  cudaStream_t stream = nullptr;
  cudaEvent_t mark = nullptr;
};

const CopyStream& copy_stream(int device) {
  thread_local std::map<int, CopyStream> streams;
  select(device);
  CopyStream& copies = streams[device];
  if (copies.mark != nullptr) return copies;
  check(cudaStreamCreateWithFlags(&copies.stream, cudaStreamNonBlocking), "making a stream");
  check(cudaEventCreateWithFlags(&copies.mark, cudaEventDisableTiming), "making an event");
  return copies;
}

/// The nodes that the next recorded launch will wait for; none outside a recording.
std::vector<cudaGraphNode_t> last_recorded_nodes() {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  check(cudaStreamGetCaptureInfo(cudaStreamPerThread, &status, nullptr, nullptr, &nodes, nullptr,
                                 &count),
        "recording steps");
#else
  check(cudaStreamGetCaptureInfo(cudaStreamPerThread, &status, nullptr, nullptr, &nodes, &count),
        "recording steps");
#endif
  if (status != cudaStreamCaptureStatusActive) return {};
  return {nodes, nodes + count};
}

void record_next_after(std::vector<cudaGraphNode_t>& nodes) {
#if CUDART_VERSION >= 13000
  check(cudaStreamUpdateCaptureDependencies(cudaStreamPerThread, nodes.data(), nullptr,
                                            nodes.size(), cudaStreamSetCaptureDependencies),
        "recording steps");
#else
  check(cudaStreamUpdateCaptureDependencies(cudaStreamPerThread, nodes.data(), nodes.size(),
                                            cudaStreamSetCaptureDependencies),
        "recording steps");
#endif
}

}  // namespace

std::string build_description() {
  return fmt::format("{}.{}, for architectures {}", CUDART_VERSION / 1000,
                     CUDART_VERSION % 1000 / 10, MILLRACE_CUDA_ARCHITECTURES);
}

int device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::string problem(int device) {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return "no NVIDIA driver is installed";
  }
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && (device < 0 || device >= count)) {
    return fmt::format("this machine has {} GPU{}, counted from 0", count, count == 1 ? "" : "s");
  }
  if (status == cudaSuccess) status = cudaSetDevice(device);
  cudaFuncAttributes attributes{};
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, probe_kernel());
  cudaGetLastError();
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    return "this build has no code for it; build with -DCMAKE_CUDA_ARCHITECTURES=native";
  }
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

std::string model(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "reading its properties");
  return properties.name;
}

std::size_t free_memory(int device) {
  select(device);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading its free memory");
  return free;
}

void synchronize(int device) {
  select(device);
  check(cudaStreamSynchronize(cudaStreamPerThread), "a kernel");
  throw_if_faulted();
}

std::size_t shared_memory_limit(int device) {
  int bytes = 0;
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "reading its limits");
  static const int lowered_kib = environment_number("MILLRACE_SHARED_MEMORY_KIB", 0);
  return lowered_kib > 0 ? std::min<std::size_t>(bytes, lowered_kib * std::size_t{1024}) : bytes;
}

int processor_count(int device) {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device),
        "reading its limits");
  return count;
}

void* allocate(int device, std::size_t bytes) {
  select(device);
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "an allocation");
  check(cudaMemsetAsync(memory, 0, bytes, cudaStreamPerThread), "clearing memory");
  return memory;
}

void* allocate_shared_with_host(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped),
        "an allocation");
  return std::memset(memory, 0, bytes);
}

void release(void* memory) noexcept { cudaFree(memory); }

void copy(int device, void* to, const void* from, std::size_t bytes) {
  select(device);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread), "a copy");
  synchronize(device);
}

void* allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable), "pinning host memory");
  return memory;
}

void release_pinned(void* memory) noexcept { cudaFreeHost(memory); }

void mark_launches(int device) {
  check(cudaEventRecord(copy_stream(device).mark, cudaStreamPerThread), "marking its work");
}

void wait_for_mark(int device) {
  check(cudaEventSynchronize(copy_stream(device).mark), "a kernel");
}

void copy_beside_launches(int device, void* to, const void* from, std::size_t bytes) {
  const CopyStream& copies = copy_stream(device);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, copies.stream), "a copy");
  check(cudaStreamSynchronize(copies.stream), "a copy");
}

Texture make_texture(int device, const TextureShape& shape) {
  select(device);
  // CUDA has no texel of type double, so each double is stored as two 32-bit integers.
  const cudaChannelFormatDesc format =
      shape.is_double ? cudaCreateChannelDesc(32, 32, 0, 0, cudaChannelFormatKindSigned)
                      : cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  const auto size = [&](int axis) { return static_cast<std::size_t>(shape.extents[axis]); };
  cudaResourceDesc resource{.resType = cudaResourceTypeArray};
  check(cudaMalloc3DArray(&resource.res.array.array, &format, {size(0), size(1), size(2)},
                          shape.is_layered ? cudaArrayLayered : 0),
        "making a texture");

  constexpr std::array modes{cudaAddressModeClamp, cudaAddressModeWrap, cudaAddressModeMirror,
                             cudaAddressModeBorder};
  cudaTextureDesc reading{.filterMode = shape.filters ? cudaFilterModeLinear : cudaFilterModePoint,
                          .borderColor = {shape.border},
                          .normalizedCoords = shape.filters ? 1 : 0};
  for (int axis = 0; axis < 3; ++axis)
    reading.addressMode[axis] = modes.at(shape.filters ? shape.address_modes[axis] : 0);
  Texture texture{resource.res.array.array};
  const cudaError_t status = cudaCreateTextureObject(&texture.object, &resource, &reading, nullptr);
  if (status != cudaSuccess) cudaFreeArray(resource.res.array.array);
  check(status, "making a texture");
  return texture;
}

void destroy_texture(const Texture& texture) noexcept {
  cudaStreamSynchronize(cudaStreamPerThread);  // a kernel may still be reading it
  cudaDestroyTextureObject(texture.object);
  cudaFreeArray(static_cast<cudaArray_t>(texture.array));
}

void fill_texture(int device, const Texture& texture, const TextureShape& shape, const void* values,
                  std::size_t row_bytes, std::size_t rows_per_plane) {
  select(device);
  const auto size = [&](int axis) {
    return static_cast<std::size_t>(std::max(shape.extents[axis], 1));
  };
  const cudaMemcpy3DParms copy{
      .srcPtr = {const_cast<void*>(values), row_bytes, size(0), rows_per_plane},
      .dstArray = static_cast<cudaArray_t>(texture.array),
      .extent = {size(0), size(1), size(2)},
      .kind = cudaMemcpyDeviceToDevice};
  check(cudaMemcpy3DAsync(&copy, cudaStreamPerThread), "filling a texture");
}

void* record(int device, const std::function<void()>& launches) {
  select(device);
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed),
        "recording steps");
  cudaGraph_t graph = nullptr;
  try {
    launches();
  } catch (...) {
    if (cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph), "recording steps");
  cudaGraphExec_t recording = nullptr;
  const cudaError_t status = cudaGraphInstantiate(&recording, graph);
  cudaGraphDestroy(graph);
  check(status, "recording steps");
  return recording;
}

void side_by_side(int device, const std::function<void()>& first,
                  const std::function<void()>& second) {
  select(device);
  std::vector<cudaGraphNode_t> before = last_recorded_nodes();
  first();
  std::vector<cudaGraphNode_t> ends = last_recorded_nodes();
  if (before.empty() || ends == before) return second();
  record_next_after(before);
  second();
  for (cudaGraphNode_t end : last_recorded_nodes()) {
    if (std::ranges::count(ends, end) == 0) ends.push_back(end);
  }
  record_next_after(ends);
}

void replay(int device, void* recording) {
  select(device);
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(recording), cudaStreamPerThread),
        "replaying steps");
}

void destroy_recording(void* recording) noexcept {
  cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(recording));
}

int architecture(int device) {
  int major = 0;
  int minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device),
        "reading its limits");
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device),
        "reading its limits");
  return 10 * major + minor;
}

std::function<void*(const char*)> load_kernels(int device, const std::string& binary) {
  static std::mutex mutex;
  static std::map<std::pair<int, std::string>, CUmodule> loaded;
  const std::lock_guard lock(mutex);
  select(device);
  const char* const action = "loading a text kernel";
  CUmodule& module = loaded[{device, binary}];
  if (module == nullptr)
    check(MILLRACE_DRIVER_FUNCTION(cuModuleLoadData)(&module, binary.c_str()), action);
  return [module, action](const char* name) -> void* {
    CUfunction kernel = nullptr;
    check(MILLRACE_DRIVER_FUNCTION(cuModuleGetFunction)(&kernel, module, name), action);
    return kernel;
  };
}

void launch(int device, void* kernel, const LaunchShape& shape, void** arguments) {
  static const auto set_attribute = MILLRACE_DRIVER_FUNCTION(cuFuncSetAttribute);
  static const auto launch_kernel = MILLRACE_DRIVER_FUNCTION(cuLaunchKernel);
  const char* const name = "text kernel";
  auto* const function = static_cast<CUfunction>(kernel);
  const auto bytes = static_cast<int>(shape.shared_bytes);
  begin_launch(device, name);
  if (bytes > 0)
    check(set_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes), name);
  check(launch_kernel(function, static_cast<unsigned>(shape.blocks), 1, 1, shape.width,
                      shape.height, 1, bytes, CU_STREAM_PER_THREAD, arguments, nullptr),
        name);
  end_launch(name);
}

void begin_launch(int device, const char* name) {
  select(device);
  nvtxRangePushA(name);
}

void end_launch(const char* name) {
  nvtxRangePop();
  check(cudaGetLastError(), name);
}

}  // namespace millrace::detail::cuda
