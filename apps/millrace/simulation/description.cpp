#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/case/distribution.hpp>
#include <millrace/geometry/enclosed_volume.hpp>
#include <millrace/simulation/description.hpp>
#include <millrace/simulation/memory_need.hpp>
#include <millrace/simulation/planned_case.hpp>

namespace millrace::app {
namespace {

std::string solver_of(const Case& spec) {
  for (const auto& stage : spec.stages) {
    if (std::string solver = stage->describe_solver(spec); !solver.empty()) return solver;
  }
  return "no flow";
}

std::string describe_body(const Domain& whole, int index) {
  const Domain& domain = whole.box_holding(index);
  const Grid& grid = domain.grid();
  const Body& body = domain.setup().bodies[index];
  const Index cells = domain.scene().cell_count(index);
  const ShapePtr shape = body.placed_shape();
  const Bounds bounds = body.moves() ? shape->bounds() : shape->wrapping_bounds();
  // The estimate takes 10 ms, and nobody reads it for each sphere of a packed bed.
  const std::optional<double> exact_volume = domain.setup().bodies.size() <= 100
                                                 ? enclosed_volume(*shape, grid.dimensions())
                                                 : std::nullopt;
  Names across;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double count = bounds.size()[axis] / grid.spacing();
    across.push_back(std::isfinite(count) ? fmt::format("{:.1f}", count) : "endless");
  }
  const std::string extent =
      body.moves() ? (body.free ? "free" : "moving") : fmt::format("{} cells", cells);
  std::string text =
      report_line("body",
                  fmt::format("{}: {}, volume {:.6g}{}", body.name, extent, whole.volume_of(index),
                              body.invert ? ", outside the shape" : "")) +
      report_line("",
                  fmt::format("from {} to {}, {} cells across", grid.describe_point(bounds.lower),
                              grid.describe_point(bounds.upper), fmt::join(across, " x ")));
  if (exact_volume && !body.moves())
    text += report_line("", fmt::format("the shape itself encloses {:.4g}", *exact_volume));
  return text;
}

std::string describe_levels(const Case& spec) {
  if (spec.domain.refinements.empty()) return "";
  const std::vector<DomainSetup> boxes = setups_of_boxes(spec.domain);
  const auto updates = static_cast<double>(updates_per_step(spec.domain));
  std::string text;
  for (int level = 0; level <= finest_level(spec.domain); ++level) {
    Index cells = 0;
    double bytes = 0;
    std::string places;
    for (const DomainSetup& box : boxes) {
      if (box.nesting.level != level) continue;
      const Grid& grid = box.grid;
      cells += grid.global_box().size();
      bytes += estimate_memory(spec, box);
      const auto corner = [&](const Cell& cell) {
        Vec3 point = grid.origin() + grid.spacing() * convert<double, 3>(cell);
        for (double& entry : point.entries)
          entry = std::abs(entry) < 1e-6 * grid.spacing() ? 0 : entry;
        return grid.describe_point(point);
      };
      if (level > 0)
        places += report_line(
            "", fmt::format("a box from {} to {}", corner(box_without_overlap(box).lower),
                            corner(box_without_overlap(box).upper)));
    }
    text +=
        report_line(fmt::format("level {}", level),
                    fmt::format("{} cells of side {:.6g}, {}, {:.1f}% of the work", cells,
                                std::ldexp(spec.domain.grid.spacing(), -level), format_bytes(bytes),
                                100 * static_cast<double>(cells << level) / updates)) +
        places;
  }
  return text;
}

}  // namespace

std::string report_line(const std::string& title, const std::string& text) {
  return fmt::format("{:<12}{}\n", title, text);
}

std::string describe_length(const Case& spec) {
  return spec.run.end_time ? fmt::format("steps to t = {:.6g}", *spec.run.end_time)
                           : fmt::format("{} steps", spec.run.steps);
}

std::string describe_choices(const Case& spec) {
  std::string text;
  for (const std::string& choice : spec.choices)
    text += report_line(text.empty() ? "chosen" : "", choice);
  return text;
}

std::string describe_case(const Case& spec) {
  const Grid& grid = spec.domain.grid;
  const double bytes = estimate_memory(spec, spec.domain);
  Index cells = 0;
  for (const DomainSetup& box : setups_of_boxes(spec.domain)) cells += box.grid.box().size();
  return report_line("case", spec.name) +
         report_line("cells", fmt::format("{} = {}, of side {:.6g}", grid.describe_cells(),
                                          grid.global_box().size(), grid.spacing())) +
         describe_levels(spec) +
         (grid.is_distributed() ? report_line("ranks", describe_ranks(grid)) : "") +
         report_line("solver", solver_of(spec)) +
         report_line("time step",
                     spec.adapts_time_step
                         ? "it adapts; " + describe_length(spec)
                         : fmt::format("{:.6g}; {} to t = {:.6g}", spec.domain.time_step,
                                       describe_length(spec), spec.end_time())) +
         describe_choices(spec) +
         report_line("memory", fmt::format("{}{} ({:.0f} bytes a cell)", format_bytes(bytes),
                                           grid.is_distributed() ? " a rank" : "",
                                           bytes / static_cast<double>(cells)));
}

std::string describe_plan(const Case& spec, const PlannedCase& planned) {
  ReportText report;
  for (int body = 0; body < std::ssize(spec.domain.bodies); ++body)
    report.middle += describe_body(*planned.domain, body);
  for (const auto& stage : spec.stages)
    stage->describe(spec, *planned.domain, planned.forecast, report);
  return report.first + report.middle + report.last;
}

}  // namespace millrace::app
