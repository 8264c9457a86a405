// Rough scales of a flow, from samples of its setup. They take no plan, and all ranks get the same.
#pragma once

#include <millrace/lbm/setup/setup.hpp>

namespace millrace::lbm {

/// The porous zones that all the flow must pass. The pressure drop over them is density x speed x
/// at(speed).
struct PlugResistance {
  double viscous = 0;
  double inertial = 0;

  double at(double speed) const { return viscous + inertial * speed; }
};

/// A scale that does not apply is 0.
struct FlowEstimate {
  /// The highest speed of the initial state, the inlets, the sliding walls and the moving bodies.
  double given_speed = 0;
  bool has_sudden_inflow = false;  ///< an inlet is already running at t = 0
  double pressure_range = 0;       ///< of the boundaries, the initial state and hydrostatics
  /// The typical width of the passages, and the speed in them, if a pressure difference or an
  /// acceleration drives the flow.
  double passage_width = 0;
  double driven_speed = 0;
  /// The angular frequency at which inlets or pressures pulsate, or bodies swing. A small ripple on
  /// a large mean counts for less, and so does a small body.
  double pulsation = 0;
  /// The longest time in which a pulsating inflow keeps close to a straight line. It is shorter
  /// than the pulsation says if the inflow has corners, as a table does.
  double straight_time = 0;
  double pressure_rate = 0;  ///< how fast a pulsating pressure changes
  /// The rate at which the walls' friction slows a flow, if inlets or changing pressures drive it.
  double friction_rate = 0;
  PlugResistance plug_resistance;
};

/// The boundaries are sampled up to the time `duration`. The pulsation does not depend on it, so
/// that a longer run of a case takes the same time step. setup.time_step is not used.
FlowEstimate estimate_flow(const FlowSetup& setup, double duration);

/// The median, over the fluid, of the distance between opposite walls. It is infinite if most of
/// the fluid does not lie between two walls.
double confined_width(const FlowSetup& setup);

}  // namespace millrace::lbm
