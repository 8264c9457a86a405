// Solvers that a case file holds whole: functions, schemes, reductions and a step that adapts.
#include "support/exact_waves.hpp"
#include "support/long_runs.hpp"

namespace millrace::test {
namespace {

using testing::DoubleNear;

MILLRACE_DEVICE_SUITE(TextSolvers);

/// Runs a case in FP64, and gives the figures of its fields.
nlohmann::json fields_after(const std::string& text, const std::string& options = "") {
  return WakeWorkspace(text).solve("--set solver.precision=fp64 " + options)["fields"];
}

TEST_P(TextSolvers, DamBreakFollowsStoker) {
  const Workspace here;
  const Result result = here.run("dam_break -o out");
  ASSERT_EQ(result.status, 0) << result.err;
  const auto profile = here.columns("out/probe_profile.csv");
  double error = 0;
  for (std::size_t i = 0; i < profile.at("x").size(); ++i)
    error += std::abs(profile.at("h")[i] - depth_after_dam_break(profile.at("x")[i] / 2));
  EXPECT_LT(error / static_cast<double>(profile.at("x").size()), 0.002);
  const auto gauge = here.columns("out/probe_gauge_history.csv");
  EXPECT_EQ(gauge.at("time").back(), 2);
  EXPECT_NEAR(gauge.at("h").back(), depth_after_dam_break(1.5), 1e-3);
  EXPECT_NEAR(here.columns("out/history.csv").at("h.mean").back(), 0.55, 1e-6);
}

TEST_P(TextSolvers, SeismicFollowsTheGreensFunction) {
  const Workspace here;
  const Result result =
      here.run("seismic -o out --set constants.lower=3000 --set run.end_time=0.3");
  ASSERT_EQ(result.status, 0) << result.err;
  const auto traces = here.columns("out/probe_receivers_history.csv");
  EXPECT_LT(error_of_explosion(traces.at("time"), traces.at("txx.20"), traces.at("tyy.20"), 250),
            0.01);
}

TEST_P(TextSolvers, AnAdaptingStepResumesBitForBit) {
  const WakeWorkspace here;
  here.write("wake.toml", R"toml(
domain = { spacing = 0.015625, cells = [64, 2], periodic = ["x"] }
solver.time_step = "0.4 * dx / max_of(abs(u))"
field = [{ name = "u", initial = "1 + sin(2*pi*x)" }]
kernel = [{ scheme = "rk3", code = "F = u^2 / 2; du_dt = (F[-1,0] - F) / dx" }]
probe = [{ name = "gauge", point = [0.3, 0.01], every_steps = 3 }]
)toml");
  ASSERT_EQ(here.wake("-o whole --set run.steps=200").status, 0);
  for (const char* const end : {"77", "200"})
    ASSERT_EQ(here.wake(std::string("--resume -o legs --set run.steps=") + end).status, 0);
  EXPECT_EQ(here.figures("legs"), here.figures("whole"));
  EXPECT_EQ(here.read("legs/probe_gauge_history.csv"), here.read("whole/probe_gauge_history.csv"));
  const std::vector<double> times = here.columns("whole/probe_gauge_history.csv").at("time");
  EXPECT_GT(times[60] - times[59], 1.2 * times[0]) << "the shock wears the peak down";
}

TEST_P(TextSolvers, SchemesHaveTheirOrder) {
  // The solution is exp(sin t). The mean is taken anew at each stage.
  const auto error = [](const std::string& scheme, const std::string& step) {
    const nlohmann::json fields = fields_after(R"toml(
domain = { size = [1, 1], cells = [4, 4] }
run.end_time = 1
field = [{ name = "u", initial = 1 }]
[[kernel]]
code = "du_dt = cos(t) * (u + mean_of(u)) / 2"
scheme = ")toml" + scheme + "\"\n",
                                               "--set solver.time_step=" + step);
    return std::abs(fields["u"]["mean"].get<double>() - std::exp(std::sin(1)));
  };
  int order = 1;
  for (const char* const scheme : {"euler", "rk2", "rk3", "rk4"})
    EXPECT_NEAR(std::log2(error(scheme, "0.05") / error(scheme, "0.025")), order++, 0.15);
}

TEST_P(TextSolvers, FunctionsDifferencesReductionsAndSamples) {
  const nlohmann::json fields = fields_after(R"toml(
domain = { size = [8, 6], spacing = 0.25 }
solver.time_step = 1
run.steps = 1
functions = { "inner(x, y)" = "x > 3 and x < 5 and not (y < 2 or y > 4)", "cubic(s)" = "s^3" }
field = [{ name = "f", initial = "x^2 + 3*x*y" }, { name = "g", initial = "cubic(x)" },
         { name = "area" }, { name = "slopes" }, { name = "span" }, { name = "samples" }]
[[kernel]]
code = """
area = sum_of(inner(x, y)) * dx^2
slopes = inner(x, y) * (abs(laplacian(f) - 2) + abs(ddx(f) - 2*x - 3*y) + abs(ddx(ddy(f)) - 3))
span = max_of(x) - min_of(y)
samples = inner(x, y) * (abs(sample_cubic(g, x + 0.1, y) - cubic(x + 0.1)) +
                         abs(sample_nearest(g, x + 0.2, y) - g[1,0]))
"""
)toml");
  EXPECT_EQ(fields["area"]["min"], 4);
  EXPECT_LT(fields["slopes"]["max"], 1e-11);
  EXPECT_EQ(fields["span"]["max"], 7.75);
  EXPECT_LT(fields["samples"]["max"], 1e-5);
}

TEST_P(TextSolvers, CountsHaveTheirMeanAndVariance) {
  const nlohmann::json fields = fields_after(R"toml(
domain = { size = [400, 400], spacing = 1, periodic = ["x"] }
solver.time_step = 1
run.steps = 1
field = [{ name = "p" }, { name = "b" }, { name = "p2" }, { name = "b2" }, { name = "net" }]
[[kernel]]
code = """
births = poisson(3.5); hops = binomial(40, 0.25)
p = births; p2 = (births - 3.5)^2
b = hops; b2 = (hops - 10)^2
net = hops[-1,0] - hops
"""
)toml");
  EXPECT_THAT(fields["p"]["mean"].get<double>(), DoubleNear(3.5, 0.02));
  EXPECT_THAT(fields["p2"]["mean"].get<double>(), DoubleNear(3.5, 0.06));
  EXPECT_THAT(fields["b"]["mean"].get<double>(), DoubleNear(10, 0.03));
  EXPECT_THAT(fields["b2"]["mean"].get<double>(), DoubleNear(7.5, 0.12));
  EXPECT_EQ(fields["net"]["mean"], 0) << "a neighbour sees the same draw as the cell itself";
}

TEST(TextSolverInput, MistakesAreNamed) {
  const std::string start =
      "domain = { size = [1, 1], cells = [8, 8] }\nrun.steps = 1\n"
      "solver.time_step = 0.1\nfield = [{ name = 'u' }]\n";
  const std::vector<std::pair<std::string, std::string>> wrong_cases{
      {"kernel = [{ code = 'du_dt = 1' }]", "scheme"},
      {"kernel = [{ code = 'u = 1', scheme = 'rk2' }]", "du_dt"},
      {"kernel = [{ code = 'a = u[5,0]; u = a[5,0]' }]", "add up"},
      {"kernel = [{ code = 'u = ddz(u)' }]", "2-D"},
      {"functions.'f(a)' = 'f(a)'\nkernel = [{ code = 'u = f(u)' }]", "calls itself"},
      {"functions.'sin(a)' = 'a'", "taken"},
      {"probe = [{ name = 'p', point = [0.5, 0.5], fields = ['w'] }]", "\"w\""}};
  const Workspace here;
  for (const auto& [text, says] : wrong_cases) {
    here.write("case.toml", start + text);
    const Result result = here.shell("millrace check case.toml");
    EXPECT_EQ(result.status, 2) << text;
    EXPECT_THAT(result.err, HasSubstr(says)) << text;
  }
}

}  // namespace
}  // namespace millrace::test
