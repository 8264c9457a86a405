// Interfaces between levels that meet walls: in gaps, in rocks, and on bodies.
#include <fmt/format.h>

#include "support/default_runs.hpp"
#include "support/long_runs.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(RefinedWalls);

/// The case takes its level from the constant L.
nlohmann::json figures_on_level(int level, const std::string& text,
                                const std::string& options = "") {
  return WakeWorkspace(fmt::format("constants.L = {}", level) + text).solve(options);
}

TEST_P(RefinedWalls, AUniformPressureDoesNotPushACutBody) {
  const WakeWorkspace here;
  here.write("wake.toml", R"toml(
domain = { size = [1, 1, 1], cells = [20, 20, 20] }
fluid.kinematic_viscosity = 0.01
solver = { time_step = 0.01, precision = "fp64" }
initial.pressure = "0.1 + 1e-30 * x"
body = [{ name = "ball", shape = "sphere", center = [0.47, 0.52, 0.49], radius = 0.21 }]
refine = [{ name = "corner", level = 1, min = [0, 0, 0], max = [0.55, 0.6, 0.5] }]
run.steps = 10
)toml");
  ASSERT_EQ(here.wake("-o out").status, 0);
  const nlohmann::json ball = here.figures("out")["bodies"]["ball"];
  for (int axis = 0; axis < 3; ++axis) {
    EXPECT_NEAR(ball["force"][axis], 0, 1e-8);
    EXPECT_NEAR(ball["torque"][axis], 0, 1e-8);
  }
}

TEST_P(RefinedWalls, APressureDoesPushACutBodyOntoItsFloor) {
  const std::string rib = R"toml(
domain = { size = [4, 1], spacing = 0.025 }
fluid.kinematic_viscosity = 0.1
boundary = { x_min = { type = "pressure", pressure = 4 }, x_max = { type = "pressure" } }
body = [{ name = "rib", shape = "box", min = [1, -1], max = [1.1, 0.3] }]
refine = [{ name = "tip", level = "L", min = [0.8, 0.15], max = [1.3, 0.5] }]
run.end_time = 5
)toml";
  const char* const lift = "/bodies/rib/force/1";
  EXPECT_THAT(
      number_at(figures_on_level(1, rib), lift),
      within(0.01, number_at(figures_on_level(0, rib, "--set domain.spacing=0.0125"), lift)));
}

TEST_P(RefinedWalls, ABoxThatEndsInAThroatLosesNoFlow) {
  const std::string slot = R"toml(
domain = { size = [4, 1], spacing = 0.0625 }
fluid.kinematic_viscosity = 0.2
boundary = { x_min = { type = "velocity", velocity = ["1.2*y*(1-y)", 0] }, x_max = { type = "pressure" } }
body = [{ name = "low", shape = "box", min = [1.5, -1], max = [2.5, 0.41] },
        { name = "high", shape = "box", min = [1.5, 0.61], max = [2.5, 2] }]
refine = [{ name = "mouth", level = "L", min = [1, 0], max = [2, 1] }]
run = { end_time = 30, average_from = 15 }
)toml";
  for (const char* const options :
       {"", "--set fluid.kinematic_viscosity=0.01", "--set 'body.low.velocity=[0.001, 0]'",
        "--set fluid.kinematic_viscosity=1e-7"})
    EXPECT_THAT(number_at(figures_on_level(1, slot, options), "/openings/x_max/flow_rate_mean"),
                within(0.01, -0.2))
        << options;
}

const std::string grains = R"toml(
domain = { size = [2, 2], cells = [64, 64], periodic = ["x", "y"] }
fluid = { kinematic_viscosity = 0.01, acceleration = [1, 0.3] }
body = [{ name = "rock", shape = "formula", distance = "0.35 - sin(4*pi*x + 0.3) * sin(4*pi*y + 0.5)" }]
refine = [{ name = "patch", level = "L", min = [0.6, 0.6], max = [1.3, 1.3] }]
)toml";

TEST_P(RefinedWalls, APermeabilityDependsLittleOnTheGrid) {
  const std::string text = grains + "run = { end_time = 20, steady = 1e-4 }";
  const double fine =
      number_at(figures_on_level(0, text, "--set 'domain.cells=[192, 192]'"), "/flow/permeability");
  for (const int level : {0, 1})
    EXPECT_THAT(number_at(figures_on_level(level, text), "/flow/permeability"), within(0.04, fine));
}

TEST_P(RefinedWalls, ABoxLeavesACreepingFlowAsItIs) {
  const std::string text = grains + "run = { end_time = 1, steady = 1e-4 }";
  const char* const viscous = "--set fluid.kinematic_viscosity=1";
  EXPECT_THAT(number_at(figures_on_level(1, text, viscous), "/flow/permeability"),
              within(0.005, number_at(figures_on_level(0, text, viscous), "/flow/permeability")));
}

TEST_P(RefinedWalls, TracersKeepUpWithTheFluidInPores) {
  const nlohmann::json rock = figures_on_level(
      1, grains + "particles = [{ name = 'dye', count = 4000 }]\nrun.end_time = 10");
  EXPECT_THAT(number_at(rock, "/particles/dye/mean_velocity/0"),
              within(0.03, number_at(rock, "/flow/mean_velocity/0") /
                               number_at(rock, "/flow/fluid_fraction")));
}

TEST_P(RefinedWalls, ABoxMayEndInTheRigidCoreOfAPaste) {
  const std::string paste = R"toml(
domain = { size = [2, 1], cells = [32, 16], periodic = ["x"] }
fluid = { dynamic_viscosity = "0.02 + 0.05 / (shear_rate + 0.01)", acceleration = [0.4, 0] }
refine = [{ name = "half", level = "L", min = [0, 0], max = [2, 0.5] }]
run.end_time = 50
)toml";
  EXPECT_THAT(number_at(figures_on_level(1, paste), "/flow/max_velocity"),
              within(0.02, number_at(figures_on_level(0, paste), "/flow/max_velocity")));
}

// Only the finer level has cells in the neck.
const std::string necked_vessel = R"toml(
domain = { size = [4, 1], spacing = 0.1 }
fluid.kinematic_viscosity = 0.05
body = [{ name = "neck", shape = "formula", distance = "max(abs(x - 2) - 0.2, 0.045 - abs(y - 0.5))" }]
opening = [{ name = "in", center = [0.5, 0.5], normal = [1, 0], radius = 0.7, type = "velocity", flow_rate = 0.01 },
           { name = "out", center = [3.5, 0.5], normal = [-1, 0], radius = 0.7, type = "pressure" }]
refine = [{ name = "neck", level = "L", min = [1.7, 0.3], max = [2.3, 0.7] }]
run.end_time = 20
)toml";

TEST_P(RefinedWalls, DiscsSealOffTheFluidBehindThem) {
  const nlohmann::json vessel = figures_on_level(2, necked_vessel);
  EXPECT_THAT(number_at(vessel, "/flow/fluid_fraction"), within(0.01, (3 - 0.4 * 0.9) / 4));
  const WakeWorkspace here;
  here.write("wake.toml", "constants.L = 2" + necked_vessel);
  const Result reversed = here.wake("-o out --set 'opening.in.normal=[-1, 0]'");
  EXPECT_THAT(reversed.err, HasSubstr("Reverse its normal"));
}

TEST_P(RefinedWalls, AWarmStartTakesTheFinerLevelsToo) {
  const WakeWorkspace here;
  here.write("wake.toml",
             "constants.L = 2" + necked_vessel + "probe = [{ name = 'jet', point = [2, 0.48] }]");
  ASSERT_EQ(here.wake("-o cold").status, 0);
  ASSERT_EQ(here.wake("-o warm --set initial.from=cold --set run.end_time=0.001").status, 0);
  const char* const speed = "/probes/jet/velocity/0";
  EXPECT_THAT(number_at(here.figures("warm"), speed),
              within(0.2, number_at(here.figures("cold"), speed)));
}

TEST_P(RefinedWalls, AFormulaIsLocatedAsFinelyAsItsCells) {
  const WakeWorkspace here;
  here.write("wake.toml", R"toml(
domain = { size = [8, 8], spacing = 0.5, periodic = ["x", "y"] }
fluid.kinematic_viscosity = 0.1
initial.velocity = [0, 0.1]
body = [{ name = "rod", shape = "formula", distance = "hypot(x - 4.125, y - 4) - 0.3" }]
refine = [{ name = "rod", level = 4, around = "rod" }]
run.end_time = 2
)toml");
  ASSERT_EQ(here.wake("-o out").status, 0);
  const nlohmann::json rod = here.figures("out");
  EXPECT_NEAR(number_at(rod, "/bodies/rod/torque/0") / number_at(rod, "/bodies/rod/force/1"), 0,
              0.03);
}

}  // namespace
}  // namespace millrace::test
