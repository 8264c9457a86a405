// The kernels by which the eddies that the grid does not resolve carry a scalar, in lattice units.
#pragma once

#include <millrace/lbm/setup/plan.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>
#include <millrace/lbm/wall_model/wall_state.hpp>
#include <millrace/transport/scalar_boundary.hpp>

namespace millrace::transport::detail {

/// Finds the neighbours with which a cell exchanges a scalar.
template <class Real>
struct OpenSides {
  Grid grid;
  FieldRef<const Real> closed;

  /// The cell beyond a side or, if that side is closed, the cell itself.
  MILLRACE_FN Cell neighbour(const Cell& cell, int axis, bool upper) const {
    if (is_closed(cell, axis, upper)) return cell;
    const Cell other = grid.wrap_in_box(cell + CellSide::step(axis, upper ? 1 : -1));
    return is_closed(other, axis, !upper) ? cell : other;
  }
  MILLRACE_FN bool is_closed(const Cell& cell, int axis, bool upper) const {
    return (static_cast<int>(closed(cell)) & 1 << face_of(axis, upper)) != 0;
  }

  /// From differences of the velocity, which are one-sided at a wall.
  MILLRACE_FN Real shear_rate(const FieldRef<const Real>& velocity, const Cell& cell) const {
    Real gradient[3][3]{};
    MILLRACE_UNROLL
    for (int a = 0; a < 3; ++a) {
      if (a >= velocity.components) continue;
      const Cell low = neighbour(cell, a, false);
      const Cell high = neighbour(cell, a, true);
      const Real per_length = low == cell || high == cell ? 1 : Real(0.5);
      MILLRACE_UNROLL
      for (int b = 0; b < 3; ++b) {
        if (b < velocity.components)
          gradient[a][b] = per_length * (velocity(high, b) - velocity(low, b));
      }
    }
    Real squares = 0;
    MILLRACE_UNROLL
    for (int i = 0; i < 9; ++i) {
      const Real strain = gradient[i / 3][i % 3] + gradient[i % 3][i / 3];
      squares += strain * strain / 2;
    }
    return FastMath::sqrt(squares);
  }
};

/// The flow's eddy viscosity: the larger of the wall model's and Smagorinsky's. The flow keeps only
/// the first, so the strain rate comes from differences of the velocity.
template <class Real>
struct FindEddyViscosity {
  OpenSides<Real> sides;
  FieldRef<const Real> velocity;
  Real smagorinsky;
  lbm::WallViscosityRef<Real> near_walls;
  FieldRef<Real> eddy_viscosity;

  MILLRACE_FN void operator()(const Cell& cell) const {
    const Real* const of_wall = near_walls.find(cell);
    eddy_viscosity(cell) = larger(smagorinsky * smagorinsky * sides.shear_rate(velocity, cell),
                                  of_wall != nullptr ? *of_wall : 0);
  }
};

/// Adds the eddy diffusion of a substep to the result of the sweep.
template <class Real>
struct AddEddyDiffusion {
  OpenSides<Real> sides;
  FieldRef<const Real> eddy_viscosity;
  Real per_viscosity;  ///< the diffusivity of a substep, for each unit of eddy viscosity
  FieldRef<const Real> old_value;
  FieldRef<const Real> surplus;
  FieldRef<Real> value;
  FieldRef<Real> remainder;

  MILLRACE_FN void operator()(const Cell& cell) const {
    // Far above any eddy diffusivity of a sound flow, and low enough for a stable substep.
    constexpr auto most = Real(0.025);
    Real gain = 0;
    MILLRACE_UNROLL
    for (int side = 0; side < face_count; ++side) {
      if (axis_of(side) >= sides.grid.dimensions()) continue;
      const Cell other = sides.neighbour(cell, axis_of(side), is_upper(side));
      const Real diffusivity = per_viscosity * (eddy_viscosity(cell) + eddy_viscosity(other)) / 2;
      gain += smaller(diffusivity, most) * (old_value(other) - old_value(cell));
    }
    value(cell) = compensated_add(value(cell), gain / (1 + surplus(cell)), remainder(cell));
  }
};

/// A patch on a wall that has the wall model.
struct ModelledPatch {
  Index patch;
  Index contact;
  double area;
  double distance;          ///< from the cell to the wall, along its normal
  double outer_resistance;  ///< see ScalarPatch
};

std::vector<ModelledPatch> modelled_patches(const lbm::FlowPlan& flow,
                                            const std::vector<ScalarPatch>& patches);

/// Sets the conductance between a cell and its wall, such that the scalar follows its law of the
/// wall at the height where the wall model samples the flow. Up to there the diffusivity is
/// uniform.
template <class Real>
struct ApplyScalarWallLaw {
  const ModelledPatch* patches;
  const lbm::WallState<Real>* walls;
  Real viscosity;
  Real diffusivity;
  Real turbulent_prandtl;
  Real substep;  ///< as a fraction of the step
  Real* conductances;

  MILLRACE_FN void operator()(Index i) const {
    const ModelledPatch& patch = patches[i];
    const lbm::WallState<Real>& wall = walls[patch.contact];
    const auto distance = static_cast<Real>(patch.distance);
    const Real in_layer = diffusivity + wall.eddy_viscosity / turbulent_prandtl;
    // The resistance is that of the uniform layer, plus what the true sublayer adds to it. A layer
    // that the grid resolves has no eddy viscosity, and nothing is added.
    Real resistance = distance / in_layer;
    if (wall.eddy_viscosity > 0) {
      const Real y_plus = wall.height * wall.friction_velocity / viscosity;
      const Real of_law =
          lbm::scalar_plus(y_plus, viscosity / diffusivity) / wall.friction_velocity;
      resistance += larger(of_law - wall.height / in_layer, Real(0));
    }
    conductances[patch.patch] = substep / (resistance / static_cast<Real>(patch.area) +
                                           static_cast<Real>(patch.outer_resistance) / diffusivity);
  }
};

}  // namespace millrace::transport::detail
