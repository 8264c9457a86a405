// What a benchmark is.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <millrace/core/schedule.hpp>
#include <string>
#include <vector>

namespace millrace::lbm {
class Flow;
}

namespace millrace::app {

struct Measurement {
  std::vector<int> cells;
  std::string variant;
  double updates_a_second = 0;
  /// The least that one pass over memory moves for a cell. Fused steps can beat the bandwidth.
  double bytes_an_update = 0;
  double active_share = 1;  ///< of the cells, that are updated and not skipped
};

using Report = std::function<void(const Measurement&)>;

struct Benchmark {
  std::string name;
  /// Reports a measurement for each variant, on the default device.
  std::function<void(const Report& report)> run;
};

/// On a cube of `edge` cells, or in 2-D on a square of about as many.
std::vector<Benchmark> flow_benchmarks(int edge, const std::vector<std::string>& overrides);
std::vector<Benchmark> kernel_benchmarks(int edge);
std::vector<Benchmark> rock_benchmarks(int edge);
std::vector<Benchmark> particle_benchmarks(int edge, const std::vector<std::string>& overrides);
/// On as many items as the cube has cells.
std::vector<Benchmark> primitive_benchmarks(int edge);

/// With nothing between its steps.
Measurement time_flow(lbm::Flow& flow);

/// The median over seven batches. advance(steps) gets multiples of `unit`, to fill about 0.2 s.
inline double steps_a_second(Index unit, const std::function<void(Index steps)>& advance) {
  const auto seconds_for = [&](Index steps) {
    const double start = wall_time();
    advance(steps);
    default_device().synchronize();
    return wall_time() - start;
  };
  seconds_for(unit);
  const Index steps = unit * static_cast<Index>(std::clamp(0.2 / seconds_for(unit), 1.0, 200.0));
  std::array<double, 7> seconds{};
  for (double& taken : seconds) taken = seconds_for(steps);
  std::ranges::sort(seconds);
  return static_cast<double>(steps) / seconds[seconds.size() / 2];
}

}  // namespace millrace::app
