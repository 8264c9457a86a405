#pragma once

#include <cmath>
#include <millrace/core/portable.hpp>

namespace millrace {

/// A sphere's drag relative to Stokes drag, by Schiller & Naumann (Z. Ver. Dtsch. Ing. 77, 1933).
/// Above their range of Reynolds numbers, the drag coefficient is 0.44.
MILLRACE_FN double sphere_drag_factor(double reynolds) {
  return larger(1 + 0.15 * std::pow(reynolds, 0.687), 0.44 / 24 * reynolds);
}

}  // namespace millrace
