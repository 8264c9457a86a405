// The parts of the flow's reader. Each `root` is the top level of the document.
#pragma once

#include <millrace/case/readers.hpp>
#include <millrace/physics/flow/flow_stage.hpp>

namespace millrace::app {

/// reference.velocity, for the keys that are read before the rest of [reference].
std::optional<double> reference_velocity(const Section& root);
/// The table of a bounded face, once read_boundaries has run.
Section face_section(const Section& root, const Grid& grid, int face);
void read_boundaries(const Section& root, DomainSetup& setup);
std::vector<Opening> read_openings(const Section& root, const Grid& grid, Names& taken);
std::vector<lbm::Zone> read_zones(const Section& root, const Grid& grid, Names& taken);
/// Sets the flow's viscosity, and returns its formula if that uses fields. `flow` must have the
/// rest of its fluid and its boundaries, and `spec` its scales.
std::optional<transport::ViscosityLaw> read_viscosity(const Section& root, const Section& fluid,
                                                      const Case& spec, lbm::FlowSetup& flow);

/// How long the run lasts, as far as that is known before the time step is.
double expected_duration(const Section& root, const lbm::FlowSetup& flow, const Scales& scales);
/// The speed that forces such as buoyancy will drive, if the case has no [reference].
double speed_from_other_physics(const Section& root, const Case& spec);

/// `flow` must have its fluid and its boundaries, and `spec` its scales.
OpenChoices read_solver(const Section& root, Case& spec, lbm::FlowSetup& flow);

/// Reads output.surfaces. `walls` are the names that may be chosen.
Names read_surfaces(const Section& root, const Names& walls);

}  // namespace millrace::app
