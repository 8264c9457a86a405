// Sets cells of one level from the flow on the next, at an interface between them.
//
// With two steps for each halving of the spacing, velocities and densities are the same numbers on
// all levels. So they are interpolated, and the stress follows from the velocity's gradient and
// from the target's own viscosity. Where a viscosity that varies is large, the stress is
// interpolated as well.
#pragma once

#include <millrace/lbm/storage/storage.hpp>

namespace millrace::lbm::detail {

/// Real is float or double.
template <class Real>
class LevelTransfer {
 public:
  /// MPI-collective. Both storages must outlive this object.
  LevelTransfer(const millrace::detail::InterfaceStencils& stencils, const Storage<Real>& from,
                Storage<Real>& to, bool takes_stress);

  /// MPI-collective. Both levels must be at the same time.
  void launch(PhysicsRef<Real> of_source, const PhysicsRef<Real>& of_target);

 private:
  const Storage<Real>& from_;
  Storage<Real>& to_;
  bool takes_stress_;
  millrace::detail::LevelInterpolation<Real, 4> interpolation_;
  Array<Real> moments_;
  Array<Vec<Real, 8>> stresses_;
};

}  // namespace millrace::lbm::detail
