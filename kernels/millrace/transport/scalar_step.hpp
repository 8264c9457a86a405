// The stencil kernels for one finite-volume substep of a scalar, in lattice units. They treat every
// boundary as closed; scalar_boundary.hpp then adds the fluxes through the boundaries.
//
// A lattice-Boltzmann velocity is not exactly divergence-free, so plain advection would either pile
// the scalar up or fail to conserve it. Each cell therefore also tracks its fill: how much fluid it
// holds, relative to its volume. The scalar travels with that fluid, so fill x value is conserved,
// and each new value is a weighted mean of old ones. The fill diffuses, which keeps it near 1.
//
// The value on a cell's side is third-order upwind, half a step ahead, and limited to lie between
// its neighbours (Koren, in Numerical Methods for Advection-Diffusion Problems, Vieweg 1993).
//
// The kernels' fields are:
//   value      the scalar
//   closed     the bit set of a cell's closed sides, plus solid_bit, as a floating-point number
//   surplus    the fill minus 1
//   velocity   the flow's velocity, with a component for each axis
//   remainder  the rounding error of `value`, for compensated_add; it is updated in place
#pragma once

#include <millrace/sweep/shapes.hpp>

namespace millrace::transport::detail {

/// Marks a solid cell in the field of closed sides.
inline constexpr int solid_bit = 1 << face_count;

/// Kahan summation: returns value + change, and carries the rounding error over in `remainder`.
/// Without it, slow diffusion stalls on a large offset, such as 300 K in single precision.
template <class Real>
MILLRACE_FN Real compensated_add(Real value, Real change, Real& remainder) {
  const Real corrected = change + remainder;
  const Real sum = value + corrected;
  remainder = corrected - (sum - value);
  return sum;
}

/// The step from a cell to its neighbour beyond a side.
MILLRACE_FN Cell step_through(int side) {
  const int heading = is_upper(side) ? 1 : -1;
  return {axis_of(side) == 0 ? heading : 0, axis_of(side) == 1 ? heading : 0,
          axis_of(side) == 2 ? heading : 0};
}

/// One side of the kernel's cell, given by the offsets of the two cells that share it.
struct CellSide {
  MILLRACE_FN CellSide(int normal, bool upper)
      : axis(normal), low(step(normal, upper ? 0 : -1)), high(step(normal, upper ? 1 : 0)) {}

  static MILLRACE_FN Cell step(int along, int cells) {
    return {along == 0 ? cells : 0, along == 1 ? cells : 0, along == 2 ? cells : 0};
  }

  int axis;
  Cell low;
  Cell high;
};

/// Returns `amount` if the given side of the cell at `offset` is open, and otherwise 0.
template <class Stencil, class Real>
MILLRACE_FN Real if_open(const Stencil& closed, const Cell& offset, int axis, bool upper,
                         Real amount) {
  return (static_cast<int>(closed(offset)) & 1 << face_of(axis, upper)) == 0 ? amount : 0;
}

/// A side is open only if both of its cells say so. They then agree on its flux, even where
/// round-off made only one of them see a thin wall.
template <class Stencil, class Real>
MILLRACE_FN Real if_open(const Stencil& closed, const CellSide& side, Real amount) {
  return if_open(closed, side.low, side.axis, true,
                 if_open(closed, side.high, side.axis, false, amount));
}

/// The properties that the sweep engine reads from both scalar kernels.
template <class Real, int D>
struct ScalarKernel {
  static constexpr int dimensions = D;
  static constexpr bool millrace_handles_faces = true;
  // A GPU thread takes a single cell. With several, each load of `remainder` would wait for the
  // store of the cell before.
  static constexpr auto millrace_weight = millrace::detail::KernelWeight::long_body;
  // Three resident blocks leave 80 registers per thread. Only advection in 3-D and double precision
  // needs more.
  static constexpr int resident_blocks = sizeof(Real) == 8 && D == 3 ? 2 : 3;
};

/// The diffusion kernel, for a scalar that the flow does not carry.
template <class Real, int D>
struct Diffuse : ScalarKernel<Real, D> {
  static constexpr int radius = 1;
  Real diffusivity;  ///< in cells squared per substep

  MILLRACE_FN void operator()(auto value, auto closed, auto new_value, auto remainder) const {
    Real gain = 0;
    MILLRACE_UNROLL
    for (int axis = 0; axis < D; ++axis)
      gain += flux(value, closed, {axis, false}) - flux(value, closed, {axis, true});
    Real error = remainder();
    new_value = compensated_add(value(), gain, error);
    remainder = error;
  }

 private:
  MILLRACE_FN Real flux(const auto& value, const auto& closed, const CellSide& side) const {
    return if_open(closed, side, -diffusivity * (value(side.high) - value(side.low)));
  }
};

/// What passes through a side in a substep, counted positive along the side's axis.
template <class Real>
struct SideFluxes {
  Real fluid;
  // The scalar, measured from the value of the cell on either side.
  Real from_low;
  Real from_high;
};

template <class Real, int D>
struct AdvectAndDiffuse : ScalarKernel<Real, D> {
  static constexpr int radius = 2;  ///< for `value`; the other inputs are read one cell away
  Real diffusivity;                 ///< in cells squared per substep
  Real substep;                     ///< as a fraction of the step

  MILLRACE_FN void operator()(auto value, auto closed, auto surplus, auto velocity, auto new_value,
                              auto new_surplus, auto remainder) const {
    Real gain = 0;
    Real inflow = 0;
    MILLRACE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const auto below = fluxes(value, closed, surplus, velocity, {axis, false});
      const auto above = fluxes(value, closed, surplus, velocity, {axis, true});
      gain += below.from_high - above.from_low;
      inflow += below.fluid - above.fluid;
    }
    Real error = remainder();
    new_surplus = surplus() + inflow;
    new_value = mixed(value(), surplus(), gain, inflow, error);
    remainder = error;
  }

  /// A cell's new value, after it has gained this much of the scalar and of the fluid.
  static MILLRACE_FN Real mixed(Real value, Real surplus, Real gain, Real inflow, Real& remainder) {
    return compensated_add(value, gain / (1 + surplus + inflow), remainder);
  }

  MILLRACE_FN SideFluxes<Real> fluxes(const auto& value, const auto& closed, const auto& surplus,
                                      const auto& velocity, const CellSide& side) const {
    constexpr auto fill_diffusivity = Real(0.1);
    const int axis = side.axis;
    const Real low = value(side.low);
    const Real high = value(side.high);
    const Real jump = high - low;
    const Real courant = courant_number(velocity, side, axis);
    const Real fluid = courant * (1 + (surplus(side.low) + surplus(side.high)) / 2) -
                       fill_diffusivity * substep * (surplus(side.high) - surplus(side.low));

    // Velocity . gradient on the side: advection lowers its value by this much in a substep.
    Real advection = courant * jump;
    MILLRACE_UNROLL
    for (int other = 0; other < D; ++other) {
      if (other == axis) continue;
      advection += courant_number(velocity, side, other) / 4 *
                   (central_difference(value, closed, side.low, other) +
                    central_difference(value, closed, side.high, other));
    }

    // The differences into and out of the upwind cell, in the direction of the flow.
    const Cell step = CellSide::step(axis, 1);
    const Real from_below = if_open(closed, side.low, axis, false, low - value(side.low - step));
    const Real from_above = if_open(closed, side.high, axis, true, high - value(side.high + step));
    const bool goes_up = fluid > 0;
    const Real behind = goes_up ? from_below : from_above;
    const Real ahead = goes_up ? jump : -jump;

    const Real correction = Real(1.0 / 6) * (behind + 2 * ahead) - advection / 2;
    const Real most = larger<Real>(smaller(behind, ahead), 0);
    const Real least = smaller<Real>(larger(behind, ahead), 0);
    const Real limited = larger(smaller(correction, most), least);
    const auto scalar_from = [&](Real own) {
      const Real on_side = ((goes_up ? low : high) - own) + limited;
      return if_open(closed, side, -diffusivity * jump + fluid * on_side);
    };
    return {if_open(closed, side, fluid), scalar_from(low), scalar_from(high)};
  }

 private:
  /// How many cells the fluid on a side moves along `axis` in a substep.
  MILLRACE_FN Real courant_number(const auto& velocity, const CellSide& side, int axis) const {
    return substep / 2 * (velocity[axis](side.low) + velocity[axis](side.high));
  }

  /// The central difference along `axis` at the cell at `offset`, over two cells. Beside a wall it
  /// covers only one cell, so the slope is halved, as a limiter might also have done.
  static MILLRACE_FN Real central_difference(const auto& value, const auto& closed,
                                             const Cell& offset, int axis) {
    const Cell step = CellSide::step(axis, 1);
    return if_open(closed, offset, axis, true, value(offset + step) - value(offset)) +
           if_open(closed, offset, axis, false, value(offset) - value(offset - step));
  }
};

}  // namespace millrace::transport::detail
