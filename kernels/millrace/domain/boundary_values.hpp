// What kernels need in order to apply the conditions on a domain's boundaries. Freestanding.
#pragma once

#include <millrace/field/box.hpp>

namespace millrace {

/// Domain::boundary_formulas has three components of velocity and a pressure for each boundary.
inline constexpr int formulas_per_boundary = 4;

/// The part of `step` that runs along `faces`, a set of face bits, and not through them.
MILLRACE_FN Cell step_along(Cell step, unsigned faces) {
  MILLRACE_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if ((faces & axis_faces(axis)) != 0) step[axis] = 0;
  }
  return step;
}

/// The ramp of a soft start. It rises from 0 at x = 0 to 1 at x = 1, and its first two derivatives
/// are continuous.
template <class Real>
MILLRACE_FN Real smooth_rise(Real x) {
  return x >= 1 ? 1 : x * x * x * (10 + x * (6 * x - 15));
}
/// How far a soft start has come at a time. A `ramp_time` of 0 means that there is none.
MILLRACE_FN double ramp_at(double time, double ramp_time) {
  return ramp_time > 0 ? smooth_rise(time / ramp_time) : 1;
}

}  // namespace millrace
