// The direct engine on the GPU. Freestanding; launchers.hpp starts it.
#pragma once

#include <millrace/algorithm/block_total.cuh>
#include <millrace/core/occupancy.cuh>
#include <millrace/sweep/direct.hpp>

namespace millrace::detail {

/// Runs the job at the only cell of a GPU thread.
template <class Job>
__device__ __forceinline__ typename Job::Total visit_only_cell(const Job& job, const Cell& cell,
                                                               Faults& faults) {
  if constexpr (Job::handles_faces) {
    bool wraps = false;
    MILLRACE_UNROLL
    for (int axis = 0; axis < Job::dimensions; ++axis)
      wraps |= job.halos[0].periods[axis] != 0 && !is_inner(job, axis, cell[axis], cell[axis]);
    // Away from periodic faces the offsets are constants. A warp votes, so that it never diverges.
    if (!__any_sync(__activemask(), wraps))
      return visit_direct<0>(job, cell, job.is_active(cell), faults);
  }
  return visit_direct<all_axes>(job, cell, job.is_active(cell), faults);
}

/// The launch's grid has either the shape of `blocks`, with its bands stacked along z, or one axis
/// that numbers all of them.
template <class Job>
__device__ __forceinline__ void sweep_gpu_block(const Job& job, const Box& blocks,
                                                typename Job::Total* totals) {
  constexpr int items = GpuDirectShape{Job::shape()}.cells_per_thread();
  constexpr int slowest_axis = Job::dimensions - 1;
  Cell block = gridDim.y == 1 && gridDim.z == 1
                   ? block_at(blocks, blockIdx.x)
                   : Cell{static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y),
                          static_cast<int>(blockIdx.z)};
  if (constexpr int band = GpuDirectShape{Job::shape()}.band(); band > 0 && gridDim.y == band) {
    block[1] += band * static_cast<int>(blockIdx.z / blocks.extent(2));
    block[2] = static_cast<int>(blockIdx.z % blocks.extent(2));
  }
  Cell first{block[0] * static_cast<int>(blockDim.x) + static_cast<int>(threadIdx.x),
             block[1] * static_cast<int>(blockDim.y) + static_cast<int>(threadIdx.y), block[2]};
  first[slowest_axis] *= items;
  first += job.box.lower;
  Cell last = first;
  last[slowest_axis] += items - 1;

  typename Job::Total total = job.combine.identity();
  Faults faults = 0;
  Cell cell = first;
  if constexpr (items == 1) {
    // A single cell gets no loop, since the compiler would hoist values out of one only to spill
    // them.
    if (job.box.contains(cell)) total = visit_only_cell(job, cell, faults);
  } else if (job.is_unrestricted() && job.box.contains(last) &&
             is_inner(job, 1, first[1], last[1]) && is_inner(job, 2, first[2], last[2])) {
    // Every thread checks for the x faces, so that a warp at the end of a row does not diverge.
    MILLRACE_UNROLL
    for (int item = 0; item < items; ++item, ++cell[slowest_axis])
      total = job.combine(total, visit_direct<x_axis>(job, cell, true, faults));
  } else {
#pragma unroll 1
    for (; cell[slowest_axis] <= last[slowest_axis] && job.box.contains(cell);
         ++cell[slowest_axis]) {
      total = job.combine(total, visit_direct<all_axes>(job, cell, job.is_active(cell), faults));
    }
  }
  job.frame.fault.raise_any(faults);
  if constexpr (Job::reduces) store_block_total<256>(job.combine, total, totals);
}

}  // namespace millrace::detail
