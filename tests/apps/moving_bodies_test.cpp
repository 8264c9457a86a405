// Bodies that move, through the command. `millrace validate` has their accuracy in a flow.
#include <fmt/format.h>

#include <numbers>
#include <numeric>
#include <span>

#include "support/default_runs.hpp"
#include "support/long_runs.hpp"
#include "support/vtk_reading.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(MovingBodies);

// The paddle is thinner than a cell, and the ball crosses a periodic face and lands on the step.
const std::string busy_mixer = R"toml(
domain = { cells = [36, 24, 16], spacing = 0.1, periodic = ["x"] }
fluid.kinematic_viscosity = 1e-5
solver = { time_step = 0.01, precision = "fp64", smagorinsky = 0.1, wall_model = true, collision = "cumulant" }
boundary.z_max.type = "slip"
field = [{ name = "T", initial = "y", diffusivity = 0.01, boundary = { paddle.value = "3 + t", ball.flux = 0.1 } }]
particles = [{ name = "dust", count = 300, diameter = 0.01, density = 10 }]
run = { steps = 90, average_from = 0.3 }
output = { every_steps = 30, history_every_steps = 10 }
[[body]]
name = "paddle"
shape = "box"
min = [1.2, 1.19, 0.4]
max = [2.4, 1.21, 2]
motion = { angle = "50 * t", translation = [0, "0.1 * sin(3*t)", 0] }
[[body]]
name = "ball"
shape = "sphere"
center = [3.4, 0.8, 0.62]
radius = 0.3
free = { density = 8, gravity = [0, 0, -1], velocity = [0.6, 0, -0.2] }
[[body]]
name = "step"
shape = "box"
min = [-0.5, -1, -1]
max = [0.7, 3, 0.2]
)toml";

TEST_P(MovingBodies, LegsLeaveTheFilesOfAnUnbrokenRun) {
  for (const std::string options :
       {"--set solver.precision=fp32 ", "--set solver.precision=fp16 "}) {
    const WakeWorkspace here(busy_mixer);
    here.solve(options, "whole");
    for (const int steps : {33, 50, 90})
      here.solve(fmt::format("{}--resume --set run.steps={}", options, steps), "legs");
    EXPECT_EQ(here.differences("whole", "legs", {33, 50}), "") << options;
  }
}

TEST_P(MovingBodies, RanksAgreeAcrossARestart) {
  if (!has_mpi()) GTEST_SKIP() << "this build has no MPI";
  const WakeWorkspace here(busy_mixer);
  EXPECT_GT(number_at(here.solve("", "whole"), "/bodies/ball/position/0"), 3.6);
  here.solve("--resume --set run.steps=40", "cut", 2);
  here.solve("--resume", "cut", 4);
  here.expect_same_figures("whole", "cut", 1e-8);
}

TEST_P(MovingBodies, TheSurfaceMovesWithItsBody) {
  const WakeWorkspace here(busy_mixer);
  const nlohmann::json summary = here.solve("--set 'output.surfaces=[\"ball\"]'");
  EXPECT_NEAR(number_at(summary, "/bodies/paddle/angle/2"), 45, 1e-9);
  EXPECT_NEAR(number_at(summary, "/bodies/paddle/angular_velocity/2"), 50 * std::numbers::pi / 180,
              1e-9);
  EXPECT_NEAR(here.columns("out/history.csv").at("paddle.position_y").back(),
              1.2 + 0.1 * std::sin(2.7), 1e-6);
  for (const Vec3& point : read_surface(here / "out/surfaces/moving_bodies_000000090.vtp").points)
    EXPECT_NEAR(point[0] - 1.8, point[1] - 1.2 - 0.1 * std::sin(2.7), 0.1);
  EXPECT_TRUE(here.has("out/surface_ball.pvd"));
}

const std::string stirred_cup = R"toml(
domain = { size = [2, 2], origin = [-1, -1], cells = [64, 64] }
fluid.kinematic_viscosity = 0.004
body = [{ name = "bar", shape = "box", min = [-0.6, -0.1], max = [0.6, 0.1], motion.angle = "90 * t" }]
field = [{ name = "dye", initial = "if(y > 0, 1, 0)", diffusivity = 0.003 }]
particles = [{ name = "specks", count = 2000 }]
run.end_time = 10
)toml";

TEST_P(MovingBodies, AStirrerKeepsTheDyeAndHoldsNoParticles) {
  const WakeWorkspace here(stirred_cup);
  const nlohmann::json cup = here.solve("--set 'field.dye.initial=\"if(y > 0.5, 1, 0)\"'");
  EXPECT_THAT(number_at(cup, "/fields/dye/mean"), within(1e-5, 1024.0 / (4096 - 38 * 6)));
  EXPECT_GE(number_at(cup, "/fields/dye/min"), 0);
  EXPECT_LT(number_at(cup, "/fields/dye/max"), 1);
  EXPECT_LT(std::abs(number_at(cup, "/flow/mass_drift")), 1e-3);
  EXPECT_EQ(number_at(cup, "/particles/specks/count"), 2000);
  const Index last = cup.at("steps");
  for (const Vec3& point :
       read_surface(here / fmt::format("out/particles/specks_{:09}.vtp", last)).points)
    EXPECT_GT(std::max(std::abs(point[0]) - 0.6, std::abs(point[1]) - 0.1), -0.01);
}

const std::string annulus = R"toml(
domain = { size = [2.2, 2.2], origin = [-1.1, -1.1], spacing = 0.025 }
fluid.kinematic_viscosity = 0.05
body = [{ name = "rotor", shape = "cylinder", center = [0, 0], radius = 0.5 },
        { name = "housing", shape = "cylinder", center = [0, 0], radius = 1, invert = true }]
field = [{ name = "T", diffusivity = 0.05, boundary = { rotor.value = 1, housing.value = 0 } }]
run.end_time = 10
)toml";

TEST_P(MovingBodies, SpinningWallsGiveTheExactTorqueAndHeat) {
  for (const std::string body : {"rotor", "housing"}) {
    const nlohmann::json gap =
        WakeWorkspace(annulus).solve(fmt::format("--set body.{}.motion.angle=180/pi*t", body));
    EXPECT_THAT(number_at(gap, "/bodies/" + body + "/power"),
                within(0.01, 4 * std::numbers::pi * 0.05 / 3));
    EXPECT_THAT(number_at(gap, "/fields/T/total_flux/rotor"),
                within(0.01, 2 * std::numbers::pi * 0.05 / std::numbers::ln2));
  }
}

TEST_P(MovingBodies, AVesselTakesTheTorqueOfABladeThatReachesIntoIt) {
  const WakeWorkspace here(annulus);
  here.solve(
      "--set 'body=[{name=\"rotor\", shape=\"box\", min=[-1.05, -0.1], max=[1.05, 0.1], "
      "motion.angle=\"60 * t\"}, {name=\"housing\", shape=\"cylinder\", center=[0, 0], radius=1, "
      "invert=true}]' --set 'field=[]' --set run.end_time=9 "
      "--set output.history_every_steps=1");
  const auto columns = here.columns("out/history.csv");
  const auto over_last_half_turn = [&](const std::string& title) {
    const std::vector<double>& values = columns.at(title);
    return std::accumulate(values.end() - std::ssize(values) / 3, values.end(), 0.0);
  };
  EXPECT_THAT(-over_last_half_turn("housing.torque_z"),
              within(0.02, over_last_half_turn("rotor.torque_z")));
}

TEST_P(MovingBodies, ShapesWithNoTrueDistanceFeelTheForceOfABox) {
  const auto drag = [](const std::string& shape) {
    const WakeWorkspace here(R"toml(
domain = { size = [8, 4], spacing = 0.0625, periodic = ["x", "y"] }
fluid.kinematic_viscosity = 0.05
run = { end_time = 4, average_from = 0 }
[[body]]
name = "square"
motion.translation = ["t - sin(pi*t/2) * 2/pi", 0]
)toml" + shape);
    here.write("square.raw", std::string(256, 1));
    return number_at(here.solve(), "/bodies/square/force_mean/0");
  };
  const double of_box = drag("shape = 'box'\nmin = [1.5, 1.5]\nmax = [2.5, 2.5]");
  for (const char* const shape :
       {"shape = 'formula'\ndistance = 'if(max(abs(x - 2), abs(y - 2)) < 0.5, -1, 1)'",
        "shape = 'formula'\ndistance = 'if(abs(x - 2) < 0.5, abs(y - 2) - 0.5, 1)'",
        "shape = 'formula'\ndistance = 'tanh(100 * (max(abs(x - 2), abs(y - 2)) - 0.5))'",
        "shape = 'image'\nfile = 'square.raw'\ndimensions = [16, 16]\ndata_type = 'uint8'\n"
        "voxel_size = 0.0625\norigin = [1.5, 1.5]"})
    EXPECT_THAT(drag(shape), within(0.01, of_box)) << shape;
}

TEST_P(MovingBodies, AnAngleMayWrap) {
  const WakeWorkspace here(stirred_cup);
  here.solve("--set run.end_time=5", "plain");
  here.solve("--set run.end_time=5 --set 'body.bar.motion.angle=mod(90 * t, 360)'", "wrapped");
  EXPECT_NEAR(number_at(here.figures("wrapped"), "/bodies/bar/angle/0"),
              number_at(here.figures("plain"), "/bodies/bar/angle/0"), 1e-9);
}

TEST_P(MovingBodies, AnEccentricRotorKeepsTheMassAndSettles) {
  const WakeWorkspace here(annulus);
  const nlohmann::json end = here.solve(
      "--set 'field=[]' --set domain.spacing=0.05 --set fluid.kinematic_viscosity=0.01 "
      "--set 'body.rotor.center=[0.1, 0]' --set body.rotor.motion.angle=180/pi*t "
      "--set run.end_time=120");
  EXPECT_NEAR(number_at(end, "/flow/mass_drift"), 0, 1e-5);
  const std::vector<double> torques = here.columns("out/history.csv").at("rotor.torque_z");
  EXPECT_THAT(torques.back(), within(1e-3, torques[torques.size() / 2]));
}

// The figure includes the covered cells, which shift it once as the pressure builds up.
TEST_P(MovingBodies, ATurbineKeepsTheMassWithThinAndThickBlades) {
  for (const char* const thickness : {"D/100", "D/5"}) {
    const WakeWorkspace here;
    const auto drift_after = [&](int turns) {
      const Result result = here.run(fmt::format(
          "stirred_tank -o out --overwrite --set constants.cells=32 --set 'field=[]' "
          "--set solver.wall_model=false --set constants.thickness={} --set constants.turns={}",
          thickness, turns));
      EXPECT_EQ(result.status, 0) << result.err;
      return number_at(here.figures("out"), "/flow/mass_drift");
    };
    EXPECT_NEAR(drift_after(12), drift_after(4), 3e-5) << thickness;
  }
}

TEST_P(MovingBodies, APistonMovesAllTheFluidInItsPipe) {
  const WakeWorkspace here(R"toml(
domain = { size = [10, 1], cells = [100, 10] }
fluid.kinematic_viscosity = 0.01
boundary = { x_min.type = "pressure", x_max.type = "pressure", y_min.type = "slip", y_max.type = "slip" }
body = [{ name = "piston", shape = "box", min = [4.5, -1], max = [5.5, 2], motion.translation = ["0.2 * sin(pi*t)^4", 0] }]
probe = [{ name = "far", point = [9, 0.5] }]
run.end_time = 1.5
)toml");
  here.solve();
  const auto history = here.columns("out/history.csv");
  for (std::size_t row = 0; row < history.at("time").size(); ++row)
    EXPECT_NEAR(history.at("far.velocity_x")[row], history.at("piston.velocity_x")[row], 0.025);
}

TEST_P(MovingBodies, ARotorWithThreeBladesTurnsAboutItsHub) {
  const nlohmann::json end =
      WakeWorkspace(stirred_cup)
          .solve(
              "--set 'body=[{name=\"fan\", shape=\"formula\", motion.angle=\"90*t\", "
              "distance=\"hypot(x, y) - 0.4 - 0.2 * cos(3 * atan2(y, x))\"}]' --set "
              "run.end_time=1");
  // The middle of its bounds starts on the x axis, and a quarter turn takes it to the y axis.
  EXPECT_NEAR(number_at(end, "/bodies/fan/position/0"), 0, 3e-3);
  EXPECT_GT(number_at(end, "/bodies/fan/position/1"), 0.05);
}

TEST_P(MovingBodies, ParticlesThatStickToABodyCountAsRemoved) {
  const nlohmann::json specks =
      WakeWorkspace(stirred_cup)
          .solve(
              "--set 'particles=[{name=\"specks\", count=500, diameter=0.05, density=1000, "
              "walls=\"stick\"}]' --set run.end_time=2")
          .at("particles")
          .at("specks");
  EXPECT_GT(number_at(specks, "/removed"), 20);
  EXPECT_EQ(number_at(specks, "/removed") + number_at(specks, "/count"), 500);
}

TEST_P(MovingBodies, TheWallModelGivesTheTorqueOfASlidingCylinder) {
  const auto torque = [](const std::string& setting) {
    const WakeWorkspace here(annulus);
    here.solve(
        "--set 'field=[]' --set fluid.kinematic_viscosity=1e-6 --set solver.wall_model=true "
        "--set run.end_time=20 --set output.history_every_steps=1 --set 'body.rotor." +
        setting + "'");
    const std::vector<double> torques = here.columns("out/history.csv").at("rotor.torque_z");
    return std::accumulate(torques.end() - 2000, torques.end(), 0.0) / 2000;
  };
  EXPECT_THAT(torque("motion.angle=180/pi*t"), within(0.2, torque("velocity=[\"-y\", \"x\"]")));
}

// The two walls sample the flow at different heights, so they can agree only once the layer has
// grown well past both.
TEST_P(MovingBodies, TheWallModelGivesTheFrictionOfASlidingWall) {
  const auto friction = [](const std::string& setting) {
    const WakeWorkspace belt(R"toml(
domain = { size = [1, 1], spacing = 0.025, periodic = ["x"] }
fluid.kinematic_viscosity = 1e-6
solver.wall_model = true
body = [{ name = "belt", shape = "formula", distance = "y - 0.21" }]
run.end_time = 20
)toml");
    return number_at(belt.solve("--set 'body.belt." + setting + "'"), "/bodies/belt/force/0");
  };
  EXPECT_THAT(friction("motion.translation=[\"t\", 0]"), within(0.03, friction("velocity=[1, 0]")));
}

// The grid resolves none of this flow's boundary layers.
const std::string open_water = R"toml(
domain = { cells = [96, 160], spacing = 1, periodic = ["x", "y"] }
fluid.kinematic_viscosity = 1e-4
run = { end_time = 120, average_from = 20 }
body = [{ name = "foil", shape = "formula", distance = "3 * (hypot((x - 30.2) / 3, (y - 40) / 24) - 1)" }]
)toml";
const std::string towed_askew = "--set 'body.foil.motion.translation=[\"0.15 * t\", \"t\"]' ";

TEST_P(MovingBodies, TheForceOnABladeIsTheMomentumThatTheFluidGains) {
  for (const char* const is_modelled : {"false", "true"}) {
    const nlohmann::json run =
        WakeWorkspace(open_water)
            .solve(towed_askew +
                   "--set 'body.foil.distance=max(abs(x - 30) - 0.05, abs(y - 40) - 8.2)' " +
                   "--set run.average_from=0 --set solver.wall_model=" + is_modelled);
    for (const std::string axis : {"0", "1"})
      EXPECT_THAT(-120 * number_at(run, "/bodies/foil/force_mean/" + axis),
                  within(0.03, 96 * 160 * number_at(run, "/flow/mean_velocity/" + axis)))
          << is_modelled << ", axis " << axis;
  }
}

TEST_P(MovingBodies, AModelledFoilHasTheSameForceTowedAndHeld) {
  const auto force = [](const std::string& options) {
    const nlohmann::json run =
        WakeWorkspace(open_water).solve(options + "--set solver.wall_model=true");
    return Vec3{number_at(run, "/bodies/foil/force_mean/0"),
                number_at(run, "/bodies/foil/force_mean/1"), 0};
  };
  const Vec3 held = force("--set 'initial.velocity=[-0.15, -1]' ");
  EXPECT_LT(norm(force(towed_askew) - held), 0.1 * norm(held));
}

// The foil crosses a row of cells at the same moment between any two samples.
TEST_P(MovingBodies, MeansComeFromEveryStepAndRowsOfCellsCauseNoSpikes) {
  const WakeWorkspace here(open_water);
  const std::string towed =
      "--set 'body.foil.motion.translation=[0, \"t\"]' --set 'body.foil.torque_center=[0, 0]' "
      "--set solver.time_step=0.05 --set run.average_every_steps=20 "
      "--set output.history_every_steps=1 ";
  const nlohmann::json run = here.solve(towed + "--set solver.wall_model=true");
  const auto columns = here.columns("out/history.csv");
  const auto window = [&](const std::string& title) {
    return std::span(columns.at(title)).last(2001);
  };
  const auto mean = [&](const std::string& title) {
    return std::accumulate(window(title).begin(), window(title).end(), 0.0) / 2001;
  };
  EXPECT_THAT(number_at(run, "/bodies/foil/power_mean"), within(0.02, mean("foil.power")));
  EXPECT_THAT(number_at(run, "/bodies/foil/torque_mean/0"), within(1e-6, mean("foil.torque_z")));

  const auto scatter = [](std::span<const double> forces) {
    const double sum = std::accumulate(forces.begin(), forces.end(), 0.0);
    return std::sqrt(
        std::inner_product(forces.begin(), forces.end(), forces.begin(), -sum * sum / 2001));
  };
  here.solve(towed + "--set solver.wall_model=false", "plain");
  const std::vector<double> plain = here.columns("plain/history.csv").at("foil.force_y");
  EXPECT_LT(scatter(window("foil.force_y")), 1.5 * scatter(std::span(plain).last(2001)));
}

const std::string travelling_disc = R"toml(
domain = { size = [4, 2], spacing = 0.05 }
fluid.kinematic_viscosity = 0.02
boundary = { x_min.type = "pressure", x_max.type = "pressure" }
body = [{ name = "disc", shape = "cylinder", center = [1, 1], radius = 0.25, motion.translation = ["t", 0] }]
run.end_time = 5
output.every = 0.5
)toml";

TEST_P(MovingBodies, ARunThatCannotGoOnSaysWhyAndKeepsItsOutput) {
  for (const auto& [setting, cause] : std::vector<std::pair<std::string, std::string>>{
           {"run.seed=0", "has left the domain"},
           {"body.disc.motion.translation=[\"t*sqrt(2 - t)/2\", 0]", "no longer finite"},
           {"refine=[{name=\"near\", level=1, around=\"disc\", margin=0.7}]",
            "level of refinement"}}) {
    const WakeWorkspace here(travelling_disc);
    const Result result = here.wake("-o out --set '" + setting + "'");
    EXPECT_NE(result.status, 0) << setting;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_GT(here.columns("out/history.csv").at("time").back(), 0.4) << setting;
    EXPECT_EQ(here.figures("out").at("status"), "stopped") << setting;
  }
}

TEST_P(MovingBodies, ABodyThatSpeedsUpGetsAShorterStep) {
  const nlohmann::json thrown =
      WakeWorkspace(travelling_disc)
          .solve(
              "--set 'body=[{name=\"disc\", shape=\"cylinder\", center=[1, 1], radius=0.25, "
              "free.density=1}]' "
              "--set 'boundary.x_min.pressure=20' --set reference='{velocity=0.05, length=1}' "
              "--set run.end_time=0.8");
  EXPECT_LT(number_at(thrown, "/bodies/disc/velocity/0") * number_at(thrown, "/time_step") / 0.05,
            0.18);
  EXPECT_GT(number_at(thrown, "/bodies/disc/velocity/0"), 3);
}

TEST(MovingCases, MistakesAreNamed) {
  const WakeWorkspace here(travelling_disc);
  for (const auto& [setting, cause] : std::vector<std::pair<std::string, std::string>>{
           {"body.disc.velocity=[1, 0]", "stays in place"},
           {"body.disc.motion.axis=[1, 0, 0]", "about z"},
           {"body.disc.motion.angle=x", "angle"},
           {"body.disc.motion.angle=1/t", "not finite"},
           {"body.disc.radius=0.01", "two cells"},
           {"body.disc.center=[9, 1]", "starts outside"},
           {"body.disc.free={density=-1}", "density"},
           {"solver.collision=trt", "moving bodies"}})
    here.expect_refused(setting, cause);
}

TEST(MovingCases, CheckWritesTheSurfaceOfAMovingBody) {
  const WakeWorkspace here(travelling_disc);
  ASSERT_EQ(here.shell("millrace check wake.toml --write-geometry disc.vtp").status, 0);
  const std::vector<Vec3> points = read_surface(here / "disc.vtp").points;
  EXPECT_GT(points.size(), 30U);
  for (const Vec3& point : points) EXPECT_NEAR(std::hypot(point[0] - 1, point[1] - 1), 0.25, 0.01);
}

TEST(MovingCases, AVelocityThroughABodyPointsToMotion) {
  const auto warnings = [](const std::string& velocity) {
    return WakeWorkspace(annulus)
        .shell("millrace check wake.toml --set 'body.rotor.velocity=" + velocity + "'")
        .err;
  };
  EXPECT_THAT(warnings("[1, 0]"), HasSubstr("`motion`"));
  EXPECT_THAT(warnings("[\"if(t < 2, sin(pi*t/2), 0)\", 0]"), HasSubstr("`motion`"));
  EXPECT_THAT(warnings("[\"-y\", \"x\"]"), testing::Not(HasSubstr("`motion`")));
  EXPECT_THAT(warnings("[\"x\", \"y\"]"), testing::Not(HasSubstr("`motion`")));
}

}  // namespace
}  // namespace millrace::test
