// The direct engine: each cell reads its neighbours straight from the fields, through the caches.
#pragma once

#include <millrace/algorithm/reduce.hpp>
#include <millrace/sweep/job.hpp>

namespace millrace::detail {

/// Runs the job at one cell. Reads may pass the domain's faces along `Axes` only.
template <unsigned Axes, class Job>
MILLRACE_FN typename Job::Total visit_direct(const Job& job, const Cell& cell, bool applies) {
  using T = typename Job::T;
  // A kernel of radius 0 may write the field that it reads.
  using Memory = std::conditional_t<Job::radius == 0, StridedSource<T>, UnchangingSource<T>>;
  const auto source_of = [&](int i) {
    return PastFaces<T, Job::radius, Axes, true, Memory>{
        {StridedSource<T>::at(job.inputs[i], cell)}, &job.halos[i], cell};
  };
  Pending<T> pending[Job::write_slots];
  MILLRACE_UNROLL
  for (int i = 0; i < Job::writes; ++i) pending[i] = job.pending_in_field(i, cell);
  const auto total = job.apply(cell, applies, source_of, pending);
  MILLRACE_UNROLL
  for (int i = 0; i < Job::writes; ++i) {
    if (pending[i].has_first) *pending[i].others = pending[i].first;
  }
  return total;
}

/// Whether the cells from `first` to `last` along an axis read nothing past the domain's faces.
template <class Job>
MILLRACE_FN bool is_inner(const Job& job, int axis, int first, int last) {
  return Job::radius == 0 || axis >= Job::dimensions ||
         (first >= Job::radius && last < job.halos[0].cells[axis] - Job::radius);
}

/// Calls visit(x) along a row, in vectors unless the order of a reduction forbids it.
template <class Job, class Visitor>
MILLRACE_FN void along_row(const Job& job, int begin, int end, typename Job::Total& total,
                           const Visitor& visit) {
  if constexpr (Job::reduces) {
    for (int x = begin; x < end; ++x) total = job.combine(total, visit(x));
  } else {
    // Not "omp simd", which gives each local struct an array in memory, and then fails.
    MILLRACE_INDEPENDENT
    for (int x = begin; x < end; ++x) visit(x);
  }
}

/// Calls visit(x) for the cells of a row that are not inner ones, from one place in the code.
template <class Visitor>
MILLRACE_FN void for_row_ends(int begin, int inner_begin, int inner_end, int end,
                              const Visitor& visit) {
  for (int x = begin; x < end - (inner_end - inner_begin); ++x)
    visit(x < inner_begin ? x : x + (inner_end - inner_begin));
}

/// The job is a copy, so that the compiler knows that no store changes it.
template <class Job>
MILLRACE_FOR_SPEED(flatten)
typename Job::Total sweep_row(const Job job,
                              const Cell start) {  // NOLINT(performance-*)
  constexpr int rim = Job::radius;
  const int end = job.box.upper[0];
  const int inner_begin = job.is_unrestricted() ? smaller(larger(start[0], rim), end) : end;
  const int inner_end = larger(smaller(end, job.halos[0].cells[0] - rim), inner_begin);
  const auto at = [&](int x) { return Cell{x, start[1], start[2]}; };

  typename Job::Total total = job.combine.identity();
  if (is_inner(job, 1, start[1], start[1]) && is_inner(job, 2, start[2], start[2])) {
    along_row(job, inner_begin, inner_end, total,
              [&](int x) { return visit_direct<0>(job, at(x), true); });
  } else if constexpr (rim > 0 && Job::dimensions > 1) {
    along_row(job, inner_begin, inner_end, total,
              [&](int x) { return visit_direct<6>(job, at(x), true); });
  }
  for_row_ends(start[0], inner_begin, inner_end, end, [&](int x) {
    total = job.combine(total, visit_direct<all_axes>(job, at(x), job.is_active(at(x))));
  });
  return total;
}

template <class Job>
typename Job::Total run_direct_on_cpu(const Job& job) {
  // A band of rows goes through all of z before the next, so that its planes stay in the cache.
  const Box& box = job.box;
  const Index row_bytes = Index{box.extent(0)} * sizeof(typename Job::T) * Job::read_slots;
  const auto band =
      static_cast<int>(larger<Index>((3 << 19) / (row_bytes * (2 * Job::radius + 1)), 4));
  constexpr int length = 1 << 14;
  constexpr int depth = 64;
  const Box blocks = blocks_covering(box, {length, band, depth});
  return combine_on_cpu(blocks.size(), box.size() / blocks.size(), job.combine, [&](Index number) {
    Job part = job;
    part.box = block_of(box, {length, band, depth}, blocks.cell_at(number));
    part.active = intersection(job.active, part.box);
    typename Job::Total total = job.combine.identity();
    for (Cell start = part.box.lower; start[2] < part.box.upper[2]; ++start[2]) {
      for (start[1] = part.box.lower[1]; start[1] < part.box.upper[1]; ++start[1])
        total = job.combine(total, sweep_row(part, start));
    }
    return total;
  });
}

#if defined(__CUDACC__)

/// A thread takes this many cells along the slowest axis. They share loads, and have more in
/// flight. A kernel that holds much, such as samplers, is too big to be worth repeating.
template <class Job>
inline constexpr int direct_items = Job::dimensions == 1 || sizeof(typename Job::Kernel) > 128
                                        ? 1
                                        : (Job::radius == 1 ? 6 : 4);

/// Such a kernel mostly waits for its samples, and they lie closest together in a square block.
template <class Job>
inline constexpr bool likely_samples =
    Job::dimensions > 1 && Job::radius == 0 && direct_items<Job> == 1;

/// Blocks on a processor at once, which caps the registers. A small kernel streams fastest with
/// five, and so does one that samples.
template <class Job>
inline constexpr int direct_blocks =
    sizeof(typename Job::T) == 4 &&
            (likely_samples<Job> || (Job::radius <= 1 && Job::reads <= 1 && direct_items<Job> > 1))
        ? 5
        : 2;

template <class Job>
__global__ void __launch_bounds__(256, direct_blocks<Job>)
    direct_kernel(const __grid_constant__ Job job, const Box blocks, typename Job::Total* totals) {
  constexpr int items = direct_items<Job>;
  constexpr int slow = Job::dimensions - 1;
  const Cell block = block_at(blocks, blockIdx.x);
  Cell first{block[0] * static_cast<int>(blockDim.x) + static_cast<int>(threadIdx.x),
             block[1] * static_cast<int>(blockDim.y) + static_cast<int>(threadIdx.y), block[2]};
  first[slow] *= items;
  first += job.box.lower;
  Cell last = first;
  last[slow] += items - 1;

  typename Job::Total total = job.combine.identity();
  Cell cell = first;
  if constexpr (items == 1) {
    // With a loop, the compiler would hoist values out of it only to spill them.
    if (job.box.contains(cell)) total = visit_direct<all_axes>(job, cell, job.is_active(cell));
  } else if (job.is_unrestricted() && job.box.contains(last) &&
             is_inner(job, 1, first[1], last[1]) && is_inner(job, 2, first[2], last[2])) {
    // Every thread takes care along x, so that a warp at the end of a row does not split in two.
    MILLRACE_UNROLL
    for (int item = 0; item < items; ++item, ++cell[slow])
      total = job.combine(total, visit_direct<1>(job, cell, true));
  } else {
#pragma unroll 1
    for (; cell[slow] <= last[slow] && job.box.contains(cell); ++cell[slow]) {
      total = job.combine(total, visit_direct<all_axes>(job, cell, job.is_active(cell)));
    }
  }
  if constexpr (Job::reduces) store_block_total<256>(job.combine, total, totals);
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
  const unsigned width =
      Job::dimensions == 1 ? 256 : (likely_samples<Job> ? 16 : (job.box.extent(0) > 96 ? 128 : 32));
  const dim3 threads(width, 256 / width);
  Cell block_cells{static_cast<int>(threads.x), static_cast<int>(threads.y), 1};
  block_cells[Job::dimensions - 1] *= direct_items<Job>;
  const Box blocks = blocks_covering(job.box, block_cells);
  return launch_and_combine<Job::reduces>(
      name, device, blocks.size(), job.combine, [&](typename Job::Total* totals) {
        direct_kernel<<<blocks.size(), threads, 0, cudaStreamPerThread>>>(job, blocks, totals);
      });
}

#endif

inline namespace MILLRACE_LAUNCH_ABI {

template <class Job>
typename Job::Total run_direct(const char* name, Device device, const Job& job) {
  if (!device.is_cuda()) return run_direct_on_cpu(job);
#if defined(__CUDACC__)
  return run_direct_on_gpu(name, device, job);
#else
  refuse_gpu_launch(name);
#endif
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::detail
