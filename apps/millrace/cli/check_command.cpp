// millrace check.
#include <fmt/format.h>

#include <millrace/case/distribution.hpp>
#include <millrace/cli/commands.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/output/geometry_file.hpp>
#include <millrace/output/warnings.hpp>
#include <millrace/simulation/description.hpp>
#include <millrace/simulation/memory_need.hpp>
#include <millrace/simulation/planned_case.hpp>
#include <millrace/simulation/vessel_listing.hpp>

namespace millrace::app {
namespace {

void check_case(const Options& options, bool prints, std::string& vessel_ends) {
  const auto list_ends = [&](const std::string& name, const Mesh& mesh, const Shape& shape,
                             const Grid& grid) {
    vessel_ends += list_vessel_ends(name, mesh, shape, grid);
  };
  Case spec = read_case(find_case(options.case_name), options.overrides, nullptr, {}, list_ends);
  distribute(spec, options.blocks, options.overrides);
  const auto overview = [&] {
    return describe_case(spec) + report_line("device", describe_device(options));
  };
  try {
    require_memory(spec, default_device());
  } catch (const ResourceError&) {
    // The case may be meant for a bigger machine, so print what needs no planning.
    if (prints) fmt::print("{}", overview());
    throw;
  }
  const PlannedCase planned(spec);
  if (prints) fmt::print("{}{}", overview(), describe_plan(spec, planned));
  for (const std::string& warning : planned.forecast.warnings) print_warning(warning);
  if (!options.geometry_file.empty()) write_geometry(options.geometry_file, spec, *planned.domain);
}

}  // namespace

int check_command(const Options& options) {
  const bool prints = Ranks::all().is_first();
  std::string ends;
  try {
    check_case(options, prints, ends);
  } catch (const Error&) {
    // A case that has no openings yet may not be complete, and needs the list most.
    if (prints) fmt::print("{}", ends);
    throw;
  }
  if (prints) fmt::print("{}", ends);
  return done;
}

}  // namespace millrace::app
