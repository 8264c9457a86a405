#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <millrace/bench/benchmark.hpp>
#include <millrace/cli/commands.hpp>
#include <millrace/cli/select_by_name.hpp>
#include <millrace/core/bandwidth.hpp>
#include <nlohmann/json.hpp>

namespace millrace::app {
namespace {

/// The usual edge, or the largest in steps of 32 at which every benchmark fits in memory.
int default_edge(Device device) {
  constexpr double most_bytes_per_cell = 170;
  const auto memory = static_cast<double>(device.free_memory());
  const int fitting = static_cast<int>(std::cbrt(memory / most_bytes_per_cell)) / 32 * 32;
  return std::clamp(fitting, 32, device.is_cuda() ? 512 : 192);
}

}  // namespace

int bench_command(const Options& options) {
  const Device device = default_device();
  const int edge = options.edge.value_or(default_edge(device));
  if (edge < 16 || edge > 100'000) throw InputError("--edge", "give from 16 to 100000 cells.");
  std::vector<Benchmark> benchmarks = flow_benchmarks(edge, options.overrides);
  for (const std::vector<Benchmark>& more :
       {kernel_benchmarks(edge), system_benchmarks(edge), rock_benchmarks(edge),
        particle_benchmarks(edge, options.overrides), primitive_benchmarks(edge)})
    benchmarks.insert(benchmarks.end(), more.begin(), more.end());
  benchmarks = select_by_name(benchmarks, options.names, "benchmark");

  const Bandwidth bandwidth = measure_bandwidth(
      device,
      std::min<std::size_t>(device.free_memory() / 2, device.is_cuda() ? 8ULL << 30 : 1ULL << 30));
  // GPU kernels are usually compared with the copy bandwidth. A CPU updates in place much faster
  // than it copies, so that rate is its limit.
  const double limit = device.is_cuda() ? bandwidth.copy : bandwidth.update;
  const std::string baseline = device.is_cuda() ? "copy" : "update";
  nlohmann::ordered_json report{{"device", device.description()},
                                {"copy_bytes_per_second", bandwidth.copy},
                                {"update_bytes_per_second", bandwidth.update},
                                {"share_of", baseline}};
  constexpr const char* columns = "{:<16}{:<17}{:<36}{:>8}{:>14}{:>11}{:>12}\n";
  if (!options.json) {
    fmt::print("on {}\ncopy {:.1f} GB/s, update in place {:.1f} GB/s\n", describe_device(options),
               bandwidth.copy / 1e9, bandwidth.update / 1e9);
    fmt::print(columns, "benchmark", "cells", "variant", "MLUPS", "bytes/update", "of " + baseline,
               "bytes/cell");
  }

  for (const Benchmark& benchmark : benchmarks) {
    reset_peak_memory(device);
    benchmark.run([&](const Measurement& result) {
      const double share =
          result.updates_per_second * result.active_fraction * result.bytes_per_update / limit;
      auto bytes_per_cell = static_cast<double>(peak_memory(device));
      for (const int count : result.cells) bytes_per_cell /= count;
      report["benchmarks"].push_back({{"name", benchmark.name},
                                      {"cells", result.cells},
                                      {"variant", result.variant},
                                      {"mlups", result.updates_per_second / 1e6},
                                      {"bytes_per_update", result.bytes_per_update},
                                      {"bandwidth_share", share},
                                      {"bytes_per_cell", bytes_per_cell}});
      if (options.json) return;
      fmt::print(columns, benchmark.name, fmt::format("{}", fmt::join(result.cells, " x ")),
                 result.variant, std::llround(result.updates_per_second / 1e6),
                 result.bytes_per_update, fmt::format("{:.1f}%", 100 * share),
                 fmt::format("{:.1f}", bytes_per_cell));
      std::fflush(stdout);
    });
  }
  if (options.json) fmt::print("{}\n", report.dump(2));
  return done;
}

}  // namespace millrace::app
