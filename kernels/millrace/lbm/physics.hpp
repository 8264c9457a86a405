// Where a cell's viscosity and force come from. Freestanding.
#pragma once

#include <millrace/field/field_ref.hpp>
#include <millrace/lbm/collision.hpp>

namespace millrace::lbm {

/// For a flow whose cells all have the same physics in every step. A kernel then loads nothing.
template <class Real>
struct UniformPhysics {
  bool applies = false;
  bool is_forced = false;
  Real omega{};
  Vec<Real, 3> force{};

  template <class T, int D>
  MILLRACE_FN void collide(Moments<T, D>& m) const {
    if (is_forced) {
      Regularized{}(m, CellPhysics<T, D>{T(omega), convert<T, D>(force)});
    } else {
      Regularized::relax_unforced(m, T(omega));
    }
  }
};

template <class Real>
struct PhysicsRef {
  Real omega;
  const Vec<Real, 3>* force;  ///< for every cell; in device memory, since it may change each step
  // Optional fields in the user's units, each with its factor to lattice units.
  FieldRef<const Real> viscosity;
  Real viscosity_scale;
  FieldRef<const Real> acceleration;
  Real acceleration_scale;
  UniformPhysics<Real> uniform{};

  /// `load` makes a T from the address of the cell's value.
  template <class T, int D, class Load>
  MILLRACE_FN CellPhysics<T, D> at(const Cell& cell, const Load& load) const {
    CellPhysics<T, D> physics;
    physics.omega = T(omega);
    if (viscosity)
      physics.omega = T(1) / (T(0.5) + T(3 * viscosity_scale) * load(&viscosity(cell)));
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) {
      physics.force[a] = T((*force)[a]);
      if (acceleration) physics.force[a] += T(acceleration_scale) * load(&acceleration(cell, a));
    }
    return physics;
  }

  template <int D>
  MILLRACE_FN CellPhysics<Real, D> at(const Cell& cell) const {
    return at<Real, D>(cell, [](const Real* value) { return *value; });
  }
};

}  // namespace millrace::lbm
