// Geometry files, openings, fields, means and surfaces through the command: across a restart, on
// several ranks, and on either device.
#include <fmt/format.h>

#include "support/long_runs.hpp"
#include "support/meshes.hpp"
#include "support/vtk_reading.hpp"

namespace millrace::test {
namespace {

using nlohmann::json;

MILLRACE_DEVICE_SUITE(Engineering);

const std::string plant = R"toml(
domain = { cells = [29, 13, 11], spacing = 0.1, periodic = ["z"] }
fluid = { kinematic_viscosity = 0.005 }
reference = { velocity = 0.5, length = 0.5, area_of = "part" }
solver = { time_step = 0.01, smagorinsky = 0.2, precision = "fp64" }
boundary.x_max = { type = "pressure", sponge = 0.6 }
boundary.y_max = { type = "wall", velocity = [0.2, 0, 0] }
probe = [{ name = "spot", point = [1.95, 0.65, 0.55] }]
run = { steps = 200, ramp_time = 0.9, average_from = 0.7, steady = 1e-9 }
[output]
every_steps = 60
history_every_steps = 20
fields = ["velocity", "T", "dye", "mean_velocity", "mean_pressure", "reynolds_stress", "mean_T"]
surfaces = ["part", "y_min"]
[[body]]
name = "part"
shape = "mesh"
file = "part.stl"
scale = 0.001
rotate = [10, 20, 30]
translate = [1.4, 0.6, 0.2]
[[opening]]
name = "jet"
face = "x_min"
center = [0, 0.6, 0.5]
radius = 0.4
type = "velocity"
flow_rate = "0.2 + 0.05 * sin(t)"
[[field]]
name = "T"
initial = "0.1 * rand()"
diffusivity = 0.1
boundary = { part.value = "1 + t", y_min.flux = 0.1, jet.value = 0 }
buoyancy = { acceleration = [0, 0.1, 0] }
[[field]]
name = "dye"
boundary.jet.value = 1
)toml";

const char* const modelled_walls =
    "--set fluid.kinematic_viscosity=1e-5 --set solver.wall_model=true ";

class Plant : public WakeWorkspace {
 public:
  Plant() {
    write("wake.toml", plant);
    write("part.stl", as_binary_stl(box_mesh({-300, -200, -250}, {300, 200, 250})));
  }

  void expect_same_to_round_off(const std::string& first, const std::string& second) const {
    expect_same_figures(first, second, 1e-11);
    const auto last = [&](const std::string& pvd) { return read_series(*this / pvd).back().file; };
    const ImageFile frame = read_image(last(second + "/fields.pvd"));
    for (const auto& [name, values] : read_image(last(first + "/fields.pvd")).arrays) {
      for (std::size_t i = 0; i < values.size(); ++i)
        ASSERT_LT(norm(frame.arrays.at(name).at(i) - values[i]), 1e-11) << second << name;
    }
    const SurfaceFile surface = read_surface(last(second + "/surface_part.pvd"));
    ASSERT_EQ(surface.arrays.size(), 10U);
    for (const auto& [name, values] : read_surface(last(first + "/surface_part.pvd")).arrays)
      EXPECT_THAT(surface.arrays.at(name), testing::Pointwise(testing::DoubleNear(1e-10), values));
  }
};

TEST_P(Engineering, LegsLeaveTheFilesOfAnUnbrokenRun) {
  const Plant here;
  for (const std::string solver :
       {"--set solver.precision=fp32 ", "--set solver.collision=cumulant ", modelled_walls,
        "--set solver.precision=fp16 --set boundary.x_max.type=outflow "}) {
    ASSERT_EQ(here.shell("rm -rf whole legs; " + here.command(solver + "-o whole")).status, 0);
    for (const int steps : {33, 101, 120, 200})
      ASSERT_EQ(
          here.wake(fmt::format("{}-o legs --resume --set run.steps={}", solver, steps)).status, 0);
    EXPECT_EQ(here.differences("whole", "legs", {33, 101}), "") << solver;
  }
}

TEST_P(Engineering, RanksAndDevicesAgreeAcrossARestart) {
  if (!has_mpi()) GTEST_SKIP() << "this build has no MPI";
  for (const std::string solver : {"", modelled_walls}) {
    const Plant here;
    ASSERT_EQ(here.shell("millrace run wake.toml --device cpu -o whole " + solver).status, 0);
    ASSERT_EQ(here.wake(solver + "-o cut --resume --set run.steps=101 --blocks 3,1,1", 3).status,
              0);
    ASSERT_EQ(here.wake(solver + "-o cut --resume --set run.steps=150 --blocks 1,2,2", 4).status,
              0);
    ASSERT_EQ(here.wake(solver + "-o cut --resume").status, 0);
    here.expect_same_to_round_off("whole", "cut");
  }
}

TEST(EngineeringCases, AResumeGoesByWhatFilesHoldAndKeepsItsMeans) {
  const Plant here;
  ASSERT_EQ(here.wake("-o whole").status, 0);
  ASSERT_EQ(here.wake("-o legs --resume --set run.steps=90").status, 0);
  ASSERT_EQ(here.shell("mv part.stl moved.stl").status, 0);
  here.write("part.stl", as_binary_stl(box_mesh({-300, -200, -250}, {300, 201, 250})));
  EXPECT_THAT(here.wake("-o legs --resume").err, HasSubstr("body.part.file has changed"));
  const std::string moved = "-o legs --resume --set body.part.file=moved.stl ";
  ASSERT_EQ(here.wake(moved + "--set run.steps=110 --set 'output.fields=[]'").status, 0);
  EXPECT_THAT(here.wake(moved + "--set 'output.fields=[\"mean_dye\"]'").err,
              HasSubstr("cannot be added"));
  ASSERT_EQ(here.wake(moved).status, 0);
  EXPECT_EQ(here.differences("whole", "legs", {90, 110}), "");
}

TEST(EngineeringCases, ResultsNameEachOpeningFieldAndSurface) {
  const Plant here;
  ASSERT_EQ(here.wake("-o run").status, 0);
  const json summary = here.figures("run");
  auto history = here.columns("run/history.csv");
  EXPECT_NEAR(summary["openings"]["jet"]["flow_rate"], 0.2 + 0.05 * std::sin(1.995), 1e-12);
  EXPECT_EQ(history["jet.pressure"].back(), summary["openings"]["jet"]["pressure"]);
  EXPECT_NEAR(summary["fields"]["T"]["flux"]["y_min"], 0.1, 1e-12);
  EXPECT_EQ(history["T.flux.part"].back(), summary["fields"]["T"]["flux"]["part"]);
  EXPECT_EQ(history["spot.T"].back(), summary["probes"]["spot"]["T"]);
  EXPECT_NEAR(read_surface(read_series(here / "run/surface_y_min.pvd").at(4).file).area, 2.9 * 1.1,
              1e-9);
  // The saved case repeats the run from anywhere.
  ASSERT_EQ(here.shell("cd run; millrace run case.toml --device cpu -o ../again").status, 0);
  EXPECT_EQ(here.differences("run", "again"), "");
}

TEST(EngineeringCases, CheckDescribesBodiesAndWritesThem) {
  const Plant here;
  const std::string check =
      "millrace check wake.toml --set 'body.part.rotate=[0,0,0]' --set "
      "'body.part.translate=[1.4,0.6,0.55]' ";
  const Result result = here.shell(check + "--write-geometry a.vtp");
  EXPECT_THAT(result.out, HasSubstr("part: 120 cells, volume 0.12"));
  EXPECT_THAT(result.out,
              HasSubstr("from (1.1, 0.4, 0.3) to (1.7, 0.8, 0.8), 6.0 x 4.0 x 5.0 cells"));
  EXPECT_NEAR(read_surface(here / "a.vtp").area, 2 * (0.24 + 0.3 + 0.2), 1e-9);
  ASSERT_EQ(here.shell(check + "--write-geometry a.vti").status, 0);
  EXPECT_EQ(std::ranges::count(read_image(here / "a.vti").arrays.at("solid"), Vec3{1, 0, 0}), 120);
  EXPECT_THAT(here.shell(check + "--set body.part.scale=1").err, HasSubstr("scale = 0.001"));
  here.write("part.stl", "");
  const Result refused = here.shell(check);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, testing::ContainsRegex("wake.toml:[0-9]+: body.part.file: .*empty"));
}

TEST(EngineeringCases, ACopiedCaseBringsItsModelAndATunnelTakesAnyMesh) {
  const Plant here;
  ASSERT_EQ(here.shell("millrace new porous mine/rock.toml").status, 0);
  EXPECT_THAT(here.shell("millrace check mine/rock.toml").out, HasSubstr("48 x 48 x 48"));
  here.write("mine/car.stl", "precious");
  EXPECT_EQ(here.shell("millrace new wind_tunnel mine/").status, 2);
  EXPECT_EQ(here.read("mine/car.stl"), "precious");
  EXPECT_THAT(here.shell("millrace check wind_tunnel --set body.model.file=part.stl").out,
              testing::ContainsRegex("area +3.52"));  // the box is 2.1 high, and 1.68 wide
  EXPECT_EQ(here.shell("millrace check airfoil --set body.wing.naca=0012").status, 0);
}

TEST_P(Engineering, AFieldNeedsNoFlow) {
  const Workspace here;
  here.write("rod.toml", R"toml(
domain = { size = [1, 0.2], cells = [20, 4] }
field = [{ name = "T", diffusivity = 2, boundary = { x_min.value = 1, x_max.value = 0 } }]
probe = [{ name = "line", from = [0.25, 0.1], to = [0.75, 0.1], points = 3 }]
run = { end_time = 100, steady = 1e-6 }
)toml");
  ASSERT_EQ(here.run("rod.toml -o run --resume --set run.steps=55").status, 0);
  ASSERT_EQ(here.run("rod.toml -o run --resume").status, 0);
  const json summary = json::parse(here.read("run/summary.json"));
  EXPECT_EQ(summary["status"], "steady");
  EXPECT_NEAR(summary["fields"]["T"]["flux"]["x_min"], 2, 1e-4);
  EXPECT_THAT(here.columns("run/probe_line.csv")["T"],
              testing::Pointwise(testing::DoubleNear(1e-5), {0.75, 0.5, 0.25}));
  EXPECT_THAT(here.run("rod.toml --set field.T.advect=true").err, HasSubstr("needs a flow"));
  EXPECT_THAT(here.run("rod.toml --set field.T.boundary.xmin.value=1").err, HasSubstr("x_min"));
  EXPECT_EQ(here.run("rod.toml --set 'field.T.boundary.x_min.value=sqrt(0.01-t)'").status, 3);
}

}  // namespace
}  // namespace millrace::test
