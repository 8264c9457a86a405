// The arguments of a step from one copy of the moments to the other. A GPU makes the step in
// moment_tiles.cuh, and a CPU in moment_rows.hpp.
#pragma once

#include <millrace/core/step_clock.hpp>
#include <millrace/field/mask_ref.hpp>
#include <millrace/lbm/boundary/link_rules.hpp>
#include <millrace/lbm/storage/moment_layout.hpp>

namespace millrace::lbm::detail {

template <class Lattice, class Stored, class Collision>
struct MomentStep {
  using Real = RealOf<Stored>;
  static constexpr int D = Lattice::dimensions;

  MomentsRef<Stored, D> from;
  MomentsRef<Stored, D> to;
  Collision collide;
  PhysicsRef<Real> physics;
  unsigned closed_faces;  ///< see Storage::closed_faces
  MaskRef skipped;  ///< the cells that a GPU's tiles leave out: solid ones, and those with links
  LinkTableRef<Real> links;
  StepClock clock;
  Box cells;                ///< the cells to update; see StepParts
  Box domain;               ///< numbers the cells for rounding to FP16
  FieldRef<Real> velocity;  ///< see StepInputs

  MILLRACE_FN const Box& box() const { return from.values.box; }
  /// The commonest kind of flow has faster kernels of its own, the `Plain` ones. It has the same
  /// force and fluid in every cell and step, no non-reflecting face, and no `velocity` to write. A
  /// collision that can leave second-order populations must do so.
  bool is_plain() const {
    if constexpr (MayBeSecondOrder<Collision>) {
      if (!collide.is_second_order()) return false;
    }
    return physics.is_uniform && links.running_means == nullptr && !velocity;
  }

  /// Collides a cell of a GPU's single step, and stores it at `offset`.
  template <bool Plain>
  MILLRACE_FN void collide_and_store(Moments<Real, D> m, const Cell& cell, Index offset,
                                     const Rounding<Stored, Real>& rounding) const {
    const CellPhysics<Real, D> own = collide_with<Plain>(
        collide, m, physics, cell, [&] { return physics.viscosity_model.near_walls.find(cell); });
    to.store(offset, m, rounding);
    if (Plain || !velocity) return;
    const Vec<Real, D> u = own.velocity_after(to.as_stored(m, rounding).momentum);
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) velocity(cell, a) = u[a];
  }

  template <bool Plain>
  MILLRACE_FN Populations<Lattice, Real> populations(const Moments<Real, D>& m) const {
    return Plain && MayBeSecondOrder<Collision> ? populations_of<Lattice>(m)
                                                : collide.template populations<Lattice>(m);
  }
};

}  // namespace millrace::lbm::detail
