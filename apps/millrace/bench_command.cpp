#include <fmt/format.h>

#include <millrace/core/bandwidth.hpp>
#include <millrace/lbm/footprint.hpp>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "run/simulation.hpp"
#include "select_by_name.hpp"

namespace millrace::app {
namespace {

using Json = nlohmann::ordered_json;

struct Benchmark {
  std::string name;
  std::string bundled_case;
  std::vector<std::string> overrides;
};

/// Bundled cases on a cube of `edge` cells, or in 2-D on a square of about as many.
std::vector<Benchmark> benchmarks(int edge) {
  const std::string cube = fmt::format("domain.cells=[{0},{0},{0}]", edge);
  const std::string square =
      fmt::format("domain.cells=[{0},{0}]", round_up(std::llround(std::pow(edge, 1.5)), 32));
  const auto periodic = [&](const std::string& name, const std::string& variation) {
    // In motion, since a device may run faster on zeros.
    return Benchmark{
        name,
        "cavity3d",
        {cube, "domain.periodic=['x','y','z']", variation,
         "initial.velocity=['0.5*sin(2*pi*y)', '0.5*sin(2*pi*z)', '0.5*sin(2*pi*x)']"}};
  };
  return {periodic("periodic", "solver.lattice=D3Q19"),
          {"cavity3d", "cavity3d", {cube}},
          {"sphere",
           "sphere",
           {"domain.size=['5*D','5*D','5*D']", "domain.origin=['-2*D','-2.5*D','-2.5*D']", cube}},
          periodic("trt", "solver.collision=trt"),
          periodic("fp64", "solver.precision=fp64"),
          periodic("d3q27", "solver.lattice=D3Q27"),
          {"d2q9", "taylor_green", {square}}};
}

/// The median over several batches of steps, with nothing between them.
double updates_a_second(lbm::Flow& flow) {
  Schedule schedule(flow.time_step(), flow.device());
  flow.add_to(schedule);
  const auto seconds_for = [&](Index steps) {
    const double before = schedule.stage_seconds();
    schedule.run(steps);
    return schedule.stage_seconds() - before;
  };
  seconds_for(2);
  // Pairs of steps, since odd and even ones differ, to fill about a fifth of a second.
  const Index steps = 2 * static_cast<Index>(std::clamp(0.2 / seconds_for(2), 1.0, 1000.0));
  std::array<double, 7> seconds{};
  for (double& taken : seconds) taken = seconds_for(steps);
  lbm::DivergenceCheck()(flow, schedule);
  std::ranges::sort(seconds);
  return static_cast<double>(flow.grid().box().size() * steps) / seconds[seconds.size() / 2];
}

Json measure(const std::string& name, const Case& spec, double limit) {
  const Device device = default_device();
  reset_peak_memory(device);
  lbm::Flow flow = spec.locating_errors([&] { return lbm::Flow(spec.flow, device); });
  const double rate = updates_a_second(flow);
  const lbm::FlowSetup& setup = flow.plan().setup();
  const double bytes = lbm::bytes_an_update(setup);
  const auto cells = static_cast<double>(setup.grid.box().size());
  const double fluid_share = static_cast<double>(flow.plan().scene().fluid_cell_count()) / cells;
  return {{"name", name},
          {"cells", std::vector(setup.grid.cells().entries,
                                setup.grid.cells().entries + setup.grid.dimensions())},
          {"lattice", name_of(setup.lattice)},
          {"collision", name_of(setup.collision)},
          {"precision", name_of(setup.precision)},
          {"storage", name_of(setup.storage)},
          {"mlups", rate / 1e6},
          {"bytes_per_update", bytes},
          {"bandwidth_share", rate * fluid_share * bytes / limit},
          {"bytes_per_cell", static_cast<double>(peak_memory(device)) / cells}};
}

}  // namespace

int bench_command(const Options& options) {
  const Device device = default_device();
  const int edge = options.edge.value_or(device.is_cuda() ? 512 : 192);
  if (edge < 16 || edge > 100'000) throw InputError("--edge", "give from 16 to 100000 cells.");
  std::vector<std::pair<std::string, Case>> cases;
  for (Benchmark& benchmark : select_by_name(benchmarks(edge), options.names, "benchmark")) {
    benchmark.overrides.insert(benchmark.overrides.end(), options.overrides.begin(),
                               options.overrides.end());
    cases.emplace_back(benchmark.name,
                       read_case(bundled_case(benchmark.bundled_case), benchmark.overrides));
    require_memory(cases.back().second, device);
  }

  const std::size_t probe_bytes =
      std::min<std::size_t>(device.free_memory() / 2, device.is_cuda() ? 8ULL << 30 : 1ULL << 30);
  const Bandwidth bandwidth = measure_bandwidth(device, probe_bytes);
  // A GPU is customarily held to its copy rate. A CPU updates in place much faster than it copies.
  const char* const yardstick = device.is_cuda() ? "copy" : "update";
  Json report{{"device", device.description()},
              {"copy_bytes_per_second", bandwidth.copy},
              {"update_bytes_per_second", bandwidth.update},
              {"share_of", yardstick}};
  constexpr const char* columns = "{:<10}{:<17}{:<24}{:>8}{:>14}{:>12}{:>12}\n";
  if (!options.json) {
    fmt::print("on {}\ncopy {:.1f} GB/s, update in place {:.1f} GB/s\n", describe_device(options),
               bandwidth.copy / 1e9, bandwidth.update / 1e9);
    fmt::print(columns, "benchmark", "cells", "solver", "MLUPS", "bytes/update",
               fmt::format("of {}", yardstick), "bytes/cell");
  }
  for (const auto& [name, spec] : cases) {
    const Json row = measure(name, spec, device.is_cuda() ? bandwidth.copy : bandwidth.update);
    report["benchmarks"].push_back(row);
    if (options.json) continue;
    const lbm::FlowSetup& setup = spec.flow;
    fmt::print(columns, name, setup.grid.describe_cells(),
               fmt::format("{} {} {}", name_of(setup.lattice), name_of(setup.collision),
                           name_of(setup.precision)),
               std::llround(row["mlups"].get<double>()), row["bytes_per_update"].get<double>(),
               fmt::format("{:.1f}%", 100 * row["bandwidth_share"].get<double>()),
               fmt::format("{:.1f}", row["bytes_per_cell"].get<double>()));
    std::fflush(stdout);
  }
  if (options.json) fmt::print("{}\n", report.dump(2));
  return done;
}

}  // namespace millrace::app
