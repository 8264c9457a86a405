// Drag, lift and moment coefficients, their statistics over time, and permeability.
#pragma once

#include <millrace/lbm/measure/results.hpp>
#include <optional>
#include <vector>

namespace millrace::lbm {

/// The reference values that make forces and torques dimensionless.
struct Reference {
  double density = 1;
  double velocity = 1;
  double length = 1;
  double area = 1;               ///< a length in 2-D, where forces are per unit depth
  Vec3 drag_direction{1, 0, 0};  ///< both directions must be unit vectors
  Vec3 lift_direction{0, 1, 0};

  /// The dynamic pressure times the reference area.
  double force() const { return density * velocity * velocity * area / 2; }
  double drag_coefficient(const Vec3& load) const { return dot(load, drag_direction) / force(); }
  double lift_coefficient(const Vec3& load) const { return dot(load, lift_direction) / force(); }
  /// The moment's axis is drag_direction x lift_direction, so anticlockwise is positive in 2-D.
  double moment_coefficient(const Vec3& torque) const {
    return dot(torque, cross(drag_direction, lift_direction)) / (force() * length);
  }
};

/// The permeability by Darcy's law, for a flow that a constant acceleration drives. `mean_velocity`
/// is the superficial velocity: the mean over the whole domain, with zero in solids.
inline double permeability(double viscosity, const Vec3& mean_velocity, const Vec3& acceleration) {
  return viscosity * dot(mean_velocity, acceleration) / dot(acceleration, acceleration);
}

struct CoefficientStatistics {
  double cd_mean = 0;
  double cd_max = 0;
  double cl_mean = 0;
  double cl_max = 0;
  std::optional<double> strouhal;  ///< from the peak of the lift's spectrum, if it has a clear one
  double cl_rms = 0;               ///< about the mean
  double cd_mean_error = 0;        ///< the standard error of cd_mean
};

/// `forces` has one force for each time step. Throws InputError if it is empty.
Vec3 mean_force(const std::vector<Vec3>& forces);
/// `forces` has one force for each time step. With `has_rounding_noise`, as in FP16, the peaks are
/// those of a short running mean.
CoefficientStatistics coefficient_statistics(const std::vector<Vec3>& forces, double time_step,
                                             const Reference& reference,
                                             bool has_rounding_noise = false);

}  // namespace millrace::lbm
