// What a run reports of a moving body.
#pragma once

#include <millrace/geometry/pose.hpp>

namespace millrace {

/// Where a moving body is, in the user's units. The velocities are those of the last step.
struct BodyMotion {
  int body;       ///< the index in the domain's setup
  Vec3 position;  ///< of its centre, which does not wrap at periodic faces
  Vec3 velocity;
  Vec3 angle;             ///< the integral of the angular velocity, in degrees
  Vec3 angular_velocity;  ///< in radians
  Vec3 torque_center;
  Pose pose;    ///< takes the shape, as the setup places it, to where it is now
  double work;  ///< that it has done on the fluid so far

  Vec3 velocity_at(const Vec3& point) const {
    return velocity + cross(angular_velocity, point - position);
  }
};

/// Why a body has had to stop.
enum class MotionProblem : int { none, too_fast, squeezed, left_box, left_domain, not_finite };

}  // namespace millrace
