// The tiled engine on the GPU. The rings are in shared memory. A thread takes a few neighbouring
// rows, and also keeps its own columns in registers, which serve most reads of a star stencil.
//
// A turn advances the tile by one plane. Within a turn the stages run last to first, each on planes
// that the turn before completed. So they do not wait for each other, and a turn needs one barrier
// whatever the stencil's shape. Freestanding; launchers.hpp starts it.
#pragma once

#include <millrace/algorithm/block_total.cuh>
#include <millrace/core/shared_memory.cuh>
#include <millrace/sweep/gpu_tile_halo.cuh>

namespace millrace::detail {

/// Reads a thread's own columns from registers, and everything else from the ring.
template <class T, int D, int Window, int Rows, class Ring>
struct ColumnSource {
  const T (*column)[Rows];
  int row;
  Ring ring;

  MILLRACE_FN T operator()(const Cell& grid_offset, int component) const {
    const Cell offset = TileAxes<D>::from_grid(grid_offset);
    const bool is_own =
        component == 0 && offset[0] == 0 && row + offset[1] >= 0 && row + offset[1] < Rows;
    return is_own ? column[Window / 2 + offset[2]][row + offset[1]] : ring(grid_offset, component);
  }
};

template <class Job, int Steps>
class GpuTileThread {
  using T = typename Job::T;
  using Shape = GpuTileShape<Job, Steps>;
  using Axes = TileAxes<Job::dimensions>;
  using Ring = RingSource<T, Job::dimensions, Shape::planes>;
  static constexpr int rows = Shape::rows;
  static constexpr int window = Shape::window;
  static constexpr int marching =
      Shape::D == 3 ? 2 : 1;  ///< the grid axis that the tile marches along
  using Plane = T[Job::reads][rows];

 public:
  __device__ __forceinline__ GpuTileThread(const TilePlan<Job>& plan, const Box& owned, T* shared)
      : plan_(plan),
        job_(plan.job),
        owned_(owned),
        halo_(plan, owned.lower - Steps * Axes::radii(Job::radius), shared + Shape::lead),
        x_(owned.lower[0] - Steps * Job::radius + static_cast<int>(threadIdx.x)),
        y_(owned.lower[1] - Steps * Shape::radius_y + static_cast<int>(threadIdx.y) * rows),
        own_(shared + Shape::lead + threadIdx.y * rows * Shape::width + threadIdx.x),
        prefetched_(in_plane(job_.inputs[0], plan.axes[0].loaded_cell(x_),
                             plan.axes[1].loaded_cell(y_ + static_cast<int>(threadIdx.x) % rows))),
        total_(job_.combine.identity()) {
    MILLRACE_UNROLL
    for (int row = 0; row < rows; ++row) {
      if (owned.contains({x_, y_ + row, owned.lower[2]})) owned_rows_ |= 1U << row;
      MILLRACE_UNROLL
      for (int i = 0; i < Job::reads; ++i) {
        from_[i][row] = in_plane(job_.inputs[i], plan.axes[0].loaded_cell(x_),
                                 plan.axes[1].loaded_cell(y_ + row));
      }
    }
  }

  /// `Restricted` says that the job has a sub-box or a mask. Otherwise a turn has no branches.
  template <bool Restricted>
  __device__ __forceinline__ typename Job::Total run() {
    const int first = owned_.lower[2] - Steps * Shape::radius_z;
    const bool has_ghosts_in_planes = halo_.has_ghosts_in_planes();
    const int end = owned_.upper[2] + Steps * Shape::lag;
    const bool meets_faces =
        has_ghosts_in_planes || halo_.has_ghosts(2, first - Steps * Shape::lag, end);
    const TileAxis& along_z = plan_.axes[2];
    int written = 0;  // the plane of each ring that this turn writes
    int next_loaded = along_z.cell(first);
    // Unrolling lets the columns shift by renaming registers, with fewer moves.
    constexpr int unroll = Restricted ? 1 : smaller(window, 3);
#pragma unroll unroll
    for (int front = first; front < end; ++front) {
      Plane loaded;
      load(along_z.clamped(next_loaded), written, loaded);
      next_loaded = next_loaded + 1 == along_z.period && along_z.period != 0 ? 0 : next_loaded + 1;
      if constexpr (Shape::D == 3 && Steps * Job::radius > 1)
        prefetch(along_z.clamped(next_loaded));
      // A wide stencil leaves so few registers that the compiler would delay the loads; this
      // barrier keeps them here.
      if constexpr (window > 3) __syncwarp();
      const int centre =
          written >= Shape::lag ? written - Shape::lag : written - Shape::lag + Shape::planes;
      run_stages<Steps - 1, Restricted>(front, centre, written);
      shift_in(0, written, loaded);
      __syncthreads();
      if (Shape::D < 3 || meets_faces) {
        const bool has_ghost_planes =
            halo_.has_ghosts(2, front - (Steps - 1) * Shape::lag - Job::radius, front);
        if (has_ghosts_in_planes || has_ghost_planes)
          apply_halo_rules(front, written, has_ghost_planes);
      }
      written = written + 1 == Shape::planes ? 0 : written + 1;
    }
    return total_;
  }

 private:
  template <class Value>
  static __device__ __forceinline__ unsigned in_plane(const FieldRef<Value>& field, int x, int y) {
    return (x - field.box.lower[0]) +
           (Shape::D == 3 ? (y - field.box.lower[1]) * static_cast<unsigned>(field.y_stride) : 0);
  }
  template <class Value>
  static __device__ __forceinline__ Value* plane_of(const FieldRef<Value>& field, int z) {
    Value* plane = field.first + (z - field.box.lower[marching]) * field.stride(marching);
    if constexpr (Shape::D == 3) {
      // This hides the sum from the compiler, which would otherwise redo it in 64 bits for each
      // row.
      asm("" : "+l"(plane));
      __builtin_assume(__isGlobal(plane));
    }
    return plane;
  }
  __device__ __forceinline__ T* slot(int stage, int input, int row, int plane) const {
    return own_ + ((stage * plan_.all_components() + plan_.components_before(input)) *
                       Shape::component_stride +
                   plane * Shape::plane_stride + row * Shape::width);
  }

  template <class Visitor>
  static __device__ __forceinline__ void for_inputs_and_rows(const Visitor& visit) {
    MILLRACE_UNROLL
    for (int i = 0; i < Job::reads; ++i) {
      MILLRACE_UNROLL
      for (int row = 0; row < rows; ++row) visit(i, row);
    }
  }

  /// Component 0 goes to registers, and is not needed until the stages have run.
  __device__ __forceinline__ void load(int z, int written, Plane& loaded) const {
    for_inputs_and_rows(
        [&](int i, int row) { loaded[i][row] = plane_of(job_.inputs[i], z)[from_[i][row]]; });
    for (int component = 1; component < plan_.all_components() - Job::reads + 1; ++component) {
      for_inputs_and_rows([&](int i, int row) {
        if (component >= plan_.components(i)) return;
        slot(0, i, row, written)[component * Shape::component_stride] = plane_of(
            job_.inputs[i], z)[from_[i][row] + component * job_.inputs[i].component_stride];
      });
    }
  }

  /// Starts the next plane on its way from memory. Neighbouring threads take different rows.
  __device__ __forceinline__ void prefetch(int z) const {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(plane_of(job_.inputs[0], z) + prefetched_));
  }

  __device__ __forceinline__ void shift_in(int stage, int written, const Plane& newest) {
    for_inputs_and_rows([&](int i, int row) {
      *slot(stage, i, row, written) = newest[i][row];
      MILLRACE_UNROLL
      for (int plane = 1; plane < window; ++plane)
        columns_[stage][i][plane - 1][row] = columns_[stage][i][plane][row];
      columns_[stage][i][window - 1][row] = newest[i][row];
    });
  }

  __device__ __forceinline__ void apply_halo_rules(int front, int written, bool has_ghost_planes) {
    halo_.fill_in_planes(written);
    __syncthreads();
    if (has_ghost_planes) {
      halo_.fill_planes(front, written);
      __syncthreads();
    }
    // The columns of a thread that is wholly a ghost along x go stale, but nothing reads them.
    if (!has_ghost_planes && !halo_.has_ghosts(1, y_, y_ + rows - 1)) return;
    MILLRACE_UNROLL
    for (int age = 0; age < window; ++age) {
      const int plane = written >= age ? written - age : written - age + Shape::planes;
      MILLRACE_UNROLL
      for (int stage = 0; stage < Steps; ++stage) {
        for_inputs_and_rows([&](int i, int row) {
          columns_[stage][i][window - 1 - age][row] = *slot(stage, i, row, plane);
        });
      }
    }
  }

  /// While the pipeline fills, and in the tile's ghost layers, a stage runs on values that do not
  /// matter.
  template <int Stage, bool Restricted>
  __device__ __forceinline__ void run_stages(int front, int centre, int written) {
    constexpr bool is_last = Stage == Steps - 1;
    const int z = front - (Stage + 1) * Shape::lag;
    const unsigned stored_rows = z >= owned_.lower[2] ? owned_rows_ : 0;
    Plane results;
    MILLRACE_UNROLL
    for (int row = 0; row < rows; ++row) {
      const bool stores = (stored_rows >> row & 1U) != 0;
      // Outside iterate a kernel may read its output's old value, so it must run on owned cells
      // only.
      if (is_last && !Job::iterates && !stores) continue;
      constexpr int slots = is_last ? Job::writes : Job::carried;
      Pending<T> pending[larger(slots, 1)];
      T* targets[larger(slots, 1)];
      MILLRACE_UNROLL
      for (int i = 0; i < slots; ++i) {
        if constexpr (is_last) {
          const FieldRef<T>& field = job_.outputs[i];
          targets[i] = plane_of(field, z) +
                       (in_plane(field, x_, y_) + row * static_cast<unsigned>(field.y_stride));
          pending[i] = {targets[i], field.component_stride, targets[i], field.component_stride,
                        !stores};
        } else {
          pending[i].write_to(slot(Stage + 1, i, row, written), Shape::component_stride);
        }
        if constexpr (Job::iterates)
          pending[i].read_old_from(slot(Stage, i, row, centre), Shape::component_stride);
      }
      const Cell cell = plan_.nearest_cell({x_, y_ + row, z});
      const auto source_of = [&](int i) {
        return ColumnSource<T, Shape::D, window, rows, Ring>{
            columns_[Stage][i],
            row,
            {slot(Stage, i, row, 0), centre, Shape::width, Shape::plane_stride}};
      };
      Faults faults = 0;
      const auto pending_of = [&](int i) -> Pending<T>& { return pending[i]; };
      total_ = job_.combine(
          total_, job_.template apply<slots, true>(cell, !Restricted || job_.is_active(cell),
                                                   source_of, pending_of, faults));
      // Elsewhere the kernel runs on values that do not matter, and so do its faults.
      if (is_last && stores) job_.frame.fault.raise_any(faults);
      MILLRACE_UNROLL
      for (int i = 0; i < slots; ++i) {
        if constexpr (!is_last) results[i][row] = pending[i].first;
        if (is_last && stores && pending[i].has_first) *targets[i] = pending[i].first;
      }
    }
    if constexpr (!is_last) shift_in(Stage + 1, written, results);
    if constexpr (Stage > 0) run_stages<Stage - 1, Restricted>(front, centre, written);
  }

  const TilePlan<Job>& plan_;
  const Job& job_;
  Box owned_;
  GpuTileHalo<Job, Steps> halo_;
  int x_;
  int y_;
  T* own_;  ///< the thread's first row in the first plane of the first ring
  unsigned prefetched_;
  unsigned owned_rows_ = 0;
  unsigned from_[Job::reads][rows];  ///< where each row is loaded from, within a plane
  T columns_[Steps][Job::reads][window][rows]{};
  typename Job::Total total_;
};

/// `IsWhole` promises a job with no sub-box and no mask, which halves the time to compile.
template <int Steps, bool IsWhole = false, class Job>
__device__ __forceinline__ void sweep_gpu_tile(const TilePlan<Job>& plan, const Cell& size,
                                               const Box& tiles, typename Job::Total* totals) {
  using Shape = GpuTileShape<Job, Steps>;
  auto* const shared = reinterpret_cast<typename Job::T*>(dynamic_shared_memory());
  // Clear shared memory, so that the ghost layers never hold values left by an earlier kernel.
  for (int i = threadIdx.y * Shape::width + threadIdx.x;
       i < Shape::lead + Steps * plan.all_components() * Shape::component_stride;
       i += Shape::threads)
    shared[i] = 0;
  __syncthreads();
  GpuTileThread<Job, Steps> thread(plan, block_of(plan.box, size, block_at(tiles, blockIdx.x)),
                                   shared);
  [[maybe_unused]] const auto total = IsWhole || plan.job.is_unrestricted()
                                          ? thread.template run<false>()
                                          : thread.template run<!IsWhole>();
  if constexpr (Job::reduces) store_block_total<Shape::threads>(plan.job.combine, total, totals);
}

}  // namespace millrace::detail
