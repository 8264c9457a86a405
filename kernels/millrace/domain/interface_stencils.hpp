// The weights with which one box's cells are interpolated from those of the next level.
//
// In open fluid a stencil is the cube of sources around its target, and their neighbours along each
// axis. The cube gives a multilinear function, and the neighbours add the curvature along each axis
// (compare Kutscher, Geier & Krafczyk, 2018, who take that from the stress).
// Beside a wall or a face, the stencil is a least-squares fit to the cells that the target can see.
#pragma once

#include <millrace/domain/domain.hpp>

namespace millrace::detail {

/// Each of its `count` sources has an index and a weight, and these follow each other.
struct InterfaceTarget {
  Cell cell;
  int count;
  int first_source;
  int first_weight;
};

/// The stencils of this rank's targets, which are fluid cells.
struct InterfaceStencils {
  /// From a parent to the outer `layers` of a finer box's overlap.
  static InterfaceStencils to_overlap(const Domain& parent, const Domain& finer, int layers);
  /// From a finer box to its parent's shell. Unless `is_quadratic`, the stencils read only the
  /// cells that the finer box owns, and in open fluid give their mean.
  static InterfaceStencils to_shell(const Domain& finer, const Domain& parent, bool is_quadratic);

  std::vector<InterfaceTarget> targets;
  std::vector<int> sources;  ///< indices into `cells`
  /// For the value, and then for its derivative along each axis, per cell of the target's grid.
  std::vector<Vec<double, 4>> weights;
  std::vector<Cell> cells;  ///< of the source's grid and of any rank, in their order there
};

}  // namespace millrace::detail
