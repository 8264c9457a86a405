// The macroscopic state of a cell, which every storage's reader provides. All measurements and
// output are built on it. Freestanding.
#pragma once

#include <millrace/field/picked_cells.hpp>

namespace millrace::lbm {

/// All values are in lattice units, and are zero in a solid cell.
template <class Real>
struct CellState {
  Real density = 0;  ///< the density minus 1
  Vec<Real, 3> velocity{};
  /// The non-equilibrium momentum flux after the collision, in the order xx, yy, zz, xy, xz, yz. It
  /// is -(2/3)(tau - 1) times the strain rate, so at tau = 1 it says nothing about the strain.
  Vec<Real, 6> stress{};
  bool solid = false;
  bool covered = false;  ///< it is inside a moving body, and has that body's velocity
};

/// The components of a field that holds the velocity, the density and the stress.
constexpr int components_with_stress(int dimensions) { return dimensions == 2 ? 6 : 10; }

/// The cells to read: those that `listed` points to on the device or, if it is null, those of the
/// PickedCells.
struct CellList {
  Index count;
  const Cell* listed = nullptr;
  PickedCells picked{};

  MILLRACE_FN Cell operator[](Index i) const {
    if (listed != nullptr) return listed[i];
    return picked.cell(millrace::detail::block_at(picked.points, static_cast<unsigned>(i)));
  }
};

}  // namespace millrace::lbm
