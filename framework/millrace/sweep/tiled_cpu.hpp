// The tiled engine on the CPU. A thread's rings live in its own cache, and rows are vectorised.
#pragma once

#include <algorithm>
#include <millrace/sweep/direct.hpp>
#include <millrace/sweep/tile.hpp>

namespace millrace::detail {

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
  CpuTile(const TilePlan<Job>& plan, const Box& owned)
      : plan_(plan),
        owned_(owned),
        loaded_(owned.grown(Steps * radii)),
        row_stride_(static_cast<int>(round_up(loaded_.extent(0), 16))),
        plane_stride_(row_stride_ * loaded_.extent(1) + 16) {
    // With the first owned cell of each row on a cache line.
    constexpr int rim = Steps * Job::radius;
    rings_ = static_cast<T*>(scratch(Device::cpu(), (ring_offset(Steps, 0) + 16) * sizeof(T))) +
             (round_up(rim, 16) - rim);
  }

  Total run() const {
    Total total = plan_.job.combine.identity();
    // A row at a time through all stages, each a radius behind the one before, so that waiting for
    // memory overlaps with arithmetic, and a new row is used while it is in the first-level cache.
    for (int front = loaded_.lower[2]; front < loaded_.upper[2]; ++front) {
      for (int row = loaded_.lower[1]; row < loaded_.upper[1]; ++row) {
        load_row(row, front);
        for (int stage = 0; stage < Steps; ++stage) {
          const Box wanted = owned_.grown((Steps - 1 - stage) * radii);
          const Cell start{wanted.lower[0], row - (stage + 1) * radii[1],
                           front - (stage + 1) * radii[2]};
          if (!wanted.contains(start) || !plan_.axes[1].is_inside(start[1]) ||
              !plan_.axes[2].is_inside(start[2]))
            continue;
          total = plan_.job.combine(total, update_row(stage, start, wanted.upper[0]));
        }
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

  void load_row(int y, int z) const {
    const TileAxis& along = plan_.axes[0];
    const auto in_field = [&](int input, int component, int x, int row) {
      return &plan_.job.inputs[input](
          Axes::to_grid({x, plan_.axes[1].loaded_cell(row), plan_.axes[2].loaded_cell(z)}),
          component);
    };
    for (int input = 0; input < Job::reads; ++input) {
      for (int component = 0; component < plan_.components(input); ++component) {
        // In runs of cells that follow each other in the field.
        for (int x = loaded_.lower[0]; x < loaded_.upper[0];) {
          const int from = along.loaded_cell(x);
          const int count =
              from == along.cell(x) ? std::min(loaded_.upper[0] - x, along.stored_upper - from) : 1;
          std::copy_n(
              in_field(input, component, from, y), count,
              place(0, input, {x, y, z}) + (component * planes + plane_of(z)) * plane_stride_);
          x += count;
        }
        const T* const next = in_field(input, component, owned_.lower[0], y + 1);
        for (int x = 0; x < owned_.extent(0); x += 64 / sizeof(T))
          __builtin_prefetch(next + x, 0, 2);
      }
    }
  }

  /// Halo rules apply along `Faces` only. `index` is in the tile's axes, and `cell` in the grid's.
  template <unsigned Faces, bool IsLast>
  MILLRACE_FN Total update(int stage, const Cell& index, int plane, const Cell& cell,
                           bool applies) const {
    const Job& job = plan_.job;
    const auto ring = [&](int i) {
      return Ring{place(stage, i, index), plane, row_stride_, plane_stride_};
    };
    Pending<T> pending[Job::write_slots];
    MILLRACE_UNROLL
    for (int i = 0; i < Job::writes; ++i) {
      const int stride = ring(i).component_stride();
      if constexpr (IsLast) pending[i] = job.pending_in_field(i, cell);
      if constexpr (!IsLast)
        pending[i].write_to(place(stage + 1, i, index) + plane * plane_stride_, stride);
      if constexpr (Job::iterates) pending[i].read_old_from(ring(i).address({}, 0), stride);
    }
    const auto source_of = [&](int i) {
      return PastFaces<T, Job::radius, Faces, false, Ring>{ring(i), &job.halos[i], cell};
    };
    const Total total = job.apply(cell, applies, source_of, pending);
    MILLRACE_UNROLL
    for (int i = 0; i < Job::writes; ++i) {
      if (pending[i].has_first) *pending[i].others = pending[i].first;
    }
    return total;
  }

  template <bool IsLast>
  MILLRACE_FN Total update_cells(int stage, const Cell& start, int end) const {
    const Job& job = plan_.job;
    const TileAxis& along = plan_.axes[0];
    const int plane = plane_of(start[2]);
    const Cell row = plan_.nearest_cell(start);
    const int rim = along.period == 0 ? Job::radius : 0;
    const int inner_begin = job.is_unrestricted() ? smaller(larger(start[0], rim), end) : end;
    const int inner_end = larger(smaller(end, along.cells - rim), inner_begin);
    const auto index = [&](int x) { return Cell{x, start[1], start[2]}; };
    const auto cell = [&](int x) { return Cell{x, row[1], row[2]}; };

    Total total = job.combine.identity();
    if (plan_.axes[1].is_inside(start[1], Axes::radii(Job::radius)[1]) &&
        plan_.axes[2].is_inside(start[2], Job::dimensions > 1 ? Job::radius : 0)) {
      along_row(job, inner_begin, inner_end, total,
                [&](int x) { return update<0, IsLast>(stage, index(x), plane, cell(x), true); });
    } else if constexpr (Job::dimensions > 1) {
      along_row(job, inner_begin, inner_end, total,
                [&](int x) { return update<6, IsLast>(stage, index(x), plane, cell(x), true); });
    }
    for_row_ends(start[0], inner_begin, inner_end, end, [&](int x) {
      if (!along.is_inside(x)) return;
      const Cell here = cell(along.cell(x));
      total = job.combine(
          total, update<all_axes, IsLast>(stage, index(x), plane, here, job.is_active(here)));
    });
    return total;
  }

  __attribute__((flatten, noinline)) Total update_row(int stage, const Cell start, int end) const {
    // A copy, so that the compiler knows that no store changes it.
    const CpuTile tile = *this;
    if constexpr (Steps > 1) {
      if (stage < Steps - 1) return tile.update_cells<false>(stage, start, end);
    }
    return tile.update_cells<true>(stage, start, end);
  }

  TilePlan<Job> plan_;
  Box owned_;
  Box loaded_;
  int row_stride_;
  int plane_stride_;
  T* rings_;
};

template <int Steps, class Job>
typename Job::Total run_tiled_on_cpu(const TilePlan<Job>& plan) {
  // As many rows as let the rings fit a core's share of the caches, but not so few that the rim
  // outweighs them.
  constexpr Index cache_bytes = 2 << 20;
  constexpr int rim = 2 * Steps * Job::radius;
  const auto even_share = [&](int axis, Index most) {
    return static_cast<int>(ceil_div(plan.box.extent(axis), ceil_div(plan.box.extent(axis), most)));
  };
  const int length = even_share(0, Job::dimensions == 3 ? 512 : 2048);
  const Index row_bytes = Index{length + rim} * sizeof(typename Job::T) * plan.all_components() *
                          Steps * (2 * Job::radius + 1);
  const Cell size{length, even_share(1, larger<Index>(cache_bytes / row_bytes - rim, 2 * rim + 1)),
                  even_share(2, 128)};
  const Box tiles = blocks_covering(plan.box, size);
  return combine_on_cpu(
      tiles.size(), plan.box.size() / tiles.size(), plan.job.combine, [&](Index number) {
        return CpuTile<Job, Steps>(plan, block_of(plan.box, size, tiles.cell_at(number))).run();
      });
}

}  // namespace millrace::detail
