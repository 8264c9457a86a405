// A velocity field without divergence, for tracers among bodies.
//
// Any interpolation of the cells' velocities has a little divergence beside a wall. In a pore,
// tracers pass such places again and again, gather there, and fall behind the fluid. So tracers
// follow the flow rates through the cells' sides instead. A potential, which relaxes a little in
// each step, removes the divergence of those flow rates.
#pragma once

#include <cmath>
#include <millrace/field/field_ref.hpp>
#include <millrace/field/grid.hpp>
#include <millrace/field/mask_ref.hpp>

namespace millrace::particles::detail {

/// The flow rate through the lower side of each cell along each axis; NaN where a body closes it.
template <class Real, int D>
struct SideFluxesRef {
  FieldRef<const Real> fluxes;

  /// The reconstruction of Balsara (J. Comput. Phys. 174, 2001). The velocity across each side
  /// varies linearly over it, and a quadratic term cancels the divergence of that variation.
  MILLRACE_FN Vec3 operator()(const Cell& cell, const Vec3& offset) const {
    const Vec<Real, D> place = convert<Real, D>(offset);
    Vec<Real, D> velocity{};
    MILLRACE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      MILLRACE_UNROLL
      for (int upper = 0; upper < 2; ++upper) {
        const Cell side = cell + step_of(axis, upper);
        const Real flux = fluxes(side, axis);
        if (flux != flux) continue;
        const auto sign = static_cast<Real>(2 * upper - 1);
        const Real weight = Real(0.5) + sign * place[axis];
        velocity[axis] += weight * flux;
        MILLRACE_UNROLL
        for (int across = 0; across < D; ++across) {
          if (across == axis) continue;
          const Real slope = slope_of(flux, fluxes(side + step_of(across, -1), axis),
                                      fluxes(side + step_of(across, 1), axis));
          velocity[axis] += weight * slope * place[across];
          velocity[across] -= sign * slope * (place[across] * place[across] - Real(0.25)) / 2;
        }
      }
    }
    return convert<double, 3>(velocity);
  }

  static MILLRACE_FN Cell step_of(int axis, int cells) {
    return {axis == 0 ? cells : 0, axis == 1 ? cells : 0, axis == 2 ? cells : 0};
  }

 private:
  /// Beside a wall the difference is one-sided, and is limited so that the flow does not reverse.
  static MILLRACE_FN Real slope_of(Real own, Real below, Real above) {
    if (below == below && above == above) return (above - below) / 2;
    const Real slope = above == above ? above - own : (below == below ? own - below : 0);
    const Real most = 2 * larger(own, -own);
    return smaller(larger(slope, -most), most);
  }
};

/// `carrier` has the velocity's D components, then the potential, and then the bits of the sides
/// that bodies close.
template <class Real, int D>
struct FindSideFluxes {
  FieldRef<Real> carrier;
  FieldRef<Real> fluxes;
  Grid grid;

  MILLRACE_FN void operator()(const Cell& cell) const {
    MILLRACE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const Cell below = cell + step_of(axis, -1);
      if (is_closed(cell, axis)) {
        fluxes(cell, axis) = static_cast<Real>(NAN);
        continue;
      }
      Real flux =
          (carrier(cell, axis) + carrier(below, axis)) / 2 - (carrier(cell, D) - carrier(below, D));
      for (int across = 0; across < D; ++across) {
        for (int heading = -1; heading <= 1 && across != axis; heading += 2) {
          const Cell back = step_of(across, -heading);
          if (!is_closed(cell + back, axis)) continue;
          flux += detour(below + back, axis, across, heading) +
                  detour(cell + back, axis, across, -heading);
        }
      }
      fluxes(cell, axis) = flux;
    }
  }

 private:
  static MILLRACE_FN Cell step_of(int axis, int cells) {
    return SideFluxesRef<Real, D>::step_of(axis, cells);
  }

  /// The lattice carries fluid past a closed side along its diagonals. This is the part of a cell's
  /// flow along `axis` that goes round such a side, on a slope of the sign of `heading`.
  MILLRACE_FN Real detour(const Cell& cell, int axis, int across, int heading) const {
    const Real along = carrier(cell, axis);
    const Real aside = carrier(cell, across);
    if (!(static_cast<Real>(heading) * along * aside > 0)) return 0;
    Real all_aside = 0;
    for (int other = 0; other < D; ++other)
      all_aside += other == axis ? 0 : std::abs(carrier(cell, other));
    return along / 2 * (std::abs(aside) / all_aside);
  }

  /// Whether a body closes the lower side of a cell.
  MILLRACE_FN bool is_closed(const Cell& cell, int axis) const {
    // A ghost cell beyond a face is a mirror image, so its bits for this axis are swapped.
    const bool is_bounded = !grid.is_periodic(axis);
    return (closes(cell, face_of(axis, false)) &&
            !(is_bounded && cell[axis] == grid.cells()[axis])) ||
           (closes(cell + step_of(axis, -1), face_of(axis, true)) &&
            !(is_bounded && cell[axis] == 0));
  }

  MILLRACE_FN bool closes(const Cell& cell, int side) const {
    return (static_cast<unsigned>(carrier(cell, D + 1)) & face_bit(side)) != 0;
  }
};

/// One Jacobi sweep for the potential. It stays zero in the cells that other boxes of a refined
/// domain own, so an interface acts as an open face.
template <class Real, int D>
struct RelaxPotential {
  FieldRef<Real> fluxes;
  FieldRef<Real> potential;
  MaskRef foreign;

  MILLRACE_FN void operator()(const Cell& cell) const {
    if (foreign(cell)) return;
    constexpr auto rate = Real(0.15);  // it is stable up to 1/6
    const auto open = [](Real flux) { return flux == flux ? flux : 0; };
    Real outflow = 0;
    MILLRACE_UNROLL
    for (int axis = 0; axis < D; ++axis)
      outflow += open(fluxes(cell + SideFluxesRef<Real, D>::step_of(axis, 1), axis)) -
                 open(fluxes(cell, axis));
    potential(cell) -= rate * outflow;
  }
};

}  // namespace millrace::particles::detail
