// The types and the timing that the benchmarks of `millrace bench` share.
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
  double updates_per_second = 0;
  /// The least memory traffic of one unfused update. Fused steps move less, so their speed can
  /// exceed the bandwidth divided by this.
  double bytes_per_update = 0;
  /// The fraction of the cells that a step updates; solid ones are skipped.
  double active_fraction = 1;
};

using Report = std::function<void(const Measurement&)>;

struct Benchmark {
  std::string name;
  /// Reports a measurement for each variant, on the default device.
  std::function<void(const Report& report)> run;
};

// These run on a cube with `edge` cells along each side, or in 2-D on a square with about as many
// cells in all. The primitives run on one item for each cell of that cube.
std::vector<Benchmark> flow_benchmarks(int edge, const std::vector<std::string>& overrides);
std::vector<Benchmark> kernel_benchmarks(int edge);
std::vector<Benchmark> system_benchmarks(int edge);
std::vector<Benchmark> rock_benchmarks(int edge);
std::vector<Benchmark> particle_benchmarks(int edge, const std::vector<std::string>& overrides);
std::vector<Benchmark> primitive_benchmarks(int edge);

/// Times the steps of a flow, with no output or other tasks between them.
Measurement time_flow(lbm::Flow& flow);

/// The median of seven calls of `measure`.
inline double median_of_seven(const std::function<double()>& measure) {
  std::array<double, 7> values{};
  std::ranges::generate(values, std::cref(measure));
  std::ranges::sort(values);
  return values[3];
}

/// The wall time of `work`, which includes waiting for the default device to finish it.
inline double seconds_taken(const std::function<void()>& work) {
  const double start = wall_time();
  work();
  default_device().synchronize();
  return wall_time() - start;
}

/// The median rate of seven calls of advance(steps). `steps` is a multiple of `unit`, chosen so
/// that a call takes about 0.2 s.
inline double steps_per_second(Index unit, const std::function<void(Index steps)>& advance) {
  const auto seconds_for = [&](Index steps) { return seconds_taken([&] { advance(steps); }); };
  seconds_for(unit);  // warms up caches and compiles kernels
  const Index steps = unit * static_cast<Index>(std::clamp(0.2 / seconds_for(unit), 1.0, 200.0));
  return static_cast<double>(steps) / median_of_seven([&] { return seconds_for(steps); });
}

}  // namespace millrace::app
