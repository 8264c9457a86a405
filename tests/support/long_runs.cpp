#include "support/long_runs.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <millrace/core/mpi.hpp>
#include <regex>
#include <sstream>

namespace millrace::test {

const std::string wake_case = R"toml(
constants = { radius = 0.35, end = 6 }
domain = { cells = [47, 23], spacing = 0.1, periodic = ["y"] }
fluid = { kinematic_viscosity = 0.02, acceleration = [0, "0.05 * sin(3 * t)"] }
reference = { velocity = 0.5, length = 0.7 }
solver = { time_step = 0.01 }
initial = { velocity = ["0.5 + 0.01 * rand()", 0] }
boundary.x_min = { type = "velocity", velocity = ["0.5 + 0.1 * sin(t)", 0] }
boundary.x_max = { type = "pressure" , pressure = 0 }
body = [{ name = "rod", shape = "cylinder", center = [1.6, 0.2], radius = "radius" }]
probe = [{ name = "spot", point = [2.35, 1.15] }, { name = "line", from = [0, 0], to = [4.7, 2.3], points = 9 }]
run = { end_time = "end", average_from = 1, steady = 1e-9 }
output = { every_steps = 150, history_every_steps = 20, fields = ["velocity", "vorticity"] }
)toml";

std::string WakeWorkspace::command(const std::string& arguments, int ranks) {
  return fmt::format("{}millrace run wake.toml --device {} --threads 1 {}",
                     ranks > 0 ? mpirun(ranks) : "", default_device().name(), arguments);
}

void WakeWorkspace::must_run(const std::string& arguments, int ranks) const {
  const Result result = wake(arguments, ranks);
  ASSERT_EQ(result.status, 0) << arguments << result.err;
}

nlohmann::json WakeWorkspace::solve(const std::string& options, const std::string& folder,
                                    int ranks) const {
  must_run(fmt::format("-o {} {}", folder, options), ranks);
  return figures(folder);
}

void WakeWorkspace::expect_refused(const std::string& setting, const std::string& cause) const {
  const Result result = wake("-o out --set '" + setting + "'");
  EXPECT_EQ(result.status, 2) << setting;
  EXPECT_THAT(result.err, testing::HasSubstr(cause)) << setting;
  EXPECT_FALSE(has("out")) << setting;
}

void WakeWorkspace::expect_same_figures(const std::string& first, const std::string& second,
                                        double tolerance) const {
  const nlohmann::json found = figures(second).flatten();
  const nlohmann::json expected = figures(first).flatten();
  ASSERT_GT(expected.size(), 30U);
  for (const auto& [key, value] : expected.items()) {
    if (!value.is_number()) continue;
    EXPECT_NEAR(found.at(key), value, tolerance) << second << key;
  }
}

nlohmann::json WakeWorkspace::figures(const std::string& folder) const {
  auto summary = nlohmann::json::parse(read(folder + "/summary.json"));
  for (const char* const key : {"resumed_from_step", "device", "ranks", "halo_bytes",
                                "memory_bytes", "wall_seconds", "mlups"})
    summary.erase(key);
  return summary;
}

std::string WakeWorkspace::differences(const std::string& first, const std::string& second,
                                       const std::vector<Index>& ends) const {
  std::string left_out;
  for (const Index step : ends) left_out += fmt::format("-x '*_{0:09}.*' -I '_{0:09}[.]' ", step);
  const Result files =
      shell(fmt::format("diff -rq -x summary.json -x case.toml -x view.py -x history.png -x "
                        "'checkpoint*.h5' -x .millrace-files "
                        "{}{} {}",
                        left_out, first, second));
  const auto changes = nlohmann::json::diff(figures(first), figures(second));
  return files.out + files.err + (changes.empty() ? "" : changes.dump());
}

std::string errors_of(const Result& result) {
  std::string errors;
  std::istringstream lines(result.err);
  // mpirun puts its own notices between rules, and starts its log lines with "[host:pid] ". It logs
  // one when an abort cuts a notice short.
  const std::regex mpirun_log(R"(^\[[^ \]]+:[0-9]+\] )");
  bool is_notice = false;
  for (std::string line; std::getline(lines, line);) {
    const bool is_rule = line.starts_with("-----");
    is_notice = is_notice != is_rule;
    if (is_notice || is_rule || std::regex_search(line, mpirun_log)) continue;
    if (!line.starts_with("warning: ")) errors += line + "\n";
  }
  return errors;
}

std::string wait_until(const std::string& condition) {
  return fmt::format("for i in $(seq 6000); do {} && break; sleep 0.01; done; ", condition);
}

std::string mpirun(int ranks) {
  // Leak detection is off: Open MPI leaks in plug-ins that it unloads before exit, so no
  // suppression can name them. TCP is off, since it prints complaints on a machine with odd
  // interfaces.
  return fmt::format(
      "env LSAN_OPTIONS=detect_leaks=0 OMPI_MCA_btl=^tcp timeout 200 mpirun --allow-run-as-root "
      "--oversubscribe -n {} ",
      ranks);
}

bool has_mpi() { return !detail::mpi::build_description().empty(); }

}  // namespace millrace::test
