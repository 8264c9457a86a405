// Starts the two engines on either device, for a kernel that is compiled with the program.
#pragma once

#include <millrace/algorithm/reduce.hpp>
#include <millrace/sweep/direct.hpp>
#include <millrace/sweep/tiled_cpu.hpp>

#if defined(__CUDACC__)
#include <millrace/sweep/tiled_gpu.cuh>
#endif

namespace millrace::detail {

/// Calls sweep(cells) for the blocks of `size` that cover a box, on the CPU's threads.
template <class Operation, class Sweep>
typename Operation::Value for_cpu_blocks(const Box& box, const Cell& size, const Operation& combine,
                                         const Sweep& sweep) {
  const Box blocks = blocks_covering(box, size);
  return combine_on_cpu(blocks.size(), box.size() / blocks.size(), combine, [&](Index number) {
    return sweep(block_of(box, size, blocks.cell_at(number)));
  });
}

inline void* tile_memory(Index bytes) { return scratch(Device::cpu(), bytes); }

template <int Steps, class Job>
typename Job::Total run_tiled_on_cpu(const TilePlan<Job>& plan) {
  return for_cpu_blocks(
      plan.box, cpu_tile(Job::shape(), Steps, plan.all_components(), plan.box), plan.job.combine,
      [&](const Box& owned) { return CpuTile<Job, Steps>(plan, owned, tile_memory).run(); });
}

/// Why a tile does not fit a GPU; empty if it does. `plane_values` is the most of any input.
inline std::string gpu_tile_problem(Device device, const GpuTileSizes& sizes, int components,
                                    Index plane_values, std::size_t more_bytes = 0) {
  if (sizes.job.dimensions == 3 && plane_values >= 1LL << 32)
    return "a plane of 2^32 cells is too big for the tiled strategy";
  if (sizes.owned_width < 1 || sizes.owned_height < 1)
    return "the tile is too big for shared memory: its rim alone fills it";
  return shared_memory_problem(
      device, more_bytes + sizes.job.value_bytes * sizes.shared_values(components));
}

#if defined(__CUDACC__)

template <class Job>
__global__ void __launch_bounds__(GpuDirectShape::threads,
                                  GpuDirectShape{Job::shape()}.blocks_a_processor())
    direct_kernel(const __grid_constant__ Job job, const Box blocks, typename Job::Total* totals) {
  sweep_gpu_block(job, blocks, totals);
}

/// A kernel that reads many neighbours runs out of registers here, and is faster in a tile.
template <class Job>
bool direct_kernel_spills() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, direct_kernel<Job>);
  return attributes.localSizeBytes > 32;
}

template <class Job>
typename Job::Total run_direct_on_gpu(const char* name, Device device, const Job& job) {
  constexpr GpuDirectShape shape{Job::shape()};
  const dim3 threads(shape.width(job.box), shape.threads / shape.width(job.box));
  const Box blocks = shape.blocks(job.box);
  return launch_and_combine<Job::reduces>(
      name, device, blocks.size(), job.combine, [&](typename Job::Total* totals) {
        direct_kernel<<<blocks.size(), threads, 0, cudaStreamPerThread>>>(job, blocks, totals);
      });
}

template <class Job, int Steps>
__global__ void __launch_bounds__(GpuTileShape<Job, Steps>::threads,
                                  GpuTileShape<Job, Steps>::blocks_a_processor)
    tiled_kernel(const __grid_constant__ TilePlan<Job> plan, const Cell size, const Box tiles,
                 typename Job::Total* totals) {
  sweep_gpu_tile<Steps>(plan, size, tiles, totals);
}

template <int Steps, class Job>
std::string gpu_tile_problem(Device device, const TilePlan<Job>& plan) {
  constexpr GpuTileSizes sizes{Job::shape(), Steps};
  Index plane_values = 0;
  for (const auto& field : plan.job.inputs) plane_values = larger(plane_values, field.z_stride);
  return gpu_tile_problem(device, sizes, plan.all_components(), plane_values,
                          Job::reduces ? sizes.threads * sizeof(typename Job::Total) : 0);
}

template <int Steps, class Job>
typename Job::Total run_tiled_on_gpu(const char* name, Device device, const TilePlan<Job>& plan) {
  constexpr GpuTileSizes sizes{Job::shape(), Steps};
  const Cell size = sizes.owned(plan.box);
  const Box tiles = blocks_covering(plan.box, size);
  const dim3 threads(sizes.width, sizes.height / sizes.rows);
  const std::size_t bytes = sizeof(typename Job::T) * sizes.shared_values(plan.all_components());
  return launch_and_combine<Job::reduces>(
      name, device, tiles.size(), plan.job.combine, [&](typename Job::Total* totals) {
        cudaFuncSetAttribute(tiled_kernel<Job, Steps>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             bytes);
        tiled_kernel<Job, Steps>
            <<<tiles.size(), threads, bytes, cudaStreamPerThread>>>(plan, size, tiles, totals);
      });
}

#endif

inline namespace MILLRACE_LAUNCH_ABI {

template <class Job>
typename Job::Total run_direct(const char* name, Device device, const Job& job) {
  if (!device.is_cuda()) {
    return for_cpu_blocks(job.box, cpu_block(Job::shape(), job.box), job.combine,
                          [&](const Box& cells) { return sweep_cpu_block(job, cells); });
  }
#if defined(__CUDACC__)
  return run_direct_on_gpu(name, device, job);
#else
  refuse_gpu_launch(name);
#endif
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::detail
