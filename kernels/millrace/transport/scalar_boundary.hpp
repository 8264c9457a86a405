// The boundary conditions of a scalar. The sweep in scalar_step.hpp treats all boundaries as
// closed, and these kernels then add the boundary fluxes to the adjacent cells.
#pragma once

#include <millrace/algorithm/range.hpp>
#include <millrace/core/step_clock.hpp>
#include <millrace/domain/domain.hpp>
#include <millrace/transport/scalar_setup.hpp>
#include <millrace/transport/scalar_step.hpp>

namespace millrace::transport::detail {

/// What a cell exchanges the scalar with, through one of its sides.
enum class PatchRole : unsigned char { flux, value, solid_cell, across_thin_wall };

/// A side of a cell that lies on a boundary with a non-trivial condition, on a body that conducts,
/// or on an inlet or outlet.
struct ScalarPatch {
  Cell cell;
  int side;
  int boundary_id;
  bool is_open = false;  ///< whether fluid that carries the scalar passes through it
  PatchRole role = PatchRole::flux;
  /// For a flux or a gradient, this is the cell's gain in a substep per unit of the formula.
  /// Otherwise it is 1 over the sum of `fraction` and `outer_resistance` (Gibou, Fedkiw, Cheng &
  /// Kang, J. Comput. Phys. 176, 2002).
  double weight = 0;
  Cell partner{};  ///< the cell beyond a body that conducts
  int slot = -1;   ///< for a solid cell; see SolidCells::exchanges
  Vec3 point{};    ///< where the formula is evaluated
  double area = 0;
  double fraction = 0;  ///< the distance to the wall, in cells
  /// The resistance beyond the wall, as the distance in the cell's own medium that has as much.
  double outer_resistance = 0;

  MILLRACE_FN bool fixes_value() const { return role != PatchRole::flux; }
  MILLRACE_FN bool has_partner() const { return role > PatchRole::value; }
};

/// The material in each cell of a rank's box and its ghost layer.
class BodyMaterials {
 public:
  /// The scalar must outlive this object.
  BodyMaterials(const ScalarSetup& scalar, const Domain& domain);

  /// The index of the body that covers a cell, or -1.
  int body_at(const Cell& cell) const {
    return bodies_.empty() ? -1 : bodies_[box_.number_of(cell)];
  }
  /// These two are null for anything but a body that conducts.
  const Material* at(const Cell& cell) const {
    return body_at(cell) < 0 ? nullptr : of_boundary(id_of_body(body_at(cell)));
  }
  const Material* of_boundary(int id) const {
    return bodies_.empty() ? nullptr : of_boundaries_[id];
  }

 private:
  Box box_;
  std::vector<const Material*> of_boundaries_;
  std::vector<int> bodies_;
};

struct PatchMedium {
  double conductivity;
  double spacing;
  double flux_unit;  ///< a cell's gain for a unit of flux through a whole side
  double least_fraction;
};

std::vector<Condition> conditions_by_id(const ScalarSetup& scalar, const Domain& domain);
ScalarPatch make_patch(const WallPatch& wall, double area, const Condition& condition,
                       const PatchMedium& medium);
/// The condition's formula at time 0. Throws InputError unless it is finite.
double first_amount(const ScalarPatch& patch, const Condition& condition, const ScalarSetup& scalar,
                    const Domain& domain);

/// The patches of one scalar in the fluid, in host memory. The constructor is MPI-collective.
struct ScalarPatches {
  ScalarPatches(const ScalarSetup& scalar, const Domain& domain,
                const std::vector<WallPatch>& walls, const BodyMaterials& materials);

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
MILLRACE_FN Real speed_into(const ScalarPatch& patch, const FieldRef<const Real>& velocity) {
  return (is_upper(patch.side) ? Real(-1) : Real(1)) * velocity(patch.cell, axis_of(patch.side));
}

/// For `scales`, see InflowScales.
template <class Real>
MILLRACE_FN Real entry_speed(const ScalarPatch& patch, const FieldRef<const Real>& velocity,
                             const Real* scales) {
  const Real speed = speed_into(patch, velocity);
  return speed > 0 && scales != nullptr ? scales[patch.boundary_id] * speed : speed;
}

template <class Real>
struct PatchSpeed {
  const ScalarPatch* patches;
  FieldRef<const Real> velocity;
  int boundary_id;

  MILLRACE_FN double operator()(Index i) const {
    return patches[i].boundary_id == boundary_id && patches[i].is_open
               ? speed_into(patches[i], velocity)
               : 0;
  }
};

template <class Real>
struct AddBoundaryFluxes {
  const Range* by_cell;
  const ScalarPatch* patches;
  const Real* amounts;
  /// The gain in a substep per unit of difference. For a flux, it only tells the value on the wall.
  const Real* conductances;
  FieldRef<const Real> old_value;
  // The next three are null unless the flow carries the scalar.
  FieldRef<const Real> old_surplus;
  FieldRef<const Real> velocity;
  FieldRef<Real> surplus;
  FieldRef<Real> value;
  FieldRef<Real> remainder;
  Real substep;  ///< as a fraction of the step
  Real stretch;  ///< the substep over the one that the weights are for
  Real* taken;   ///< see SolidConduction::exchanges; null if no body conducts
  const Real* inflow_scales;

  /// A fixed value is applied implicitly, so the step is stable however near the wall is to the
  /// cell's centre.
  MILLRACE_FN void operator()(Index number) const {
    const Range own_patches = by_cell[number];
    const Cell cell = patches[own_patches.begin].cell;
    const Real own = value(cell);
    const Real own_remainder = remainder(cell);
    Real gain = 0;
    Real inflow = 0;
    Real implicit_weight = 0;
    for (Index i = own_patches.begin; i < own_patches.end; ++i) {
      const ScalarPatch& patch = patches[i];
      const Real amount = patch.has_partner() ? old_value(patch.partner) : amounts[i];
      if (patch.role == PatchRole::across_thin_wall) {
        gain += stretch * conductances[i] * (amount - old_value(cell));
        continue;
      }
      gain += stretch * (patch.fixes_value() ? conductances[i] * ((amount - own) - own_remainder)
                                             : static_cast<Real>(patch.weight) * amount);
      implicit_weight += patch.fixes_value() ? stretch * conductances[i] : 0;
      if (!patch.is_open || !velocity) continue;
      const Real speed = substep * entry_speed(patch, velocity, inflow_scales);
      const Real fluid = speed > 0 ? speed : speed * (1 + old_surplus(cell));
      gain += fluid * ((speed > 0 && patch.fixes_value() ? amount : old_value(cell)) - own);
      inflow += fluid;
    }
    if (surplus) surplus(cell) += inflow;
    const Real change = gain / ((surplus ? 1 + surplus(cell) : 1) + implicit_weight);
    value(cell) = compensated_add(own, change, remainder(cell));
    for (Index i = own_patches.begin; i < own_patches.end && taken != nullptr; ++i) {
      if (patches[i].slot >= 0)
        taken[patches[i].slot] = stretch * conductances[i] *
                                 (((old_value(patches[i].partner) - own) - own_remainder) - change);
    }
  }
};

/// The diffusive fluxes through patches, for a scalar's present values.
template <class Real>
struct PatchFluxes {
  const ScalarPatch* patches;
  const Real* amounts;
  const Real* conductances;
  FieldRef<const Real> value;
  FieldRef<const Real> remainder;

  MILLRACE_FN double amount(Index i) const {
    return patches[i].has_partner() ? value(patches[i].partner) : amounts[i];
  }
  /// What the patch's cell gains in a substep.
  MILLRACE_FN double gain(Index i) const {
    const ScalarPatch& patch = patches[i];
    return patch.fixes_value()
               ? conductances[i] * (amount(i) - value(patch.cell) - remainder(patch.cell))
               : patch.weight * amount(i);
  }
};

template <class Real>
struct PatchGain {
  PatchFluxes<Real> fluxes;
  int boundary_id;

  MILLRACE_FN double operator()(Index i) const {
    return fluxes.patches[i].boundary_id == boundary_id ? fluxes.gain(i) : 0;
  }
};

/// Sums over an inlet or an outlet: the fluid that comes in, the fluid that passes either way, and
/// the number of patches. Each is followed by the same sum weighted by the scalar.
template <class Real>
struct PatchAdvection {
  PatchFluxes<Real> fluxes;
  FieldRef<const Real> surplus;
  FieldRef<const Real> velocity;
  const Real* inflow_scales;
  int boundary_id;

  MILLRACE_FN Vec<double, 6> operator()(Index i) const {
    const ScalarPatch& patch = fluxes.patches[i];
    if (patch.boundary_id != boundary_id || !patch.is_open) return {};
    const double speed = entry_speed(patch, velocity, inflow_scales);
    const double fluid = speed > 0 ? speed : speed * (1.0 + surplus(patch.cell));
    const double carried =
        speed > 0 && patch.fixes_value() ? fluxes.amount(i) : fluxes.value(patch.cell);
    return {fluid, fluid * carried, std::fabs(fluid), std::fabs(fluid) * carried, 1, carried};
  }
};

/// Writes the gain of each patch, and the scalar's value on the wall there.
template <class Real>
struct FindWallValues {
  PatchFluxes<Real> fluxes;
  double diffusivity;  ///< for a substep
  Vec<double, 2>* results;

  MILLRACE_FN void operator()(Index i) const {
    const ScalarPatch& patch = fluxes.patches[i];
    const double gain = fluxes.gain(i);
    results[i] = {gain, fluxes.value(patch.cell)};
    if (diffusivity == 0) return;
    results[i][1] = patch.fixes_value()
                        ? fluxes.amount(i) - gain * patch.outer_resistance / diffusivity
                        : fluxes.value(patch.cell) + gain / fluxes.conductances[i];
  }
};

}  // namespace millrace::transport::detail
