#include "run/recorder.hpp"

#include <millrace/core/runtime.hpp>
#include <millrace/io/csv.hpp>
#include <millrace/io/files.hpp>
#include <millrace/lbm/output.hpp>

namespace millrace::app {
namespace {

/// Titles and values side by side, so that they cannot fall out of step.
struct Row {
  int dimensions;
  std::vector<std::string> titles;
  std::vector<double> values;

  void add(const std::string& title, double value) {
    titles.push_back(title);
    values.push_back(value);
  }
  void add(const std::string& prefix, const Vec3& vector) {
    for (int axis = 0; axis < dimensions; ++axis) add(prefix + "xyz"[axis], vector[axis]);
  }
  void add(const std::string& prefix, const lbm::FlowSample& sample) {
    add(prefix + "velocity_", sample.velocity);
    add(prefix + "pressure", sample.pressure);
  }
};

Row history_row(const Simulation& simulation) {
  const lbm::Flow& flow = simulation.flow();
  const Case& spec = simulation.spec();
  Row row{flow.grid().dimensions()};
  row.add("step", static_cast<double>(simulation.schedule().step()));
  row.add("time", simulation.schedule().time());
  row.add("kinetic_energy", flow.statistics().kinetic_energy);

  const std::vector<lbm::Load> loads = flow.loads();
  for (std::size_t body = 0; body < loads.size(); ++body) {
    const std::string prefix = spec.flow.bodies[body].name + ".";
    row.add(prefix + "force_", loads[body].force);
    for (int axis = row.dimensions == 2 ? 2 : 0; axis < 3; ++axis) {
      row.add(prefix + "torque_" + "xyz"[axis], loads[body].torque[axis]);
    }
    if (const std::optional<lbm::Reference>& reference = spec.scales.reference) {
      row.add(prefix + "cd", reference->drag_coefficient(loads[body].force));
      row.add(prefix + "cl", reference->lift_coefficient(loads[body].force));
      row.add(prefix + "cm", reference->moment_coefficient(loads[body].torque));
    }
  }
  for (std::size_t probe = 0; probe < spec.probes.size(); ++probe) {
    if (!spec.probes[probe].is_line)
      row.add(spec.probes[probe].name + ".", simulation.probes()[probe].read(flow)[0]);
  }
  for (const int face : simulation.open_faces()) {
    const lbm::FaceFlow through = flow.face_flow(face);
    row.add(face_name(face) + ".flow_rate", through.flow_rate);
    row.add(face_name(face) + ".pressure", through.pressure);
  }
  return row;
}

std::string probe_file(const ProbeSpec& probe) { return "probe_" + probe.name + ".csv"; }

}  // namespace

std::vector<std::string> Recorder::file_names(const Case& spec) {
  std::vector<std::string> names{"case.toml", "fields.pvd", "history.csv", "preview.png",
                                 "summary.json"};
  for (const ProbeSpec& probe : spec.probes) {
    if (probe.is_line) names.push_back(probe_file(probe));
  }
  return names;
}

Recorder::Recorder(Simulation& simulation, OutputFolder folder)
    : simulation_(simulation), folder_(std::move(folder)), series_(folder_.path() / "fields.pvd") {
  folder_.open();
  write_text_file(
      folder_.claim("case.toml"),
      fmt::format("# The case as Millrace {} ran it, with overrides and defaults.\n\n{}", version(),
                  to_toml(simulation.spec().document)));
  const OutputSpec& output = simulation.spec().output;
  Schedule& schedule = simulation.schedule();
  schedule.add_task("history", {.every_steps = output.history_every_steps, .after = true},
                    [this] { add_history_row(); });
  if (output.fields.empty()) return;
  schedule.add_task("frames",
                    {.every_steps = output.every_steps,
                     .every_time = output.every_time,
                     .from_time = output.from_time,
                     .after = true},
                    [this] { add_frame(); });
}

void Recorder::add_history_row() {
  simulation_.require_not_diverged();
  const Row row = history_row(simulation_);
  const double start = wall_time();
  append_to_file(folder_.claim("history.csv"),
                 (history_started_ ? "" : csv_row(row.titles)) + csv_row(row.values));
  history_started_ = true;
  file_seconds_ += wall_time() - start;
}

void Recorder::add_frame() {
  simulation_.require_not_diverged();
  const double start = wall_time();
  const Schedule& schedule = simulation_.schedule();
  folder_.claim("fields.pvd");
  folder_.claim(series_.frame_file(schedule.step()).lexically_relative(folder_.path()));
  const lbm::Flow& flow = simulation_.flow();
  series_.write(flow.grid(), lbm::output_fields(flow, simulation_.spec().output.fields),
                schedule.step(), schedule.time());
  file_seconds_ += wall_time() - start;
}

void Recorder::write_line_probes() {
  const std::vector<ProbeSpec>& probes = simulation_.spec().probes;
  for (std::size_t probe = 0; probe < probes.size(); ++probe) {
    if (!probes[probe].is_line) continue;
    const std::vector<lbm::FlowSample> samples =
        simulation_.probes()[probe].read(simulation_.flow());
    std::string text;
    for (std::size_t point = 0; point < samples.size(); ++point) {
      Row row{simulation_.flow().grid().dimensions()};
      row.add("", probes[probe].points[point]);
      row.add("", samples[point]);
      text += (point == 0 ? csv_row(row.titles) : "") + csv_row(row.values);
    }
    write_text_file(folder_.claim(probe_file(probes[probe])), text);
  }
}

void Recorder::write_preview() {
  write_png(folder_.claim("preview.png"),
            lbm::speed_map(simulation_.flow(), simulation_.schedule().time()));
}

void Recorder::write_summary(const std::string& json) {
  write_text_file(folder_.claim("summary.json"), json);
}

}  // namespace millrace::app
