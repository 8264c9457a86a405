// Gives a kernel the viscosity and the force of each cell. Freestanding.
#pragma once

#include <millrace/field/field_ref.hpp>
#include <millrace/lbm/model/cell_physics.hpp>
#include <millrace/lbm/model/viscosity_model.hpp>
#include <millrace/lbm/model/zones_ref.hpp>

namespace millrace::lbm {

/// The `load` of PhysicsRef::at for a Pack of cells in a row, of which `count` exist.
template <class Real>
struct LoadPack {
  int count;

  MILLRACE_FN Pack<Real> operator()(const Real* first) const {
    return Pack<Real>::load(first, count);
  }
  /// How far a lane's cell lies beyond the first, or -1 if the lane has none.
  MILLRACE_FN int offset(int lane) const { return lane < count ? lane : -1; }
};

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
  ZonesRef<Real> zones{};
  /// What readers add to the density; see Windkessels. It is in device memory, or null.
  const Real* density_level = nullptr;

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
    MILLRACE_FN int offset(int /*lane*/) const { return 0; }
  };

  template <int D>
  MILLRACE_FN CellPhysics<Real, D> at(const Cell& cell) const {
    return at<Real, D>(cell, LoadOne{});
  }

  /// Adds the zones' force to that of `own`. `momentum` is the cell's before the collision.
  template <bool Uniform, class T, int D, class Load>
  MILLRACE_FN void add_zone_force(const Cell& first, const Vec<T, D>& momentum,
                                  CellPhysics<T, D>& own, const Load& load) const {
    Real velocities[D][Lanes<T>::count];
    Real forces[D][Lanes<T>::count]{};
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) Lanes<T>::store(momentum[a] + T(0.5) * own.force[a], velocities[a]);
    for (int lane = 0; lane < Lanes<T>::count && load.offset(lane) >= 0; ++lane) {
      const Cell cell = first + Cell{load.offset(lane), 0, 0};
      ZoneDrag<Real> drag = zones.core_drag;
      if (!zones.core.contains(cell)) {
        const int kind = zones.kind_at(cell);
        if (kind == 0) continue;
        drag = zones.drags[kind];
      }
      Vec<Real, D> velocity;
      MILLRACE_UNROLL
      for (int a = 0; a < D; ++a) velocity[a] = velocities[a][lane];
      const Vec<Real, D> of_zone = zones.force_on(
          cell, drag, velocity,
          !Uniform && viscosity ? viscosity_scale * viscosity(cell) : zones.viscosity);
      MILLRACE_UNROLL
      for (int a = 0; a < D; ++a) forces[a][lane] = of_zone[a];
    }
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) own.force[a] += Lanes<T>::load(forces[a]);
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
