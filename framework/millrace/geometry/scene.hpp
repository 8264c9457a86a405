// Solids placed in a grid: which cells they cover, and where a link between cells hits them.
#pragma once

#include <millrace/field/mask.hpp>
#include <millrace/geometry/bounds_index.hpp>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

struct Solid {
  std::string name;
  ShapePtr shape;
  bool invert = false;          ///< the solid is everything outside the shape
  bool is_placeholder = false;  ///< it has no shape, and only keeps the numbers of later solids
};

/// Cells that follow each other along x, by their numbers in the global box.
struct CellRun {
  Index first;
  Index count;
};

/// The cells of the whole grid whose centres lie within the bounds.
Box cells_within(const Bounds& bounds, const Grid& grid);

struct Hit {
  double fraction = 0;  ///< the distance from the segment's start, in segment lengths
  int solid = 0;
  /// The point on the surface, shifted by whole periods to lie on the original shape.
  Vec3 point{};
};

/// A cell is solid if its centre is inside a solid or on its surface. A solid that crosses a
/// periodic face wraps around. On a distributed grid the constructor is MPI-collective; the masks
/// then cover the rank's cells and their ghost layer, and the counts cover the whole domain.
class Scene {
 public:
  Scene(const Grid& grid, const std::vector<Solid>& solids);

  /// Makes fluid cells solid. Every rank gives the same runs, in ascending order.
  void leave_out(std::vector<CellRun> runs);

  /// MPI-collective. Makes a box of cells solid, but gives it no surface, and adds it to no solid.
  void hide(const Box& box);

  const Grid& grid() const { return grid_; }
  const Mask& solid_cells() const { return solid_cells_; }
  /// The fluid cells that may have a surface between them and a neighbour.
  const Mask& cells_near_surfaces() const { return cells_near_surfaces_; }
  /// The number of cells that a solid covers. Where solids overlap, each counts the cell.
  Index cell_count(int solid) const { return placed_[solid].cell_count; }
  Index fluid_cell_count() const { return fluid_cell_count_; }
  /// Works for any cell of the domain, whichever rank owns it.
  bool is_solid(const Cell& cell) const;
  /// The first solid that covers a point, or -1.
  int first_covering(const Vec3& point) const;
  /// The first solid that covers each cell of solid_cells().box(), or -1.
  std::vector<int> covering_solids() const;
  /// Where a segment from a point inside a solid first leaves it, in segment lengths.
  std::optional<double> exit_from(int solid, const Vec3& from, const Vec3& to) const;

  /// The first solid that a segment from a point in the fluid runs into.
  std::optional<Hit> first_hit(const Vec3& from, const Vec3& to) const;
  /// The solid that `point` is nearest to, or deepest in, as a hit at that point. The scene must
  /// have a solid.
  Hit nearest(const Vec3& point) const;
  /// The signed distance to the nearest solid, negative inside. Beyond a cell or two from a
  /// surface, it may be any larger value.
  double distance(const Vec3& point) const;
  /// The signed distance from a point to one solid, or to its nearest periodic copy.
  double distance_to(int solid, const Vec3& point) const {
    return nearest_image(placed_[solid], point).distance;
  }
  /// The signed distance to the nearest solid, with the steps of voxel images smoothed out.
  double smooth_distance(const Vec3& point) const;
  /// The unit normal into the fluid at the point of a hit. `towards_fluid` is the unit vector back
  /// along the segment.
  Vec3 normal(int solid, const Vec3& point, const Vec3& towards_fluid) const;

 private:
  /// A copy of a shape, moved by whole periods.
  struct PeriodicImage {
    Vec3 shift;
    Bounds reach;  ///< the copy's bounds plus a margin; points outside can ignore it
  };
  struct PlacedSolid {
    Solid solid;
    std::vector<PeriodicImage> images;
    Index cell_count = 0;
  };
  struct NearestImage {
    double distance = unbounded;
    Vec3 shift{};
  };

  std::vector<PeriodicImage> images_of(const Solid& solid) const;
  static NearestImage nearest_image(const PlacedSolid& placed, const Vec3& point,
                                    double (Shape::*measure)(const Vec3&) const = &Shape::distance);
  static std::optional<Hit> hit_on(const PlacedSolid& placed, const Vec3& from, const Vec3& to);
  /// The signed distances, in cells, of `count` cells along x from `start`.
  std::vector<double> row_distances(const PlacedSolid& placed, const Cell& start, int count) const;
  /// Calls visit(box, shift) for the cells that a solid may reach. See mark_cells.
  template <class Visitor>
  void for_parts_in_reach(const PlacedSolid& placed, const Visitor& visit) const;
  /// Marks the cells of `box`. Adding `shift` to a cell gives its index in the masks.
  void mark_cells(PlacedSolid& placed, const Box& box, const Cell& shift);
  Index count_own_solids() const;
  void mark_neighbours_of_solids();

  Grid grid_;
  std::vector<PlacedSolid> placed_;
  detail::BoundsIndex index_;  ///< of the solids, by the reach of their images
  Mask solid_cells_;
  Mask cells_near_surfaces_;
  Index fluid_cell_count_ = 0;
  std::vector<CellRun> left_out_;
  std::vector<Box> hidden_;
};

}  // namespace millrace
