// What the output folder holds.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/vtk_reading.hpp"

namespace millrace::test {
namespace {

using nlohmann::json;

MILLRACE_DEVICE_SUITE(Output);

// This flow is linear in space, so that differences and interpolation are exact.
const std::string linear_flow = R"toml(
domain = { cells = [7, 5, 11], spacing = 0.25, origin = [-1, 20, 0.5] }
fluid = { kinematic_viscosity = 2, density = 900 }
solver = { time_step = 1e-3, precision = "fp64" }
initial = { velocity = ["y - 20", "2*z", "3*x"], pressure = "1e5 + x + 10*y + 100*z" }
probe = [{ name = "line", from = [-1, 20.3, 1], to = [0.75, 21, 2], points = 4 }, { name = "spot", point = [0.1, 21, 3] }]
output.fields = ["velocity", "pressure", "vorticity", "q_criterion", "solid"]
run.steps = 0
)toml";

TEST_P(Output, FieldsAreInTheCasesUnitsAtTheCasesCoordinates) {
  const Workspace here;
  here.write("linear.toml", linear_flow);
  ASSERT_EQ(here.run("linear.toml").status, 0);
  const ImageFile image = read_image(read_series(here / "out/linear/fields.pvd").at(0).file);
  ASSERT_EQ(image.points.size(), 7U * 5 * 11);
  EXPECT_EQ(image.points.front(), (Vec3{-0.875, 20.125, 0.625}));
  EXPECT_EQ(image.points.back(), (Vec3{0.625, 21.125, 3.125}));
  for (std::size_t i = 0; i < image.points.size(); ++i) {
    const auto [x, y, z] = image.points[i].entries;
    ASSERT_LT(norm(image.arrays.at("velocity")[i] - Vec3{y - 20, 2 * z, 3 * x}), 1e-12);
    ASSERT_NEAR(image.arrays.at("pressure")[i][0], 1e5 + x + 10 * y + 100 * z, 1e-8);
    ASSERT_LT(norm(image.arrays.at("vorticity")[i] - Vec3{-2, -3, -1}), 1e-11);
    ASSERT_EQ(image.arrays.at("solid")[i][0], 0);
  }
}

TEST_P(Output, QCriterionOfARigidRotationIsItsRateSquared) {
  const Workspace here;
  here.write("linear.toml", linear_flow);
  ASSERT_EQ(here.run("linear.toml --set 'initial.velocity=[\"-3*z\", 0, \"3*x\"]'").status, 0);
  const ImageFile image = read_image(here / "out/linear/fields/fields_000000000.vti");
  for (const Vec3& q : image.arrays.at("q_criterion")) ASSERT_NEAR(q[0], 9, 1e-10);
}

TEST_P(Output, ProbesReadTheFlowRightUpToTheFaces) {
  const Workspace here;
  here.write("linear.toml", linear_flow);
  ASSERT_EQ(here.run("linear.toml").status, 0);
  EXPECT_THAT(here.read("out/linear/probe_line.csv"),
              testing::StartsWith("x,y,z,velocity_x,velocity_y,velocity_z,pressure\n-1,20.3,1,"));
  auto line = here.columns("out/linear/probe_line.csv");
  ASSERT_EQ(line["x"].size(), 4U);
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(line["velocity_z"][i], 3 * line["x"][i], 1e-10);
  EXPECT_NEAR(json::parse(here.read("out/linear/summary.json"))["probes"]["spot"]["pressure"],
              100510.1, 1e-8);
}

const std::string short_cylinder =
    "cylinder --set constants.cells_across=10 --set run.end_time=0.5 --set run.average_from=0.4 "
    "--set output.from=0.2 "
    "--set output.every=0.125 --set 'initial.velocity=[\"0.01 * rand()\", 0]' --set run.seed=7 ";

TEST_P(Output, TheSummarySaysWhetherStepsWereFused) {
  const Workspace here;
  for (const int cells : {100, 1000}) {
    const Result result =
        here.run(fmt::format("cavity --overwrite --set run.steps=4 --set 'output.fields=[]' --set "
                             "'domain.cells=[{0},{0}]'",
                             cells));
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(json::parse(here.read("out/cavity/summary.json"))["fused_steps"],
              cells == 1000 && default_device().is_cuda() ? 2 : 1);
  }
}

TEST_P(Output, HistoryAndSummaryAgree) {
  const Workspace here;
  ASSERT_EQ(
      here.run(short_cylinder + "--set output.history_every_steps=1 --set fluid.density=3").status,
      0);
  EXPECT_THAT(here.read("out/cylinder/history.csv"),
              testing::StartsWith("step,time,kinetic_energy,cylinder.force_x,"));
  auto history = here.columns("out/cylinder/history.csv");
  const json summary = json::parse(here.read("out/cylinder/summary.json"));
  const json& body = summary["bodies"]["cylinder"];
  ASSERT_EQ(history["step"].size(), 1001U);
  EXPECT_EQ(summary["steps"], 1000);
  EXPECT_EQ(summary["cells"], json({220, 41}));
  EXPECT_EQ(summary["device"], default_device().name());
  EXPECT_EQ(summary["flow"]["kinetic_energy"], history["kinetic_energy"].back());
  EXPECT_EQ(summary["probes"]["front"]["pressure"], history["front.pressure"].back());
  EXPECT_EQ(summary["openings"]["x_max"]["flow_rate"], history["x_max.flow_rate"].back());
  EXPECT_NEAR(summary["openings"]["x_min"]["flow_rate"], 0.41, 1e-6);
  EXPECT_DOUBLE_EQ(body["cd"], body["force"][0].get<double>() / (3 * 0.1 / 2));
  EXPECT_EQ(body["torque"].size(), 1U);
  const std::vector<double> window(history["cylinder.cd"].begin() + 800,
                                   history["cylinder.cd"].end());
  EXPECT_NEAR(body["cd_mean"], std::accumulate(window.begin(), window.end(), 0.0) / 201, 1e-12);
  EXPECT_EQ(body["cd_max"], std::ranges::max(window));

  std::vector<double> times;
  for (const SeriesEntry& frame : read_series(here / "out/cylinder/fields.pvd"))
    times.push_back(frame.time);
  EXPECT_THAT(times, testing::Pointwise(testing::DoubleNear(1e-12), {0.2, 0.325, 0.45, 0.5}));
  EXPECT_GT(read_png(here / "out/cylinder/preview.png").width, 500);
}

TEST_P(Output, TheSavedCaseRepeatsTheRunExactlyAndAnotherSeedDoesNot) {
  const Workspace here;
  ASSERT_EQ(here.run(short_cylinder + "-o first").status, 0);
  ASSERT_EQ(here.run("first/case.toml -o second --threads 1").status, 0);
  ASSERT_EQ(here.run("first/case.toml -o third --set run.seed=8").status, 0);
  EXPECT_EQ(here.read("second/history.csv"), here.read("first/history.csv"));
  EXPECT_EQ(here.read("second/case.toml"), here.read("first/case.toml"));
  EXPECT_NE(here.read("third/history.csv"), here.read("first/history.csv"));
}

TEST_P(Output, NoFieldsMeansNoFrames) {
  const Workspace here;
  ASSERT_EQ(here.run("taylor_green --set run.steps=2 --set 'output.fields=[]'").status, 0);
  EXPECT_FALSE(here.has("out/taylor_green/fields") || here.has("out/taylor_green/fields.pvd"));
  EXPECT_TRUE(here.has("out/taylor_green/preview.png"));
}

}  // namespace
}  // namespace millrace::test
