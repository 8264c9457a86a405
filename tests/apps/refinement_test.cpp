// Refined grids through the command: against a uniform fine grid, across a restart, on several
// ranks, and on either device.
#include <fmt/format.h>

#include <numbers>

#include "support/default_runs.hpp"
#include "support/long_runs.hpp"
#include "support/vtk_reading.hpp"

namespace millrace::test {
namespace {

using nlohmann::json;

MILLRACE_DEVICE_SUITE(RefinedRuns);

// The boxes span the periodic axis, touch a wall and the outlet, and cut the rod and the filter.
const std::string busy_channel = R"toml(
domain = { cells = [44, 20, 8], spacing = 0.1, periodic = ["z"] }
fluid.kinematic_viscosity = 0.005
reference = { velocity = 0.5, length = 0.5 }
solver = { time_step = 0.01, smagorinsky = 0.15, precision = "fp64" }
boundary.x_max = { type = "pressure", sponge = 0.6 }
boundary.y_max = { type = "wall", velocity = [0.2, 0, 0] }
opening = [{ name = "jet", face = "x_min", min = [0, 0.2, 0], max = [0, 1.8, 0.8], type = "velocity", flow_rate = "0.5 + 0.05 * sin(t)" }]
body = [{ name = "ball", shape = "sphere", center = [1.3, 0.4, 0.4], radius = 0.17 },
        { name = "rod", shape = "cylinder", center = [3.4, 1.3, 0], radius = 0.22 }]
zone = [{ name = "filter", shape = "box", min = [2.2, -1, -1], max = [2.5, 1, 2], permeability = 0.01 }]
refine = [{ name = "ball", level = 2, around = "ball", margin = 0.1 },
          { name = "exit", level = 1, min = [3.4, 0.8, 0], max = [4.4, 1.5, 0.8] }]
probe = [{ name = "spot", point = [1.55, 0.45, 0.35] }, { name = "across", from = [0.1, 0.1, 0.1], to = [4.3, 1.2, 0.7], points = 30 }]
particles = [{ name = "dust", rate = 400, min = [0.3, 0.3, 0], max = [3.1, 1.1, 0.8], diameter = 0.01, density = 100 }]
run = { steps = 80, ramp_time = 0.3, average_from = 0.4, steady = 1e-9 }
[output]
every_steps = 30
history_every_steps = 10
fields = ["velocity", "vorticity", "T", "mean_velocity", "reynolds_stress", "mean_T"]
surfaces = ["ball", "rod", "y_min"]
[[field]]
name = "T"
initial = "0.1 * x"
conductivity = 0.05
capacity = 2
inside.ball = { conductivity = 3, capacity = 5, source = "4 + t" }
boundary = { y_min.flux = 0.1, jet.value = 0, rod.value = 1 }
buoyancy = { acceleration = [0, 0.1, 0] }
)toml";

const char* const turbulent = "--set fluid.kinematic_viscosity=1e-5 --set solver.wall_model=true ";
const char* const viscous =
    "--set solver.collision=trt --set 'fluid={dynamic_viscosity=\"0.02 + 0.5 / (1 + "
    "shear_rate)\"}' ";
const char* const closed =
    "--set 'opening=[]' --set 'boundary.x_max={type=\"wall\"}' --set 'field.T.boundary={}' ";

TEST_P(RefinedRuns, LegsLeaveTheFilesOfAnUnbrokenRun) {
  for (const std::string& options : {std::string(turbulent) + "--set solver.precision=fp32 ",
                                     std::string(closed) + "--set solver.precision=fp16 "}) {
    const WakeWorkspace here(busy_channel);
    here.must_run(options + "-o whole");
    for (const int steps : {33, 50, 80})
      here.must_run(fmt::format("{}-o legs --resume --set run.steps={}", options, steps));
    EXPECT_EQ(here.differences("whole", "legs", {33, 50}), "") << options;
  }
}

TEST_P(RefinedRuns, RanksAndDevicesAgreeAcrossARestart) {
  if (!has_mpi()) GTEST_SKIP() << "this build has no MPI";
  for (const std::string options : {turbulent, closed, viscous}) {
    const WakeWorkspace here(busy_channel);
    ASSERT_EQ(here.shell("millrace run wake.toml --device cpu -o whole " + options).status, 0);
    here.must_run(options + "-o cut --resume --set run.steps=25", 2);
    here.must_run(options + "-o cut --resume --set run.steps=50", 3);
    here.must_run(options + "-o cut --resume");
    here.expect_same_figures("whole", "cut", 1e-8);
  }
}

// A hot wire in a cooled box. The finer box cuts the plume, and touches a wall.
const std::string hot_wire = R"toml(
domain = { size = [1, 1], cells = [40, 40] }
fluid.kinematic_viscosity = 0.004
body = [{ name = "wire", shape = "cylinder", center = [0.4, 0.3], radius = 0.06 }]
refine = [{ name = "wire", level = 1, min = [0.2, 0], max = [0.65, 0.6] }]
probe = [{ name = "plume", point = [0.42, 0.75] }]
particles = [{ name = "smoke", count = 500, min = [0.1, 0.45], max = [0.9, 0.9] }]
run.end_time = 40
[[field]]
name = "T"
conductivity = 0.005
capacity = 1
inside.wire = { conductivity = 0.1, capacity = 1, source = 2 }
boundary = { x_min.value = 0, x_max.value = 0, y_max.value = 0 }
buoyancy = { acceleration = [0, 1] }
)toml";

TEST_P(RefinedRuns, HeatAndParticlesMatchTheFineGrid) {
  const WakeWorkspace here;
  here.write("wake.toml", hot_wire);
  ASSERT_EQ(here.wake("-o refined").status, 0);
  ASSERT_EQ(here.wake("-o fine --set 'refine=[]' --set 'domain.cells=[80,80]'").status, 0);
  const json refined = here.figures("refined");
  const json fine = here.figures("fine");
  for (const char* const key : {"/fields/T/max", "/fields/T/mean", "/flow/max_velocity",
                                "/flow/fluid_fraction", "/probes/plume/T"})
    EXPECT_THAT(number_at(refined, key), within(0.02, number_at(fine, key))) << key;
  EXPECT_EQ(number_at(refined, "/particles/smoke/count"), 500);
  EXPECT_LT(std::abs(number_at(refined, "/flow/mass_drift")), 1e-5);
}

TEST_P(RefinedRuns, KernelsTakeEachLevelsOwnStepAndPlaces) {
  const json ends = WakeWorkspace(R"toml(
domain = { size = [1, 1], cells = [32, 32] }
solver = { time_step = 0.01, precision = "fp64" }
refine = [{ name = "patch", level = 2, min = [0.4, 0.4], max = [0.6, 0.6] }]
field = [{ name = "T" }, { name = "side" }]
kernel = [{ name = "heat", code = "T = T + dt * x; side = dx" }]
probe = [{ name = "fine", point = [0.5, 0.5] }, { name = "coarse", point = [0.05, 0.5] }]
run.end_time = 1
)toml")
                        .solve();
  EXPECT_NEAR(number_at(ends, "/probes/fine/T"), 0.5, 1e-9);
  EXPECT_NEAR(number_at(ends, "/probes/coarse/T"), 0.05, 1e-9);
  EXPECT_NEAR(number_at(ends, "/probes/fine/side"), 1.0 / 128, 1e-12);
  EXPECT_NEAR(number_at(ends, "/fields/T/mean"), 0.5, 1e-9);
}

TEST_P(RefinedRuns, ALevelMayCoverTheWholeDomain) {
  const json channel = WakeWorkspace(R"toml(
domain = { size = [1, 1], cells = [8, 8], periodic = ["x"] }
fluid = { kinematic_viscosity = 0.1, acceleration = [0.12, 0] }
refine = [{ name = "all", level = 1, min = [0, 0], max = [1, 1] }]
field = [{ name = "T", initial = "y", diffusivity = 0.1 }]
run.end_time = 10
)toml")
                           .solve();
  EXPECT_THAT(number_at(channel, "/flow/mean_velocity/0"), within(0.01, 0.1));
  EXPECT_NEAR(number_at(channel, "/fields/T/mean"), 0.5, 1e-5);
}

TEST_P(RefinedRuns, ParticlesDiffuseAndPushAcrossLevels) {
  const std::string periodic_box = R"toml(
domain = { size = [2, 1], cells = [64, 32], periodic = ["x", "y"] }
fluid.kinematic_viscosity = 0.01
reference.velocity = 1
refine = [{ name = "patch", level = 1, min = [0.8, 0.2], max = [1.3, 0.8] }]
)toml";
  const json spread = WakeWorkspace(periodic_box + R"toml(
initial.velocity = [1, 0]
particles = [{ name = "dye", count = 4000, min = [0.5, 0.5], max = [0.5, 0.5], diffusivity = 0.002 }]
run.end_time = 1
)toml")
                          .solve();
  EXPECT_THAT(number_at(spread, "/particles/dye/position_variance/1"), within(0.07, 2 * 0.002));

  const json pushed = WakeWorkspace(periodic_box + R"toml(
particles = [{ name = "dust", count = 4000, diameter = 0.005, density = 1000, velocity = [1, 0], parcel = 4, coupling = "two_way" }]
run.end_time = 2
)toml")
                          .solve();
  const double mass = 4000 * 4 * 1000 * std::numbers::pi / 6 * std::pow(0.005, 3);
  EXPECT_THAT(number_at(pushed, "/flow/mean_velocity/0"), within(0.003, mass / (mass + 2)));
}

TEST(RefinedCases, CheckListsTheLevels) {
  const WakeWorkspace here(busy_channel);
  const Result result = here.shell("millrace check wake.toml --write-geometry bodies.vtp");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, testing::ContainsRegex("level 2.* cells.*B.*%"));
  EXPECT_GT(read_surface(here / "bodies.vtp").arrays.at("body").size(), 1000U);
}

TEST(RefinedCases, AnOpenStreamStartsInMotion) {
  const auto speed_at_start = [](const std::string& settings) {
    const Workspace here;
    EXPECT_EQ(here.run("airfoil -o out --set run.steps=1 " + settings).status, 0);
    return std::sqrt(2 * here.columns("out/history.csv").at("kinetic_energy").at(0));
  };
  EXPECT_THAT(speed_at_start(""), within(0.001, 0.3));
  EXPECT_LT(speed_at_start("--set 'initial.velocity=[0, 0]'"), 1e-3);
  EXPECT_LT(speed_at_start("--set constants.levels=0"), 1e-3);
}

TEST(RefinedCases, MistakesAreNamedAndNothingIsWritten) {
  const WakeWorkspace here(busy_channel);
  for (const auto& [setting, cause] : std::vector<std::pair<std::string, std::string>>{
           {"refine.exit.min=[5, 0, 0]' --set 'refine.exit.max=[6, 1, 1]",
            "Move it into the domain"},
           {"refine.exit.level=7", "refine.exit.level"},
           {"refine.ball.around=bal", "ball"},
           {"solver.storage=sparse", "refine"},
           {"output.stride=2", "refine"}})
    here.expect_refused(setting, cause);
  const Result huge =
      here.wake("-o out --set 'refine=[{name=\"all\", level=6, min=[0,0,0], max=[4,2,1]}]'");
  EXPECT_NE(huge.status, 0);
  EXPECT_THAT(huge.err, HasSubstr("GiB"));
  EXPECT_FALSE(here.has("out"));
}

}  // namespace
}  // namespace millrace::test
