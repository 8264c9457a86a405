// Grid refinement: nested boxes of cells, each with half the spacing and time step of its parent.
//
// Each box is a grid of its own, and each cell of the domain is owned by one box. At an interface,
// the two grids reach into each other. Along its normal, with x for the owned cells:
//
//   parent    x   x   x | s   s   .   .     s: the shell, which takes the finer box's values
//   finer          o o o|x x x x x x x x    o: the overlap, which takes the parent's values
//
// The parent's other covered cells count as solid. The finer grid ends in a plain wall, whose
// effect travels two cells in two steps, and so never reaches an owned cell.
#pragma once

#include <millrace/domain/domain_setup.hpp>

namespace millrace {

inline constexpr int highest_level = 6;
inline constexpr int overlap_cells = 3;
inline constexpr int shell_cells = 2;

/// The setup of each box, parents first. The first is that of level 0, which is all that a uniform
/// domain has. Boxes are aligned to their parents' cells, and grow or merge until they nest. Throws
/// InputError.
std::vector<DomainSetup> setups_of_boxes(const DomainSetup& setup);

/// Whether the setup is that of a box of a refined domain, level 0 included.
inline bool is_nested(const DomainSetup& setup) { return setup.nesting.whole != nullptr; }
/// The setup of the whole domain, with its true faces.
inline const DomainSetup& whole_of(const DomainSetup& setup) {
  return is_nested(setup) ? *setup.nesting.whole : setup;
}
/// The grid's cells without the overlap.
Box box_without_overlap(const DomainSetup& setup);
/// Whether a cell is neither in the overlap nor covered by a finer box.
bool owns(const DomainSetup& setup, const Cell& cell);
bool owns_point(const DomainSetup& setup, const Vec3& point);
/// Whether all of a body that is in the domain lies within a box.
bool holds_body(const DomainSetup& setup, int body);
/// Moves those faces of a box outward that are not faces of the grid.
Box grown_at_interfaces(Box box, const Grid& grid, int cells);
/// The cells within a covered box's shell.
Box hole_in(const Box& covered, const Grid& grid);
/// This rank's cells of the overlap and of the shells.
std::vector<Box> foreign_layers(const DomainSetup& setup);
/// The cells of a finer box's parent that it covers.
Box covered_by(const DomainSetup& finer, const DomainSetup& parent);

/// What goes before the names of a box's entries in a checkpoint. It is empty for box 0.
std::string checkpoint_prefix(int box);
/// The cells of level 0 that a picture shows: all of them, unless the finest boxes would be too
/// small to see.
Box cells_to_show(const DomainSetup& setup);
int finest_level(const DomainSetup& setup);
/// The cells that all boxes update in a step of level 0, solid and covered ones included.
Index updates_per_step(const DomainSetup& setup);

}  // namespace millrace
