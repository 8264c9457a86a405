#include <fmt/format.h>

#include <millrace/core/ranks.hpp>
#include <millrace/output/summary.hpp>
#include <millrace/simulation/simulation.hpp>
#include <nlohmann/json.hpp>

namespace millrace::app {
namespace {

// All files of this folder use this one JSON type, since each type is slow to compile.
using Json = nlohmann::ordered_json;

Json json_of(const Figures& figures) {
  return std::visit(
      [&]<class Content>(const Content& content) {
        if constexpr (std::is_same_v<Content, Figures::Group>) {
          Json group = Json::object();
          for (const std::string& name : figures.names()) group[name] = json_of(figures.at(name));
          return group;
        } else if constexpr (std::is_same_v<Content, Figures::List>) {
          Json list = Json::array();
          for (const Figures& item : content) list.push_back(json_of(item));
          return list;
        } else {
          return Json(content);
        }
      },
      figures.content());
}

void add_measurements(const Simulation& simulation, Figures& summary) {
  const Case& spec = simulation.spec();
  for (int body = 0; body < std::ssize(spec.domain.bodies); ++body)
    summary["bodies"][spec.domain.bodies[body].name].set("volume",
                                                         simulation.domain().volume_of(body));
  for (const auto& stage : simulation.stages()) stage->add_figures(summary);
  simulation.add_probes_and_means(summary);
}

Figures::List level_figures(const Domain& domain) {
  std::vector<Index> cells(finest_level(domain.setup()) + 1);
  for (int number = 0; number < domain.box_count(); ++number)
    cells[domain.box(number).setup().nesting.level] +=
        domain.box(number).grid().global_box().size();
  Figures::List levels(cells.size());
  for (int level = 0; level < std::ssize(cells); ++level) {
    levels[level].set("spacing", std::ldexp(domain.grid().spacing(), -level));
    levels[level].set("cells", cells[level]);
  }
  return levels;
}

}  // namespace

Figures summarize(const Simulation& simulation, const Outcome& outcome) {
  const Schedule& schedule = simulation.schedule();
  const Grid& grid = simulation.domain().grid();
  const Ranks ranks = Ranks::in_use();
  const Index first_step = simulation.resumed_step().value_or(0);
  const double updates = static_cast<double>(updates_per_step(simulation.spec().domain)) *
                         static_cast<double>(schedule.step() - first_step);
  Figures summary;
  summary.set("status", outcome.status);
  summary.set("warnings", outcome.warnings);
  summary.set("steps", schedule.step());
  summary.set("time", schedule.time());
  summary.set("resumed_from_step", first_step);
  summary.set("cells",
              std::vector<Index>(grid.cells().entries, grid.cells().entries + grid.dimensions()));
  summary.set("spacing", grid.spacing());
  summary.set("time_step", schedule.time_step());
  summary.set("levels", level_figures(simulation.domain()));
  summary.set("device", schedule.device().name());
  summary.set("ranks", Index{ranks.count()});
  summary.set("halo_bytes", Index{0});
  summary.set("storage", std::string("none"));
  summary.set("memory_bytes",
              static_cast<Index>(ranks.combine(peak_memory(schedule.device()), std::plus{})));
  summary.set("wall_seconds", outcome.wall_seconds);
  summary.set("mlups", updates == 0 ? 0 : updates / outcome.loop_seconds / 1e6);
  for (const auto& stage : simulation.stages()) stage->add_method_figures(summary);
  for (const PhysicsKind& kind : registered_physics()) {
    for (const std::string& group : kind.summary_groups) summary.set(group, Figures::Group{});
  }
  // The numbers of a run that has failed mean nothing.
  if (outcome.status != "diverged" && outcome.status != "stopped")
    add_measurements(simulation, summary);
  return summary;
}

std::string to_json(const Figures& summary) {
  return json_of(summary).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string main_figures(const Simulation& simulation, const Figures& summary) {
  ReportText report;
  report.first = fmt::format("{} at t = {:.6g}, after {} steps and {:.1f} s ({:.0f} MLUPS)\n",
                             std::get<std::string>(summary.at("status").content()),
                             simulation.schedule().time(), simulation.schedule().step(),
                             summary.at("wall_seconds").number(), summary.at("mlups").number());
  if (const double residual = simulation.residual().value_or(1);
      residual < 1 && !simulation.is_steady())
    report.first +=
        fmt::format("  not yet steady: a relative change of {:.2g} is still to come\n", residual);
  for (const auto& stage : simulation.stages()) stage->add_main_figures(summary, report);
  for (const std::string& name : summary.at("probes").names())
    report.last += summary.at("probes").at(name).lines_with_means(name);
  return report.first + report.middle + report.last;
}

}  // namespace millrace::app
