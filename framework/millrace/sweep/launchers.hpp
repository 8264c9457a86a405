// Launches the engines on the CPU or a GPU, for a kernel that is compiled with the program.
#pragma once

#include <millrace/algorithm/reduce.hpp>
#include <millrace/math/flush_denormals.hpp>
#include <millrace/sweep/cpu_blocks.hpp>
#include <millrace/sweep/direct_cpu.hpp>
#include <millrace/sweep/tile.hpp>

#if defined(__CUDACC__)
#include <millrace/sweep/direct_gpu.cuh>
#include <millrace/sweep/tiled_gpu.cuh>
#endif

namespace millrace::detail {

/// Calls sweep(cells) for the blocks of `size` that cover a box, on the CPU's threads.
template <class Operation, class Sweep>
typename Operation::Value for_cpu_blocks(const Box& box, const Cell& size, const Operation& combine,
                                         const Sweep& sweep) {
  const Box blocks = blocks_covering(box, size);
  return combine_on_cpu(blocks.size(), box.size() / blocks.size(), combine, [&](Index number) {
    const FlushDenormals flush;
    return sweep(block_of(box, size, blocks.cell_at(number)));
  });
}

/// The bytes of one cell in all the fields of a Job or a TextJob.
template <class Job>
Index cell_bytes_of(const Job& job) {
  Index values = 0;
  for (const auto& input : job.inputs) values += input.components;
  for (const auto& output : job.outputs) values += output.components;
  return larger<Index>(values, 1) * sizeof(job.frame.inverse_spacing);
}

/// `jobs` make the even and the odd steps.
template <class Job>
void run_fused_on_cpu(const std::array<Job, 2>& jobs, int steps) {
  for_skewed_blocks(
      Job::shape(), jobs[0].box, cell_bytes_of(jobs[0]), steps,
      [&](int step, const Box& cells) { sweep_cpu_block(jobs[step % 2], cells, step == 0); });
}

/// A GPU's tile marches through its planes one after the other, which takes longer than a direct
/// sweep of a small grid. Tests set this to 0.
inline Index cells_worth_gpu_tiles = 1'500'000;

/// Whether Automatic may use tiles for a Job or a TextJob. Faces, coefficients and a wide radius
/// make a tile slower, so they need a larger grid.
template <class Job>
bool is_worth_gpu_tiles(const Job& job, int radius) {
  const bool is_lean = radius == 1 && job.halos[0].mirrored_faces == 0 &&
                       std::size(job.inputs) == std::size(job.outputs);
  // In 2-D a tile of one field is short, and the launches that it saves count on any grid.
  if (is_lean && job.box.extent(1) > 1 && job.box.extent(2) == 1 && std::size(job.inputs) == 1 &&
      job.inputs[0].components == 1)
    return true;
  return job.box.size() >= (is_lean ? 1 : 3) * cells_worth_gpu_tiles;
}

/// Why a tile does not fit a GPU; empty if it does. `plane_values` is the largest number of
/// values in an x-y plane of any input.
inline std::string gpu_tile_problem(Device device, const GpuTileSizes& sizes, int components,
                                    Index plane_values, std::size_t more_bytes = 0) {
  if (sizes.job.dimensions == 3 && plane_values >= 1LL << 32)
    return "a plane of 2^32 cells is too big for the tiled strategy";
  if (sizes.owned_width < 1 || sizes.owned_height < 1)
    return "the tile is too big for shared memory: its ghost layers alone fill it";
  return shared_memory_problem(
      device, more_bytes + sizes.job.value_bytes * sizes.shared_values(components));
}

#if defined(__CUDACC__)

/// As with for_each, a kernel may set `resident_blocks` to cap its registers.
template <class Job>
constexpr int direct_resident_blocks() {
  constexpr int asked = resident_blocks<typename Job::Kernel>();
  return blocks_that_fit(GpuDirectShape::threads,
                         asked > 0 ? asked : GpuDirectShape{Job::shape()}.blocks_per_sm());
}

template <class Job>
__global__ void __launch_bounds__(GpuDirectShape::threads, direct_resident_blocks<Job>())
    direct_kernel(const __grid_constant__ Job job, const Box blocks, typename Job::Total* totals) {
  sweep_gpu_block(job, blocks, totals);
}

/// A kernel that reads many neighbours runs out of registers in the direct engine, and is faster in
/// a tile.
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
  // A grid in the shape of the blocks saves each thread two divisions. CUDA limits its y and z, and
  // a reduction numbers its totals along x.
  const int band = shape.band() > 0 ? smaller(shape.band(), blocks.extent(1)) : blocks.extent(1);
  const Index layers = ceil_div(blocks.extent(1), band) * blocks.extent(2);
  const bool is_shaped = !Job::reduces && larger<Index>(band, layers) <= 65535;
  const dim3 grid = is_shaped ? dim3(blocks.extent(0), band, static_cast<unsigned>(layers))
                              : dim3(static_cast<unsigned>(blocks.size()));
  return launch_and_combine<Job::reduces>(
      name, device, blocks.size(), job.combine, [&](typename Job::Total* totals) {
        direct_kernel<<<grid, threads, 0, cudaStreamPerThread>>>(job, blocks, totals);
      });
}

template <class Job, int Steps, bool IsWhole>
__global__ void __launch_bounds__(GpuTileShape<Job, Steps>::threads,
                                  GpuTileShape<Job, Steps>::blocks_per_sm)
    tiled_kernel(const __grid_constant__ TilePlan<Job> plan, const Cell size, const Box tiles,
                 typename Job::Total* totals) {
  sweep_gpu_tile<Steps, IsWhole>(plan, size, tiles, totals);
}

template <int Steps, class Job>
std::string gpu_tile_problem(Device device, const TilePlan<Job>& plan, const JobShape& shape) {
  const GpuTileSizes sizes{shape, Steps};
  Index plane_values = 0;
  for (const auto& field : plan.job.inputs) plane_values = larger(plane_values, field.z_stride);
  return gpu_tile_problem(device, sizes, plan.all_components(), plane_values,
                          Job::reduces ? sizes.threads * sizeof(typename Job::Total) : 0);
}

/// Why not even the smallest form of the tile fits.
template <int Steps, class Job>
std::string gpu_tile_problem(Device device, const TilePlan<Job>& plan) {
  constexpr JobShape shape = Job::shape();
  return gpu_tile_problem<Steps>(device, plan,
                                 shape.may_shorten_tile(Steps) ? shape.with_short_tile() : shape);
}

/// For `IsWhole`, see sweep_gpu_tile.
template <int Steps, bool IsWhole = false, class Job>
typename Job::Total run_tiled_on_gpu(const char* name, Device device, const TilePlan<Job>& plan) {
  if constexpr (Job::shape().may_shorten_tile(Steps)) {
    if (!gpu_tile_problem<Steps>(device, plan, Job::shape()).empty())
      return run_tiled_on_gpu<Steps, IsWhole>(name, device, TilePlan<InShortTile<Job>>({plan.job}));
  }
  constexpr GpuTileSizes sizes{Job::shape(), Steps};
  const Cell size = sizes.owned(plan.box);
  const Box tiles = blocks_covering(plan.box, size);
  const dim3 threads(sizes.width, sizes.height / sizes.rows);
  const std::size_t bytes = sizeof(typename Job::T) * sizes.shared_values(plan.all_components());
  return launch_and_combine<Job::reduces>(
      name, device, tiles.size(), plan.job.combine, [&](typename Job::Total* totals) {
        cudaFuncSetAttribute(tiled_kernel<Job, Steps, IsWhole>,
                             cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
        tiled_kernel<Job, Steps, IsWhole>
            <<<tiles.size(), threads, bytes, cudaStreamPerThread>>>(plan, size, tiles, totals);
      });
}

#endif

inline namespace MILLRACE_LAUNCH_ABI {

template <class Job>
typename Job::Total run_direct(const char* name, Device device, const Job& job) {
  if (!device.is_cuda()) {
    const Cell size = cpu_block(Job::shape(), job.box, cell_bytes_of(job));
    const bool prefetches = exceeds_cpu_caches(job.box, cell_bytes_of(job));
    const auto sweep = [&](const Box& cells) { return sweep_cpu_block(job, cells, prefetches); };
    if (Job::reduces || job.box.rows() < cpu_threads())
      return for_cpu_blocks(job.box, size, job.combine, sweep);
    for_equal_cpu_shares(job.box, size, sweep);
    return job.combine.identity();
  }
#if defined(__CUDACC__)
  return run_direct_on_gpu(name, device, job);
#else
  refuse_gpu_launch(name);
#endif
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::detail
