// The tiled engine on the CPU. A thread's rings live in its own cache, and rows are vectorised.
// Freestanding; launchers.hpp starts it.
#pragma once

#include <millrace/sweep/direct_cpu.hpp>
#include <millrace/sweep/tile.hpp>

namespace millrace::detail {

/// Gives memory that is the calling thread's own, and starts on a cache line.
using ThreadMemory = void* (*)(Index bytes);

template <class Job, int Steps>
class CpuTile {
  using T = typename Job::T;
  using Total = typename Job::Total;
  using Axes = TileAxes<Job::dimensions>;
  static constexpr Cell radii = Axes::radii(Job::radius);
  static constexpr int planes = 2 * radii[2] + 1;
  using Ring = RingSource<T, Job::dimensions, planes>;

 public:
  /// `owned` are the cells that this tile stores, in the tile's axes.
  CpuTile(const TilePlan<Job>& plan, const Box& owned, ThreadMemory memory)
      : plan_(plan),
        owned_(owned),
        loaded_(owned.grown(Steps * radii)),
        row_stride_(static_cast<int>(round_up(loaded_.extent(0), 16))),
        plane_stride_(row_stride_ * loaded_.extent(1) + 16) {
    // The offset puts the first owned cell of each row on a cache line.
    constexpr int ghosts = Steps * Job::radius;
    rings_ = static_cast<T*>(memory((ring_offset(Steps, 0) + 16) * sizeof(T))) +
             (round_up(ghosts, 16) - ghosts);
  }

  Total run() const {
    Total total = plan_.job.combine.identity();
    // Whole planes pass through the stages, each stage a radius behind the one before. Passing
    // single rows is slower, since the stages evict each other's rows from the first-level cache.
    for (int front = loaded_.lower[2]; front < loaded_.upper[2]; ++front) {
      for (int y = loaded_.lower[1]; y < loaded_.upper[1]; ++y) load_row(y, front);
      for (int stage = 0; stage < Steps; ++stage) {
        Cell ghosts = (Steps - 1 - stage) * radii;
        if (has_periodic_rows()) ghosts[0] = 0;
        const Box wanted = owned_.grown(ghosts);
        const int z = front - (stage + 1) * radii[2];
        if (z >= wanted.lower[2] && plan_.axes[2].is_inside(z))
          total = plan_.job.combine(total, update_plane(stage, wanted, z));
      }
    }
    return total;
  }

 private:
  MILLRACE_FN Index ring_offset(int stage, int input) const {
    return (Index{stage} * plan_.all_components() + plan_.components_before(input)) * planes *
           plane_stride_;
  }
  MILLRACE_FN int plane_of(int z) const { return (z - loaded_.lower[2]) % planes; }
  /// A cell's place in plane 0 of a ring.
  MILLRACE_FN T* place(int stage, int input, const Cell& index) const {
    return rings_ + ring_offset(stage, input) + (index[1] - loaded_.lower[1]) * row_stride_ +
           (index[0] - loaded_.lower[0]);
  }

  /// Whether the tile's rows span a whole periodic axis. Their ghost cells can then be copied from
  /// the other end of the row, and need not be computed.
  MILLRACE_FN bool has_periodic_rows() const {
    return owned_.extent(0) == plan_.axes[0].period && owned_.extent(0) >= Job::radius;
  }

  MILLRACE_FN void copy_periodic_ghosts(int stage, const Cell& start) const {
    const int length = owned_.extent(0);
    for (int component = 0; component < plan_.all_components(); ++component) {
      T* const row =
          place(stage, 0, start) + (component * planes + plane_of(start[2])) * plane_stride_;
      for (int i = 0; i < Job::radius; ++i) {
        row[-1 - i] = row[length - 1 - i];
        row[length + i] = row[i];
      }
    }
  }

  /// Prefetches the rows that the next front will load and store, so that memory traffic overlaps
  /// with the stages. Each stage prefetches a part, since a whole row would fill the load queue.
  MILLRACE_FOR_SPEED(always_inline) void prefetch_rows(int stage, int y, int front) const {
    constexpr int line = 64 / sizeof(T);
    const int part = static_cast<int>(round_up(ceil_div(owned_.extent(0), Steps), line));
    const int end = smaller((stage + 1) * part, owned_.extent(0));
    const auto prefetch = [&](const T* row) {
      for (int x = stage * part; x < end; x += line) __builtin_prefetch(row + x, 0, 2);
    };
    const Cell loaded{owned_.lower[0], plan_.axes[1].loaded_cell(y),
                      plan_.axes[2].loaded_cell(front + 1)};
    for (int i = 0; i < Job::reads; ++i) prefetch(&plan_.job.inputs[i](Axes::to_grid(loaded)));
    const Cell stored{owned_.lower[0], y, front + 1 - Steps * radii[2]};
    if (!owned_.contains(stored)) return;
    for (int i = 0; i < Job::writes; ++i) prefetch(&plan_.job.outputs[i](Axes::to_grid(stored)));
  }

  void load_row(int y, int z) const {
    const TileAxis& along = plan_.axes[0];
    const auto in_field = [&](int input, int component, int x, int row) {
      return &plan_.job.inputs[input](
          Axes::to_grid({x, plan_.axes[1].loaded_cell(row), plan_.axes[2].loaded_cell(z)}),
          component);
    };
    for (int input = 0; input < Job::reads; ++input) {
      for (int component = 0; component < plan_.components(input); ++component) {
        // Copy runs of cells that are contiguous in the field.
        for (int x = loaded_.lower[0]; x < loaded_.upper[0];) {
          const int from = along.loaded_cell(x);
          const int count =
              from == along.cell(x) ? smaller(loaded_.upper[0] - x, along.stored_upper - from) : 1;
          __builtin_memcpy(
              place(0, input, {x, y, z}) + (component * planes + plane_of(z)) * plane_stride_,
              in_field(input, component, from, y), count * sizeof(T));
          x += count;
        }
      }
    }
  }

  /// Halo rules apply along `Faces` only. `index` is in the tile's axes, and `cell` in the grid's.
  template <unsigned Faces, bool IsLast>
  MILLRACE_FN Total update(int stage, const Cell& index, int plane, const Cell& cell, bool applies,
                           Faults& faults) const {
    const Job& job = plan_.job;
    const auto ring = [&](int i) {
      return Ring{place(stage, i, index), plane, row_stride_, plane_stride_};
    };
    constexpr int slots = IsLast ? Job::writes : Job::carried;
    Pending<T> pending[larger(slots, 1)];
    for_slots(std::make_integer_sequence<int, slots>{}, [&](auto i) {
      const int stride = ring(i).component_stride();
      if constexpr (IsLast) pending[i] = job.template pending_in_field<decltype(i)::index>(cell);
      if constexpr (!IsLast)
        pending[i].write_to(place(stage + 1, i, index) + plane * plane_stride_, stride);
      if constexpr (Job::iterates) pending[i].read_old_from(ring(i).address({}, 0), stride);
    });
    const auto source_of = [&](int i) {
      return PastFaces<T, Job::radius, Faces, false, Ring>{ring(i), &job.halos[i], cell};
    };
    const Total total = job.template apply<slots, true>(
        cell, applies, source_of, [&](int i) -> Pending<T>& { return pending[i]; }, faults);
    MILLRACE_UNROLL
    for (int i = 0; i < slots; ++i) {
      if (pending[i].has_first) *pending[i].others = pending[i].first;
    }
    return total;
  }

  /// Updates a run of cells that read past no x face. It is not inlined, so that the loop gets all
  /// the registers. `__restrict` says that no store changes this object.
  template <unsigned Faces, bool IsLast>
  MILLRACE_FOR_SPEED(flatten, noinline)
  Total update_run(int stage, const Cell start, int end, const Cell first) const __restrict {
    const int plane = plane_of(start[2]);
    Total total = plan_.job.combine.identity();
    Faults faults = 0;
    along_row(plan_.job, 0, end - start[0], total, [&](int i) {
      return update<Faces, IsLast>(stage, start + Cell{i, 0, 0}, plane, first + Cell{i, 0, 0}, true,
                                   faults);
    });
    plan_.job.frame.fault.raise_any(faults);
    return total;
  }

  template <bool IsLast>
  Total update_cells(int stage, const Cell& start, int end) const {
    const Job& job = plan_.job;
    const TileAxis& along = plan_.axes[0];
    const int plane = plane_of(start[2]);
    const Cell row = plan_.nearest_cell(start);
    const auto index = [&](int x) { return Cell{x, start[1], start[2]}; };
    const auto cell = [&](int x) { return Cell{x, row[1], row[2]}; };
    const bool is_inner_row =
        plan_.axes[1].is_inside(start[1], radii[1]) && plan_.axes[2].is_inside(start[2], radii[2]);

    Total total = job.combine.identity();
    // Update runs of cells that are contiguous in the grid. The ghost cells of a periodic row wrap
    // around, so they are a separate run.
    for (int x = start[0]; x < end;) {
      const int from = along.cell(x);
      const int margin = along.period == 0 ? Job::radius : 0;
      if (!job.is_unrestricted() || from < margin || from >= along.cells - margin) {
        if (along.is_inside(x)) {
          Faults faults = 0;
          total = job.combine(total, update<all_axes, IsLast>(stage, index(x), plane, cell(from),
                                                              job.is_active(cell(from)), faults));
          job.frame.fault.raise_any(faults);
        }
        ++x;
        continue;
      }
      const int run_end = smaller(end, x + along.cells - margin - from);
      if (is_inner_row) {
        total = job.combine(total, update_run<0, IsLast>(stage, index(x), run_end, cell(from)));
      } else if constexpr (Job::dimensions > 1) {
        total = job.combine(total,
                            update_run<y_and_z_axes, IsLast>(stage, index(x), run_end, cell(from)));
      }
      x = run_end;
    }
    return total;
  }

  Total update_plane(int stage, const Box& wanted, int z) const {
    const auto& combine = plan_.job.combine;
    Total total = combine.identity();
    for (int y = wanted.lower[1]; y < wanted.upper[1]; ++y) {
      if (!plan_.axes[1].is_inside(y)) continue;
      prefetch_rows(stage, y, z + (stage + 1) * radii[2]);
      const Cell start{wanted.lower[0], y, z};
      if constexpr (Steps > 1) {
        if (stage < Steps - 1) {
          update_cells<false>(stage, start, wanted.upper[0]);
          if (has_periodic_rows()) copy_periodic_ghosts(stage + 1, start);
          continue;
        }
      }
      total = combine(total, update_cells<true>(stage, start, wanted.upper[0]));
    }
    return total;
  }

  TilePlan<Job> plan_;
  Box owned_;
  Box loaded_;
  int row_stride_;
  int plane_stride_;
  T* rings_;
};

}  // namespace millrace::detail
