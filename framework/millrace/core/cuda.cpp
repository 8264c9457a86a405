#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <millrace/core/cuda.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::cuda {

/// Defined in cuda_probe.cu.
const void* probe_kernel();

namespace {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  throw ResourceError(fmt::format("the GPU failed in {}: {}.", action, cudaGetErrorString(status)));
}

void select(int device) { check(cudaSetDevice(device), "selecting the device"); }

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

void release(void* memory) noexcept { cudaFree(memory); }

void copy(int device, void* to, const void* from, std::size_t bytes) {
  select(device);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread), "a copy");
  synchronize(device);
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
