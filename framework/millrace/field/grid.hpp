// A uniform grid of cubic cells.
#pragma once

#include <initializer_list>
#include <millrace/field/box.hpp>
#include <string>
#include <vector>

namespace millrace {

/// The axes that wrap around. Combine them with |.
enum class Periodic : unsigned { none = 0, x = 1, y = 2, z = 4, all = 7 };

constexpr Periodic operator|(Periodic a, Periodic b) {
  return static_cast<Periodic>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// One process's box in a global box of cells. Indices and positions are global: cell i is centred
/// at origin + (i + 1/2) spacing, and the domain's faces lie on the box. Kernels may hold a copy.
class Grid {
 public:
  static constexpr int most_cells_per_axis = 1 << 30;

  /// `cells` has one, two or three counts, which sets the number of dimensions.
  explicit Grid(const std::vector<int>& cells, Periodic periodic = Periodic::none,
                double spacing = 1, const Vec3& origin = {});
  // NOLINTNEXTLINE(google-explicit-constructor): a list of counts is not yet a grid
  explicit Grid(std::initializer_list<int> cells, Periodic periodic = Periodic::none,
                double spacing = 1, const Vec3& origin = {})
      : Grid(std::vector(cells), periodic, spacing, origin) {}

  /// Cuts the domain into one block for each rank, and returns this rank's. Fields and flows on the
  /// result exchange ghost cells, and reduce over all ranks. A single rank gets the whole domain.
  Grid distributed() const;
  /// Cuts the domain into the given numbers of blocks along the axes. An omitted number means 1.
  Grid distributed(Cell blocks) const;
  /// A grid on this domain that owns only `box`, and exchanges nothing with other ranks.
  Grid part(const Box& box) const;
  /// A grid that owns all of this domain.
  Grid whole() const { return part(global_box()); }
  /// This grid with one more layer of cells on each side that borders another rank. Past a periodic
  /// face the indices do not wrap: they are -1 and the number of cells.
  Grid with_ghost_layer() const;

  MILLRACE_FN int dimensions() const { return dimensions_; }
  MILLRACE_FN const Cell& cells() const { return cells_; }
  MILLRACE_FN double spacing() const { return spacing_; }
  MILLRACE_FN const Vec3& origin() const { return origin_; }
  MILLRACE_FN Box global_box() const { return {{}, cells_}; }
  /// The cells that this process owns.
  MILLRACE_FN const Box& box() const { return box_; }

  /// The number of ranks' blocks along each axis.
  MILLRACE_FN const Cell& blocks() const { return blocks_; }
  MILLRACE_FN bool is_distributed() const { return blocks_ != Cell{1, 1, 1}; }
  /// The bit set of the box's faces that border another rank's block.
  unsigned cut_faces() const;

  MILLRACE_FN Periodic periodic() const { return periodic_; }
  MILLRACE_FN bool is_periodic(int axis) const {
    return axis < dimensions_ && (static_cast<unsigned>(periodic_) >> axis & 1U) != 0;
  }
  /// Whether the axis is periodic and wholly owned, so that a neighbour is found by index alone.
  MILLRACE_FN bool wraps(int axis) const {
    return is_periodic(axis) && blocks_[axis] == 1 && box_.extent(axis) == cells_[axis];
  }
  /// Maps a cell past a periodic face to its periodic image in the domain.
  MILLRACE_FN Cell wrap(Cell cell) const {
    for (int axis = 0; axis < 3; ++axis) {
      const bool outside = cell[axis] < 0 || cell[axis] >= cells_[axis];
      if (outside && is_periodic(axis)) cell[axis] = wrapped(cell[axis], cells_[axis]);
    }
    return cell;
  }

  /// Like wrap(), but only along axes where wraps() is true. The other axes have ghost cells.
  MILLRACE_FN Cell wrap_in_box(Cell cell) const {
    const Cell image = wrap(cell);
    for (int axis = 0; axis < 3; ++axis) cell[axis] = wraps(axis) ? image[axis] : cell[axis];
    return cell;
  }

  MILLRACE_FN double length(int axis) const {
    return axis < dimensions_ ? cells_[axis] * spacing_ : 0;
  }
  /// The centre of a cell.
  MILLRACE_FN Vec3 position(const Cell& cell) const {
    Vec3 centre{};
    for (int axis = 0; axis < 3; ++axis) {
      if (axis < dimensions_) centre[axis] = origin_[axis] + (cell[axis] + 0.5) * spacing_;
    }
    return centre;
  }
  /// A cell's volume, or its area in 2-D.
  double cell_volume() const;
  /// Whether a point is in the domain or on its faces, give or take round-off.
  bool contains(const Vec3& point) const;

  /// Text for messages: the cells as "64 x 32", and a point as "(0.5, 0.25)".
  std::string describe_cells() const;
  std::string describe_point(const Vec3& point) const;

  bool operator==(const Grid&) const = default;

 private:
  int dimensions_;
  Cell cells_{1, 1, 1};
  Box box_;
  Cell blocks_{1, 1, 1};
  Periodic periodic_;
  double spacing_;
  Vec3 origin_{};
};

/// The name of a face, from "x_min" to "z_max".
std::string face_name(int face);

/// Cuts a box into slabs along its slowest axis of more than one cell. A slab has at most
/// `most_cells`, unless a single layer has more.
std::vector<Box> split_into_slabs(const Box& box, Index most_cells);

/// `count` along each axis that the grid has, and 0 along z in 2-D.
inline Cell along_axes(const Grid& grid, int count) {
  return {count, count, grid.dimensions() == 3 ? count : 0};
}

}  // namespace millrace
