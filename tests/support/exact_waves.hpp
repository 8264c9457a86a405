// Exact solutions that the wave examples and cases are held to.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

namespace millrace::test {

/// txx + tyy at a distance from an explosion in a uniform plane solid, whose normal stresses gain
/// 1e9 times a Ricker wavelet of 12 Hz. It is the wavelet's derivative, convolved with the Green's
/// function of the 2-D wave equation.
inline double stress_of_explosion(double distance, double time, double p_speed, double s_speed) {
  constexpr double pi = std::numbers::pi;
  constexpr double step = 1e-3;
  double integral = 0;
  for (int i = 0; i < 4000; ++i) {
    const double phase =
        pi * (12 * (time - distance / p_speed * std::cosh((i + 0.5) * step)) - 1.2);
    integral += step * 1e9 * 12 * pi * phase * (4 * phase * phase - 6) * std::exp(-phase * phase);
  }
  return integral * (p_speed * p_speed - s_speed * s_speed) / (pi * std::pow(p_speed, 4));
}

/// The relative L2 error of a recorded txx + tyy.
inline double error_of_explosion(const std::vector<double>& times, const std::vector<double>& txx,
                                 const std::vector<double>& tyy, double distance) {
  double errors = 0;
  double squares = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double exact = stress_of_explosion(distance, times[i], 3000, 3000 / std::numbers::sqrt3);
    errors += std::pow(txx[i] + tyy[i] - exact, 2);
    squares += exact * exact;
  }
  return std::sqrt(errors / squares);
}

/// The density in Sod's shock tube at the speed x / t. The states are those of Toro, Riemann
/// Solvers and Numerical Methods for Fluid Dynamics, test 1.
inline double density_in_shock_tube(double speed) {
  const double sound = std::sqrt(1.4);
  const double fan = std::pow(5.0 / 6 - speed / (6 * sound), 5);
  if (speed < 0.92745) return speed < -sound ? 1 : std::fmax(fan, 0.42632);
  return speed < 1.75216 ? 0.26557 : 0.125;
}

/// Stoker's depth at the speed x / t, after a dam between depths of 1 and 0.1 has broken.
inline double depth_after_dam_break(double speed) {
  constexpr double g = 9.81;
  constexpr double bed = 0.1;
  // Behind the bore, the velocity from the rarefaction equals that from the jump conditions.
  const auto from_fan = [](double h) { return 2 * (std::sqrt(g) - std::sqrt(g * h)); };
  double low = bed;
  double high = 1;
  for (int i = 0; i < 50; ++i) {
    const double h = (low + high) / 2;
    (from_fan(h) > (h - bed) * std::sqrt(g * (h + bed) / (2 * h * bed)) ? low : high) = h;
  }
  if (speed > low * from_fan(low) / (low - bed)) return bed;
  const double in_fan = std::pow(2 * std::sqrt(g) - speed, 2) / (9 * g);
  return std::fmin(1, std::fmax(low, in_fan));
}

}  // namespace millrace::test
