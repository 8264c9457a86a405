// The layout of a tile on the GPU. Freestanding.
//
// A tile covers a patch of the fast axes, and marches along the slowest. Each fused step is a stage
// with a ring buffer of planes (a "ring"), fed by the stage before, so the fields are read and
// written once for all the steps. A tile has steps x radius ghost layers, which overlap the
// neighbouring tiles. Each step leaves `radius` more of those layers out of date.
#pragma once

#include <millrace/sweep/job.hpp>

namespace millrace::detail {

/// A tile's own axes are (along a row, across rows, marching). In 2-D it marches along y.
template <int D>
struct TileAxes {
  static MILLRACE_FN constexpr Cell from_grid(const Cell& cell) {
    return D == 3 ? cell : Cell{cell[0], cell[2], cell[1]};
  }
  static MILLRACE_FN constexpr Cell to_grid(const Cell& cell) { return from_grid(cell); }
  static MILLRACE_FN constexpr Box from_grid(const Box& box) {
    return {from_grid(box.lower), from_grid(box.upper)};
  }
  static MILLRACE_FN constexpr Cell radii(int radius) {
    return {radius, D == 3 ? radius : 0, D >= 2 ? radius : 0};
  }
};

/// One field in one stage's ring of planes.
template <class T, int D, int Planes>
struct RingSource {
  const T* centre;  ///< the cell's place in plane 0 of the ring
  int plane;        ///< the plane of the ring that holds the cell
  int row_stride;
  int plane_stride;

  MILLRACE_FN int component_stride() const { return Planes * plane_stride; }
  MILLRACE_FN const T* address(const Cell& grid_offset, int component) const {
    const Cell offset = TileAxes<D>::from_grid(grid_offset);
    int other = plane + offset[2];
    if (offset[2] != 0)
      other += offset[2] < 0 ? (other < 0 ? Planes : 0) : (other >= Planes ? -Planes : 0);
    return centre + (offset[0] + offset[1] * row_stride + other * plane_stride +
                     component * component_stride());
  }
  MILLRACE_FN T operator()(const Cell& offset, int component) const {
    return *address(offset, component);
  }
};

/// How a tile's indices along one of its axes map to the grid's cells.
struct TileAxis {
  int cells;
  int period;        ///< `cells` if the axis wraps, and otherwise 0
  int stored_lower;  ///< cells from here to stored_upper can be loaded from every input
  int stored_upper;

  MILLRACE_FN int cell(int index) const {
    if (period == 0 || (index >= 0 && index < period)) return index;
    return wrapped(index, period);
  }
  /// The nearest index that can be loaded. Beyond it any value will do, since a halo rule replaces
  /// it.
  MILLRACE_FN int clamped(int index) const {
    return smaller(larger(index, stored_lower), stored_upper - 1);
  }
  MILLRACE_FN int loaded_cell(int index) const { return clamped(cell(index)); }
};

/// `stored` holds the cells that every input has.
template <int D, class T>
constexpr void lay_tile_axes(TileAxis* axes, const Halo<T>& halo, const Box& stored) {
  using Axes = TileAxes<D>;
  for (int axis = 0; axis < 3; ++axis) {
    axes[axis] = {Axes::from_grid(halo.cells)[axis], Axes::from_grid(halo.periods)[axis],
                  Axes::from_grid(stored).lower[axis], Axes::from_grid(stored).upper[axis]};
  }
}

/// Gives a Job a tile of half the usual height, which fits a card with little shared memory.
template <class Job>
struct InShortTile : Job {
  static constexpr JobShape shape() { return Job::shape().with_short_tile(); }
};

template <class Job>
struct TilePlan {
  // text_launch.cpp builds the following members byte by byte, so change both places together.
  Job job;
  Box box;  ///< the job's box, in the tile's axes
  TileAxis axes[3];
  int first_component[Job::reads + 1];  ///< where each input starts among all components

  explicit TilePlan(const Job& whole)
      : job(whole), box(TileAxes<Job::dimensions>::from_grid(whole.box)) {
    Box stored = job.inputs[0].box;
    first_component[0] = 0;
    for (int i = 0; i < Job::reads; ++i) {
      stored = intersection(stored, job.inputs[i].box);
      first_component[i + 1] = first_component[i] + job.inputs[i].components;
    }
    lay_tile_axes<Job::dimensions>(axes, job.halos[0], stored);
  }

  MILLRACE_FN int components_before(int input) const {
    return Job::scalars ? input : first_component[input];
  }
  MILLRACE_FN int components(int input) const {
    return Job::scalars ? 1 : job.inputs[input].components;
  }
  MILLRACE_FN int all_components() const { return components_before(Job::reads); }

  /// The grid cell for a tile index, clamped to the job's box so that a kernel never sees a cell
  /// outside it.
  MILLRACE_FN Cell nearest_cell(Cell index) const {
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      index[axis] =
          smaller(larger(axes[axis].cell(index[axis]), box.lower[axis]), box.upper[axis] - 1);
    return TileAxes<Job::dimensions>::to_grid(index);
  }
};

}  // namespace millrace::detail
