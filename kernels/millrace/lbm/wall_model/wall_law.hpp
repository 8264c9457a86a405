// The laws of the wall for the velocity and for a scalar, in any consistent units.
#pragma once

#include <millrace/math/functions.hpp>

namespace millrace::lbm {

/// The state of a boundary layer at some height above its wall.
template <class Real>
struct WallLayer {
  Real friction_velocity;
  /// With this added to the fluid's viscosity, the law's slope carries the wall's shear stress.
  Real eddy_viscosity;
};

/// The layer that has `speed` at `height`, by the law of Reichardt (Z. Angew. Math. Mech. 31,
/// 1951). One smooth formula covers the viscous sublayer, the buffer layer and the logarithmic
/// layer. Below y+ = 2.5 the layer is laminar, with no eddy viscosity.
template <class Real>
MILLRACE_FN WallLayer<Real> wall_layer(Real speed, Real height, Real viscosity) {
  using Math = FastMath;
  constexpr auto karman = Real(0.41);
  const Real reynolds = speed * height / viscosity;  // which is u+ times y+
  const Real laminar_y_plus = Math::sqrt(reynolds);
  if (!(reynolds > 4)) return {laminar_y_plus * viscosity / height, 0};

  // The first guess is within 11%, and Newton's method squares that error in each round.
  Real y_plus =
      larger(laminar_y_plus, Math::divide(reynolds, Real(2.24) * Math::log(reynolds) - Real(0.1)));
  Real slope = 1;
  for (int round = 0; round < 2; ++round) {
    Real u_plus = Math::log(1 + karman * y_plus) * (1 / karman) + Real(7.8);
    slope = Math::divide(Real(1), 1 + karman * y_plus);
    if (y_plus < 300) {
      const Real slow = Math::exp(y_plus * Real(-1.0 / 11));
      const Real fast = Math::exp(y_plus * Real(-1.0 / 3));
      u_plus -= Real(7.8) * (slow + y_plus * Real(1.0 / 11) * fast);
      slope += Real(7.8 / 11) * (slow - (1 - y_plus * Real(1.0 / 3)) * fast);
    }
    y_plus -= Math::divide(u_plus * y_plus - reynolds, u_plus + y_plus * slope);
  }
  // The formula overshoots the viscous sublayer by 1%.
  return {larger(y_plus, laminar_y_plus) * viscosity / height,
          viscosity * larger(Math::divide(Real(1), slope) - 1, Real(0))};
}

/// How much the speed relative to a curved wall falls from the sample to the wall's slip, if it
/// falls by `shear_fall` on a flat wall. `radius_ratio` is the wall's radius of curvature over that
/// at the sample. `spin` is how much faster the wall would move at the sample than it does itself.
///
/// The turning of the flow along a concave wall is no shear, so the slip makes up for it. It stays
/// below the sampled speed, or it could drive itself. On a convex wall the layer is thin, and a
/// lower slip would thicken it. So there, only the turning that the wall's own spin explains
/// counts.
template <class Real>
MILLRACE_FN Real fall_on_curved_wall(Real shear_fall, Real speed, Real radius_ratio, Real spin) {
  const Real turning = (radius_ratio - 1) * speed;
  return larger(shear_fall - larger(turning, -spin), shear_fall / 4);
}

/// The difference of a scalar between a wall and the height y+, over the wall's flux and times the
/// friction velocity (Kader, Int. J. Heat Mass Transfer 24, 1981).
template <class Real>
MILLRACE_FN Real scalar_plus(Real y_plus, Real prandtl) {
  using Math = FastMath;
  const Real conductive = prandtl * y_plus;
  if (!(conductive > Real(0.1))) return conductive;
  const Real root = Real(3.85) * Math::exp(Math::log(prandtl) / 3) - Real(1.3);
  const Real logarithmic = Real(2.12) * Math::log((1 + y_plus) * prandtl) + root * root;
  // This is 0.01 (Pr y+)^4 / (1 + 5 Pr^3 y+), in a form that does not overflow.
  const Real blend = Real(0.01) * conductive /
                     (1 / (conductive * conductive * conductive) + 5 / (y_plus * y_plus));
  return conductive * Math::exp(-blend) + logarithmic * Math::exp(-1 / blend);
}

}  // namespace millrace::lbm
