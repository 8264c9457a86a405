// Gives a kernel the viscosity and the force of each cell. Freestanding.
#pragma once

#include <millrace/field/field_ref.hpp>
#include <millrace/lbm/model/cell_physics.hpp>
#include <millrace/lbm/model/viscosity_model.hpp>

namespace millrace::lbm {

template <class Real>
struct PhysicsRef {
  Real omega;
  /// The force that all cells share. It is in device memory, because it may change in each step.
  const Vec<Real, 3>* force;
  // Optional fields in the user's units, each with the factor that converts it to lattice units.
  FieldRef<const Real> viscosity;
  Real viscosity_scale;
  FieldRef<const Real> acceleration;
  Real acceleration_scale;
  unsigned accelerated_axes = 0;  ///< a bit for each component of `acceleration` that counts

  /// True if `omega` and `constant_force` hold in every cell and step. Kernels then load neither.
  bool is_uniform = false;
  bool has_constant_force = false;
  Vec<Real, 3> constant_force{};

  ViscosityModel<Real> viscosity_model{};
  /// For each axis, what sponge layers add to tau at each cell index; null if it has none.
  Vec<const Real*, 3> sponges{};
  bool has_sponge = false;

  /// The physics before the viscosity model is applied. `load` makes a T from the address of the
  /// cell's value: a number, or a Pack with the values of the cells that follow.
  template <class T, int D, class Load>
  MILLRACE_FN CellPhysics<T, D> at(const Cell& cell, const Load& load) const {
    CellPhysics<T, D> physics;
    physics.omega = T(omega);
    if (viscosity)
      physics.omega = T(1) / (T(0.5) + T(3 * viscosity_scale) * load(&viscosity(cell)));
    if (has_sponge) {
      T added = sponges[0] != nullptr ? load(sponges[0] + cell[0]) : T(0);
      MILLRACE_UNROLL
      for (int a = 1; a < D; ++a) added += T(sponges[a] != nullptr ? sponges[a][cell[a]] : 0);
      physics.omega = quick_divide(physics.omega, T(1) + added * physics.omega);
    }
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) {
      physics.force[a] = T((*force)[a]);
      if ((accelerated_axes >> a & 1U) != 0)
        physics.force[a] += T(acceleration_scale) * load(&acceleration(cell, a));
    }
    return physics;
  }

  /// The `load` for a single cell.
  struct LoadOne {
    MILLRACE_FN Real operator()(const Real* value) const { return *value; }
  };

  template <int D>
  MILLRACE_FN CellPhysics<Real, D> at(const Cell& cell) const {
    return at<Real, D>(cell, LoadOne{});
  }

  /// Like at(). With `Uniform`, the caller promises that is_uniform is true.
  template <bool Uniform, class T, int D, class Load = LoadOne>
  MILLRACE_FN CellPhysics<T, D> of_cell(const Cell& cell, const Load& load = {}) const {
    if constexpr (Uniform) {
      return {T(omega), convert<T, D>(constant_force)};
    } else {
      return at<T, D>(cell, load);
    }
  }
};

}  // namespace millrace::lbm
