// What a case's flow adds to the history, the probes and the summary.
#include <fmt/format.h>

#include <millrace/core/ranks.hpp>
#include <millrace/lbm/drag_accuracy.hpp>
#include <millrace/lbm/footprint.hpp>
#include <millrace/lbm/probe.hpp>
#include <millrace/lbm/setup/forcing.hpp>
#include <millrace/lbm/wall_loads.hpp>
#include <millrace/physics/flow/flow_stage.hpp>
#include <millrace/simulation/simulation.hpp>

namespace millrace::app {

std::vector<Vec3> FlowStage::window_forces(int body) const {
  return load_history_ ? load_history_->forces(body) : std::vector<Vec3>{};
}

std::vector<std::pair<std::string, lbm::FaceFlow>> FlowStage::open_flows() const {
  const DomainSetup& domain = spec_.domain;
  std::vector<std::pair<std::string, lbm::FaceFlow>> flows;
  for (const int face : bounded_faces(domain.grid)) {
    if (domain.boundaries[face].is_open())
      flows.emplace_back(face_name(face), flow_.face_flow(face));
  }
  for (int opening = 0; opening < std::ssize(domain.openings); ++opening)
    flows.emplace_back(domain.openings[opening].name, flow_.opening_flow(opening));
  return flows;
}

std::string FlowStage::describe_solver() const {
  const lbm::FlowSetup& setup = flow_.plan().setup();
  return fmt::format("{} {} {} {}, tau {:.4f}{}", name_of(setup.lattice), name_of(setup.collision),
                     name_of(setup.precision), name_of(setup.storage), flow_.plan().tau(),
                     expected_.mach > 0 ? fmt::format(", Mach {:.2g}", expected_.mach) : "");
}

void FlowStage::add_history(HistoryRow& row) const {
  Row& first = row.before_probes;
  first.add("kinetic_energy", flow_.statistics().kinetic_energy);
  const std::vector<lbm::Load> loads = flow_.loads();
  for (std::size_t body = 0; body < loads.size(); ++body) {
    const std::string prefix = spec_.domain.bodies[body].name + ".";
    first.add(prefix + "force_", loads[body].force);
    first.add_about_axes(prefix + "torque_", loads[body].torque);
    if (const std::optional<lbm::Reference>& reference = spec_.scales.reference) {
      first.add(prefix + "cd", reference->drag_coefficient(loads[body].force));
      first.add(prefix + "cl", reference->lift_coefficient(loads[body].force));
      first.add(prefix + "cm", reference->moment_coefficient(loads[body].torque));
    }
  }
  add_motion_history(first, loads);
  for (const auto& [name, through] : open_flows()) {
    row.after_probes.add(name + ".flow_rate", through.flow_rate);
    row.after_probes.add(name + ".pressure", through.pressure);
  }
}

std::vector<ProbeReading> FlowStage::read_probe(const lbm::Probe& probe) const {
  ProbeReading velocity{.name = "velocity", .is_vector = true};
  ProbeReading pressure{.name = "pressure"};
  for (const lbm::FlowSample& sample : probe.read(flow_, simulation_->schedule().time())) {
    velocity.values.push_back(sample.velocity);
    pressure.values.push_back({sample.pressure});
  }
  return {velocity, pressure};
}

void FlowStage::add_method_figures(Figures& summary) const {
  const lbm::FlowSetup& setup = flow_.plan().setup();
  summary.set("halo_bytes", Ranks::in_use().combine(lbm::halo_bytes(setup), larger<Index>));
  summary.set("storage", name_of(setup.storage));
  summary.set("fused_steps", Index{flow_.fuses_steps() ? 2 : 1});
}

void FlowStage::add_body_figures(int body, const lbm::Load& load, Figures& figures) const {
  const int dimensions = flow_.grid().dimensions();
  figures.set("force", load.force, dimensions);
  figures.set_about_axes("torque", load.torque, dimensions);
  const std::optional<lbm::Reference>& reference = spec_.scales.reference;
  if (reference) {
    figures.set("cd", reference->drag_coefficient(load.force));
    figures.set("cl", reference->lift_coefficient(load.force));
    figures.set("cm", reference->moment_coefficient(load.torque));
  }
  const std::vector<Vec3> forces = window_forces(body);
  if (forces.empty()) return;
  figures.set("force_mean", lbm::mean_force(forces), dimensions);
  if (const auto torque = load_history_ ? load_history_->mean_torque(body) : std::nullopt)
    figures.set_about_axes("torque_mean", *torque, dimensions);
  if (!reference) return;
  const lbm::CoefficientStatistics window = lbm::coefficient_statistics(
      forces, flow_.time_step(), *reference, flow_.plan().setup().precision == Precision::fp16);
  figures.set("cd_mean", window.cd_mean);
  figures.set("cd_mean_error", window.cd_mean_error);
  figures.set("cd_max", window.cd_max);
  figures.set("cl_mean", window.cl_mean);
  figures.set("cl_rms", window.cl_rms);
  figures.set("cl_max", window.cl_max);
  figures.set("strouhal", nullptr);
  if (window.strouhal) figures.set("strouhal", *window.strouhal);
}

void FlowStage::add_figures(Figures& summary) const {
  const lbm::FlowStatistics& statistics = flow_.statistics();
  const lbm::FlowSetup& setup = flow_.plan().setup();
  Figures& figures = summary["flow"];
  figures.set("kinetic_energy", statistics.kinetic_energy);
  figures.set("max_velocity", statistics.max_velocity);
  const auto cells = static_cast<double>(setup.grid.global_box().size());
  double fluid = flow_.plan().fluid_volume_in_cells();
  for (const BodyMotion& motion : flow_.motions()) {
    const double own = flow_.plan().volume_of(motion.body) / setup.grid.cell_volume();
    fluid -= setup.bodies[motion.body].invert ? std::max(cells - own, 0.0) : own;
  }
  figures.set("fluid_fraction", fluid / cells);
  figures.set("mass_drift", statistics.mass_drift);
  figures.set("mean_velocity", statistics.mean_velocity, setup.grid.dimensions());
  if (const std::optional<Vec3> force = lbm::steady_driving_force(lbm::whole_flow(setup)))
    figures.set("permeability",
                lbm::permeability(setup.viscosity, statistics.mean_velocity, *force));

  if (const auto drag = lbm::drag_accuracy(setup)) figures.set("drag_accuracy", drag->statement);
  add_motion_samples(summary, {});
  // The flow rates use the last step's slips, which wall_loads replaces.
  add_opening_samples(summary);

  const std::vector<lbm::Load> loads = flow_.loads();
  const std::vector<lbm::WallLoad> walls = lbm::wall_loads(flow_, simulation_->schedule().time());
  for (int body = 0; body < std::ssize(setup.bodies); ++body) {
    Figures& own = summary["bodies"][setup.bodies[body].name];
    add_body_figures(body, loads[body], own);
    if (setup.bodies[body].moves()) continue;
    own.set("force_pressure", walls[body].pressure_force, setup.grid.dimensions());
    own.set("force_friction", walls[body].friction_force, setup.grid.dimensions());
    own.set("y_plus", walls[body].y_plus);
  }
}

void FlowStage::add_window_samples(Figures& sample) const {
  add_motion_samples(sample, power_meter_.powers());
  add_opening_samples(sample);
}

void FlowStage::add_opening_samples(Figures& sample) const {
  for (const auto& [name, through] : open_flows()) {
    sample["openings"][name].set("flow_rate", through.flow_rate);
    sample["openings"][name].set("pressure", through.pressure);
  }
}

void FlowStage::add_main_figures(const Figures& summary, ReportText& report) const {
  report.first += summary.at("flow").line("flow", {"kinetic_energy", "max_velocity", "mass_drift"});
  report.first += summary.at("flow").line("", {"permeability"});
  for (const std::string& name : summary.at("bodies").names()) {
    const Figures& body = summary.at("bodies").at(name);
    // The last step of an unsteady flow says little, so the means come first.
    const std::string means =
        body.line(name, {"force_mean", "cd_mean", "cd_mean_error", "cl_mean"});
    report.middle += means + body.line("", {"cd_max", "cl_rms", "cl_max", "strouhal"});
    report.middle +=
        body.line(means.empty() ? name : "  at the end", {"force", "torque", "cd", "cl"});
    report.middle += body.line("", {"position", "velocity", "velocity_mean"}) +
                     body.line("", {"power", "power_mean", "power_number", "power_number_mean"});
  }
  for (const std::string& name : summary.at("openings").names())
    report.last += summary.at("openings").at(name).lines_with_means(name);
  // A grid that is too coarse has had its warning.
  if (const auto drag = lbm::drag_accuracy(flow_.plan().setup()); drag && !drag->is_too_coarse)
    report.last += drag->statement + ".\n";
}

}  // namespace millrace::app
