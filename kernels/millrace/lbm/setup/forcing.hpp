// What drives a flow, as far as its setup tells.
#pragma once

#include <millrace/lbm/setup/setup.hpp>
#include <optional>

namespace millrace::lbm {

/// Two pressure boundaries on opposite faces, such as the ends of a pipe or a porous sample.
struct PressureDrop {
  int axis;
  double at_lower_face;
  double at_upper_face;
  bool is_constant;
};
/// The drop at t = 0. Empty unless those two are the only open boundaries.
std::optional<PressureDrop> pressure_drop(const DomainSetup& setup);

/// The force per unit mass that drives the flow through the box: the acceleration along its open
/// axes, less the mean pressure gradient over the density. Empty if it is zero or varies in time.
std::optional<Vec3> steady_driving_force(const FlowSetup& setup);

/// Whether the pressure faces with a sponge absorb sound cell by cell. That adds to the fluid's
/// inertia, so they leave it to PressurePorts unless steady inlets alone drive the flow.
bool has_non_reflecting_faces(const FlowSetup& setup);

/// The text of a pressure field that starts no sound: a linear fall between two pressure
/// boundaries, or the hydrostatic pressure if there are none. Empty if a uniform one will do.
std::optional<std::string> quiet_initial_pressure(const FlowSetup& setup);

/// Gives each outflow boundary a level of pressure, plus the hydrostatic pressure along it. The
/// level is the lowest of the pressure boundaries, or else the initial pressure in the middle of
/// the first outflow's face.
void set_outflow_pressures(FlowSetup& setup);

}  // namespace millrace::lbm
