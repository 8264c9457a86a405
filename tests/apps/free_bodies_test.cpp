// Bodies that the fluid moves, through the command.
#include <fmt/format.h>

#include <numbers>

#include "support/default_runs.hpp"
#include "support/long_runs.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(MovingFreely);

const std::string dropped_things = R"toml(
domain = { size = [2, 4], origin = [-0.45, 0], spacing = 0.025 }
fluid.kinematic_viscosity = 0.01
run.end_time = 25
[[body]]
name = "brick"
shape = "box"
min = [0.1, 1]
max = [1, 1.3]
free = { density = 3, gravity = [0, -1], angular_velocity = 0.3 }
[[body]]
name = "disc"
shape = "cylinder"
center = [0.55, 2.5]
radius = 0.3
free = { density = 3, gravity = [0, -1], moves = ["y"] }
[[body]]
name = "cork"
shape = "cylinder"
center = [0.55, 3.2]
radius = 0.1
free = { density = 0.1, gravity = [0, -1] }
[[body]]
name = "shelf"
shape = "box"
min = [-1, -1]
max = [2, 0.31]
)toml";

TEST_P(MovingFreely, FreeBodiesComeToRestOnWhatIsBelowThem) {
  const nlohmann::json pile = WakeWorkspace(dropped_things).solve();
  constexpr double half_a_cell = 0.0125;
  EXPECT_NEAR(number_at(pile, "/bodies/brick/position/1"), 0.46, half_a_cell);
  EXPECT_NEAR(number_at(pile, "/bodies/disc/position/1"), 0.91, half_a_cell);
  EXPECT_NEAR(number_at(pile, "/bodies/cork/position/1"), 3.9, half_a_cell);
}

TEST_P(MovingFreely, FormulasWithStepsCarryEachOther) {
  const nlohmann::json pile = WakeWorkspace(R"toml(
domain = { size = [2, 2], spacing = 0.025 }
fluid.kinematic_viscosity = 0.01
run.end_time = 10
body = [{ name = "shelf", shape = "formula", distance = "if(y < 0.31, -1, 1)" },
        { name = "disc", shape = "formula", distance = "if(hypot(x - 1, y - 1) < 0.3, -1, 1)", free = { density = 3, gravity = [0, -1] } }]
)toml")
                                  .solve();
  EXPECT_NEAR(number_at(pile, "/bodies/disc/position/1"), 0.61, 0.0125);
}

TEST_P(MovingFreely, ADiscThatIsPressedIntoAFaceStopsTheRun) {
  const Result result = WakeWorkspace(R"toml(
domain = { size = [4, 2], cells = [64, 32] }
fluid.kinematic_viscosity = 0.02
run.end_time = 5.6
body = [{ name = "disc", shape = "cylinder", center = [1, 1], radius = 0.3, free.density = 2 },
        { name = "ram", shape = "box", min = [2, 0.5], max = [2.3, 1.5], motion.translation = ["-0.3 * t", 0] }]
)toml")
                            .wake("-o out");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("deep in another solid"));
}

TEST_P(MovingFreely, ATumblingTopKeepsItsSpin) {
  const nlohmann::json top = WakeWorkspace(R"toml(
domain = { size = [2, 2, 2], origin = [-1, -1, -1], cells = [24, 24, 24] }
fluid.kinematic_viscosity = 0.01
run.end_time = 50
body = [{ name = "top", shape = "cylinder", center = [0, 0, 0], radius = 0.5, length = 0.3, free = { density = 1e9, angular_velocity = [0.5, 0, 1] } }]
)toml")
                                 .solve();
  const std::vector<double> spin = top.at("bodies").at("top").at("angular_velocity");
  EXPECT_THAT(std::hypot(spin[0], spin[1], spin[2]), within(1e-3, std::hypot(0.5, 1)));
}

TEST_P(MovingFreely, AVelocityAlongALockedAxisIsRefused) {
  WakeWorkspace(dropped_things).expect_refused("body.disc.free.velocity=[1, 0]", "x is locked");
}

TEST_P(MovingFreely, BodiesThatJamInANarrowShaftStayStill) {
  const nlohmann::json jam =
      WakeWorkspace(dropped_things).solve("--set 'domain={size=[1.1, 4], spacing=0.025}'");
  EXPECT_LT(number_at(jam, "/flow/max_velocity"), 0.05);
  EXPECT_GT(number_at(jam, "/time_step"), 1e-3) << "it has diverged, and started again";
}

TEST_P(MovingFreely, SpringsCarryTheWeightLessTheBuoyancy) {
  const nlohmann::json hung = WakeWorkspace(R"toml(
domain = { size = [2, 2, 2], spacing = 0.08 }
fluid = { kinematic_viscosity = 0.02, acceleration = [0, 0, -0.2] }
run.end_time = 30
[[body]]
name = "block"
shape = "box"
min = [0.6, 0.7, 0.9]
max = [1.4, 1.3, 1.3]
free = { mass = 0.5, gravity = [1, 0, -0.2], moves = ["z"], spring = [0, 0, 0.5], damping = [0, 0, 0.5], turns = ["z"], angular_velocity = [0, 0, 1], torsion_spring = [0, 0, 0.1] }
)toml")
                                  .solve();
  EXPECT_NEAR(number_at(hung, "/bodies/block/position/2"), 1.1 - (0.5 - 0.192) * 0.2 / 0.5, 0.02);
  EXPECT_NEAR(number_at(hung, "/bodies/block/position/0"), 1, 1e-6);
  EXPECT_EQ(number_at(hung, "/bodies/block/angle/0"), 0);
  EXPECT_NEAR(number_at(hung, "/bodies/block/angle/2"), 0, 0.5);
}

// Water on such a grid hardly damps the lattice's odd-even mode, which a light body could feed.
TEST_P(MovingFreely, LightBodiesInWaterComeToRestUnderTheLid) {
  const WakeWorkspace here(R"toml(
domain = { size = [0.05, 0.06], cells = [50, 60] }
fluid = { density = 1000, kinematic_viscosity = 1e-6 }
body = [{ name = "cork", shape = "cylinder", center = [0.0232, 0.02], radius = 0.006, free = { density = 100, gravity = [0, -9.81] } }]
run.end_time = 3
)toml");
  for (const int density : {100, 300}) {
    const nlohmann::json end =
        here.solve(fmt::format("--overwrite --set body.cork.free.density={}", density));
    EXPECT_NEAR(number_at(end, "/bodies/cork/position/1"), 0.054, 5e-4);
    EXPECT_NEAR(number_at(end, "/bodies/cork/velocity/1"), 0, 1e-3);
    EXPECT_GT(number_at(end, "/time_step"), 8e-5) << "it has diverged, and started again";
  }
}

// Each is under a cell thick. The first two are thrown end on, at the floor and at the shelf.
TEST_P(MovingFreely, ThinPlatesPassThroughNothing) {
  const nlohmann::json end = WakeWorkspace(R"toml(
domain = { size = [3, 2], spacing = 0.04 }
fluid.kinematic_viscosity = 0.002
run.end_time = 6
body = [
  { name = "dart", shape = "box", min = [0.43, 0.8], max = [0.45, 1.4], free = { density = 20, gravity = [0, -1], turns = false } },
  { name = "nail", shape = "box", min = [1.51, 1.1], max = [1.53, 1.7], free = { density = 20, gravity = [0, -1], turns = false } },
  { name = "leaf", shape = "box", min = [2.2, 0.9], max = [2.8, 0.92], free = { density = 20, gravity = [0, -1], angular_velocity = 2 } },
  { name = "shelf", shape = "box", min = [1, 0.5], max = [3.5, 0.51] }]
)toml")
                                 .solve();
  // Thin solids count as thicker in a contact, so each stops up to a cell and a half short.
  for (const auto& [name, touching] : {std::pair("dart", 0.3), {"nail", 0.81}, {"leaf", 0.52}})
    EXPECT_THAT(number_at(end, fmt::format("/bodies/{}/position/1", name)) - touching,
                testing::AllOf(testing::Gt(0), testing::Lt(0.06)))
        << name;
}

TEST_P(MovingFreely, ALightSheetBesideAWallStaysQuiet) {
  const nlohmann::json end = WakeWorkspace(R"toml(
domain = { size = [0.06, 0.06], cells = [90, 90] }
fluid = { density = 1000, kinematic_viscosity = 1e-6 }
solver.time_step = 9.4e-5
body = [{ name = "sheet", shape = "box", min = [0.015, 0.0585], max = [0.04, 0.0591], free = { density = 100, angular_velocity = 0.2 } }]
run.end_time = 4
)toml")
                                 .solve();
  EXPECT_LT(number_at(end, "/flow/max_velocity"), 2.5e-3) << "faster than its ends at the start";
}

// The walls lie furthest from the fluid's cells when a sheet just covers a row of them, or two.
TEST_P(MovingFreely, ALightSheetAlongTheGridDoesNotRing) {
  const WakeWorkspace here(R"toml(
domain = { cells = [64, 64], spacing = 1, periodic = ["x", "y"] }
fluid.kinematic_viscosity = 1e-5
solver = { time_step = 0.05, collision = "cumulant" }
body = [{ name = "sheet", shape = "box", min = [12, 30], max = [50, 31], free = { density = 1, velocity = [0, 1e-3] } }]
run.end_time = 30
)toml");
  for (const auto& [middle, thickness] : {std::pair{30.5, 0.06}, {30.5, 0.5}, {31, 1.05}}) {
    for (const double density : {0.1, 1.0}) {
      const nlohmann::json end = here.solve(
          fmt::format("--overwrite --set 'body.sheet.min=[12, {}]' --set 'body.sheet.max=[50, {}]' "
                      "--set body.sheet.free.density={}",
                      middle - thickness / 2, middle + thickness / 2, density));
      EXPECT_LT(number_at(end, "/flow/max_velocity"), 1e-3) << thickness << ", " << density;
    }
  }
}

// The body is 3,000 times as dense as the fluid, and makes ten swings.
TEST_P(MovingFreely, SpringsKeepTheirAmplitude) {
  const nlohmann::json end = WakeWorkspace(R"toml(
domain = { size = [1, 1], cells = [48, 48] }
fluid.kinematic_viscosity = 1e-4
run.end_time = 10
[[body]]
name = "bob"
shape = "cylinder"
center = [0.5, 0.5]
radius = 0.1
free = { mass = 100, spring = ["400 * pi^2", 0], velocity = [0.3, 0], torsion_spring = "2 * pi^2", angular_velocity = 1 }
)toml")
                                 .solve();
  EXPECT_THAT(number_at(end, "/bodies/bob/velocity/0"), within(0.01, 0.3));
  EXPECT_THAT(number_at(end, "/bodies/bob/angular_velocity/0"), within(0.01, 1));
}

}  // namespace
}  // namespace millrace::test
