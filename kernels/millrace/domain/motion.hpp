// How a body moves through the grid: along a given path, or freely under the fluid's force.
#pragma once

#include <array>
#include <millrace/formula/formula.hpp>
#include <millrace/geometry/shape.hpp>
#include <optional>

namespace millrace {

/// The body turns about `center`, and then shifts. Both formulas depend on the time only.
struct PrescribedMotion {
  VectorFormula translation;
  Formula angle;  ///< in degrees, right-handed about the axis
  Vec3 axis{0, 0, 1};
  std::optional<Vec3> center;  ///< by default the default_turning_center

  /// Central differences, which do not reach before t = 0. The second is in radians.
  Vec3 velocity_at(double time, double step) const;
  double turning_rate_at(double time, double step) const;
};

/// The centroid. Unlike the middle of the bounds, it lies on the axis of a rotor with three blades.
Vec3 default_turning_center(const Shape& shape, int dimensions);

/// A rigid body of uniform density. In 2-D, masses and forces are per unit depth.
struct FreeMotion {
  double density = 0;
  std::optional<double> mass;  ///< replaces the density
  Vec3 gravity{};              ///< the true one; the buoyancy is subtracted
  std::array<bool, 3> moves{true, true, true};
  std::array<bool, 3> turns{true, true, true};
  // A spring is slack where the body starts. Those that twist are per radian.
  Vec3 spring{};
  Vec3 damping{};
  Vec3 torsion_spring{};
  Vec3 torsion_damping{};
  // The state at the start. The second is in radians.
  Vec3 velocity{};
  Vec3 angular_velocity{};
};

}  // namespace millrace
