// The kernels of the acoustic and the elastic benchmark, in 3-D.
#pragma once

#include <millrace/fd/derivatives.hpp>
#include <millrace/fd/staggered.hpp>

namespace millrace::app {

/// A leapfrog step with eighth-order differences.
struct AcousticStep {
  static constexpr int radius = 4;
  static constexpr int dimensions = 3;
  float step_squared = 0.05F;

  MILLRACE_FN void operator()(auto pressure, auto speed_squared, auto oldest) const {
    oldest =
        2 * pressure() - oldest() + step_squared * speed_squared() * fd::laplacian<8>(pressure);
  }
};

// Virieux's staggered grid (Geophysics 51, 1986), with fourth-order differences. The velocity along
// an axis lies half a cell ahead along it, and a shear stress half a cell ahead along both its
// axes.

/// The stress has the components xx, yy, zz, yz, xz and xy.
MILLRACE_FN constexpr int shear_component(int first, int second) { return 6 - first - second; }

struct ElasticVelocity {
  static constexpr int radius = 2;
  static constexpr int dimensions = 3;
  float step = 0.1F;

  MILLRACE_FN void operator()(auto stress, auto buoyancy, auto velocity) const {
    Vec<float, 3> change;
    MILLRACE_UNROLL
    for (int a = 0; a < 3; ++a) {
      const int b = (a + 1) % 3;
      const int c = (a + 2) % 3;
      const float force = fd::derivative_ahead<4>(stress[a], a) +
                          fd::derivative_behind<4>(stress[shear_component(a, b)], b) +
                          fd::derivative_behind<4>(stress[shear_component(a, c)], c);
      change[a] = step * fd::average_ahead(buoyancy, a) * force;
    }
    velocity += change;
  }
};

struct ElasticStress {
  static constexpr int radius = 2;
  static constexpr int dimensions = 3;
  float step = 0.1F;

  /// `moduli` are Lame's lambda and mu.
  MILLRACE_FN void operator()(auto velocity, auto moduli, auto stress) const {
    Vec<float, 3> stretch;
    MILLRACE_UNROLL
    for (int a = 0; a < 3; ++a) stretch[a] = fd::derivative_behind<4>(velocity[a], a);
    const float isotropic = moduli[0]() * (stretch[0] + stretch[1] + stretch[2]);
    Vec<float, 6> rate;
    MILLRACE_UNROLL
    for (int a = 0; a < 3; ++a) {
      const int b = (a + 1) % 3;
      const int c = (a + 2) % 3;
      const float mu =
          (fd::average_ahead(moduli[1], b) + fd::average_ahead(moduli[1].shifted(c, 1), b)) / 2;
      rate[a] = isotropic + 2 * moduli[1]() * stretch[a];
      rate[shear_component(b, c)] =
          mu * (fd::derivative_ahead<4>(velocity[b], c) + fd::derivative_ahead<4>(velocity[c], b));
    }
    stress += step * rate;
  }
};

}  // namespace millrace::app
