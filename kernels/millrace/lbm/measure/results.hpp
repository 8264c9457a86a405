// The results of measuring a flow. All are in the user's units.
#pragma once

#include <millrace/field/box.hpp>

namespace millrace::lbm {

/// The flow at one point. In a solid the velocity is zero, and the pressure is
/// Units::pressure_level.
struct FlowSample {
  Vec3 velocity{};
  double pressure = 0;
  bool solid = false;
  bool covered = false;  ///< it is inside a moving body, and has that body's velocity
};

/// The force and torque of the fluid on a body, per unit depth in 2-D. The pressure is taken
/// relative to Units::pressure_level, which matters only for a body that the fluid does not
/// surround.
struct Load {
  Vec3 force{};
  Vec3 torque{};

  friend MILLRACE_FN Load operator+(const Load& a, const Load& b) {
    return {a.force + b.force, a.torque + b.torque};
  }
};

/// The flow through a face of the domain or through an opening.
struct FaceFlow {
  double flow_rate = 0;  ///< the volume flow rate into the domain during the last step
  double pressure = 0;   ///< the mean pressure over the wetted area
};

struct FlowStatistics {
  // The kinetic energy and the velocity are means over the whole domain, with zero in solids.
  double kinetic_energy = 0;  ///< the mean of |u|^2 / 2
  Vec3 mean_velocity{};
  /// The relative change of the total mass since the start: mass / initial mass - 1.
  double mass_drift = 0;
  double max_velocity = 0;
  Vec3 fastest_point{};
  /// The part of the kinetic energy that alternates from cell to cell. No real flow has it.
  double odd_even_energy = 0;
  /// The number of cells whose state is not finite or whose speed exceeds the lattice speed of
  /// sound. The statistics above leave these cells out.
  Index diverged_cells = 0;
  Vec3 diverged_center{};  ///< the centroid of the diverged cells
};

}  // namespace millrace::lbm
