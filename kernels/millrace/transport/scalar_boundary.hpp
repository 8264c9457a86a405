// The boundary conditions of a scalar. The sweep in scalar_step.hpp treats all boundaries as
// closed, and these kernels then add the boundary fluxes to the adjacent cells.
#pragma once

#include <millrace/algorithm/range.hpp>
#include <millrace/core/step_clock.hpp>
#include <millrace/domain/domain.hpp>
#include <millrace/transport/scalar_setup.hpp>
#include <millrace/transport/scalar_step.hpp>

namespace millrace::transport::detail {

/// A side of a cell that lies on a boundary with a non-trivial condition, or on an inlet or outlet.
struct ScalarPatch {
  Cell cell;
  int side;
  int boundary_id;
  bool is_open;  ///< whether fluid that carries the scalar passes through it
  bool fixes_value;
  /// For a fixed value, this is 1 over the distance to the wall in cells (Gibou, Fedkiw, Cheng &
  /// Kang, J. Comput. Phys. 176, 2002). For a flux or a gradient, it is the cell's gain in a
  /// substep per unit of the formula.
  double weight;
  Vec3 point;  ///< where the formula is evaluated
};

/// The patches of one scalar, in host memory. The constructor is MPI-collective.
struct ScalarPatches {
  ScalarPatches(const ScalarSetup& scalar, const Domain& domain,
                const std::vector<WallPatch>& walls);

  std::vector<ScalarPatch> patches;
  std::vector<Range> by_cell;         ///< the range of patches of each cell that has any
  std::vector<double> first_amounts;  ///< each patch's formula at time 0
  // These two are indexed by boundary id.
  std::vector<Formula> formulas;
  std::vector<double> areas;  ///< summed over all ranks, in units of a cell's side
};

template <class Real>
struct EvaluateAmounts {
  const ScalarPatch* patches;
  const formula::Program* programs;
  Real* amounts;
  StepClock clock;
  double fraction;  ///< the time within the step, from 0 to 1

  MILLRACE_FN void operator()(Index i) const {
    amounts[i] = static_cast<Real>(formula::evaluate(programs[patches[i].boundary_id],
                                                     {patches[i].point, clock.time(fraction)}));
  }
};

template <class Real>
struct AddBoundaryFluxes {
  const Range* by_cell;
  const ScalarPatch* patches;
  const Real* amounts;
  const Real* conductances;  ///< for a fixed value, the gain in a substep per unit of difference
  FieldRef<const Real> old_value;
  // The next three are null unless the flow carries the scalar.
  FieldRef<const Real> old_surplus;
  FieldRef<const Real> velocity;
  FieldRef<Real> surplus;
  FieldRef<Real> value;
  FieldRef<Real> remainder;
  Real substep;  ///< as a fraction of the step
  Real stretch;  ///< the substep over the one that the weights are for

  /// A fixed value is applied implicitly, so the step is stable however near the wall is to the
  /// cell's centre.
  MILLRACE_FN void operator()(Index number) const {
    const Cell cell = patches[by_cell[number].begin].cell;
    const Real own = value(cell);
    Real gain = 0;
    Real inflow = 0;
    Real implicit_weight = 0;
    for (Index i = by_cell[number].begin; i < by_cell[number].end; ++i) {
      const ScalarPatch& patch = patches[i];
      gain +=
          stretch * (patch.fixes_value ? conductances[i] * ((amounts[i] - own) - remainder(cell))
                                       : static_cast<Real>(patch.weight) * amounts[i]);
      implicit_weight += patch.fixes_value ? stretch * conductances[i] : 0;
      if (!patch.is_open || !velocity) continue;
      const Real speed =
          (is_upper(patch.side) ? -substep : substep) * velocity(cell, axis_of(patch.side));
      const Real fluid = speed > 0 ? speed : speed * (1 + old_surplus(cell));
      gain += fluid * ((speed > 0 && patch.fixes_value ? amounts[i] : old_value(cell)) - own);
      inflow += fluid;
    }
    if (surplus) surplus(cell) += inflow;
    const Real fill = surplus ? 1 + surplus(cell) : 1;
    value(cell) = compensated_add(own, gain / (fill + implicit_weight), remainder(cell));
  }
};

/// The amount of scalar that diffuses into the fluid in a substep through patch i, if that patch is
/// on the given boundary.
template <class Real>
struct PatchGain {
  const ScalarPatch* patches;
  const Real* amounts;
  const Real* conductances;
  FieldRef<const Real> value;
  FieldRef<const Real> remainder;
  int boundary_id;

  MILLRACE_FN double operator()(Index i) const {
    const ScalarPatch& patch = patches[i];
    if (patch.boundary_id != boundary_id) return 0;
    const double amount = amounts[i];
    return patch.fixes_value
               ? conductances[i] * (amount - value(patch.cell) - remainder(patch.cell))
               : patch.weight * amount;
  }
};

}  // namespace millrace::transport::detail
