// Discs, Windkessels, zones, varying viscosity and conjugate heat through the command: across a
// restart, on several ranks, in every storage, and on either device.
#include <fmt/format.h>

#include "support/long_runs.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(EngineeringDucts);

// The pipe is askew, so that the discs, the zones and the rod all cross the ranks' borders.
const std::string askew_duct = R"toml(
constants = { a = "1 / sqrt(1.13)", b = "0.3 * a", c = "0.2 * a" }
domain = { size = [2.6, 1.7, 1.5], origin = [-0.31, -0.52, -0.53], spacing = 0.1 }
solver = { time_step = 0.01, precision = "fp64", collision = "regularized" }
fluid.kinematic_viscosity = "0.03 + 0.05 / (1 + shear_rate)"
initial.pressure = 2
probe = [{ name = "core", point = [1, 0.3, 0.2] }, { name = "spot", point = [1.6, 0.5, 0.3] }]
run = { steps = 160, ramp_time = 0.5 }
output = { every_steps = 60, history_every_steps = 20, surfaces = ["rod"] }
[[body]]
name = "rod"
shape = "cylinder"
center = [1, 0.3, 0.2]
radius = 0.22
[[body]]
name = "pipe"
shape = "formula"
distance = "sqrt(abs(x^2 + y^2 + z^2 - (a*x + b*y + c*z)^2)) - 0.47"
invert = true
[[opening]]
name = "inlet"
center = [0, 0, 0]
normal = ["a", "b", "c"]
radius = 0.7
type = "velocity"
flow_rate = "0.1 + 0.03 * sin(3*t)"
profile = "developed"
[[opening]]
name = "outlet"
center = ["2*a", "2*b", "2*c"]
normal = ["-a", "-b", "-c"]
radius = 0.7
type = "pressure"
windkessel = { proximal = 3, compliance = 0.02, distal = 30 }
[[zone]]
name = "filter"
shape = "box"
min = [0.33, -1, -1]
max = [0.62, 2, 2]
permeability = [0.02, 0.01, 0.01]
forchheimer = 2
[[zone]]
name = "fan"
shape = "sphere"
center = [1.5, 0.45, 0.3]
radius = 0.25
acceleration = ["0.5", "0.2 * z", 0]
[[field]]
name = "T"
initial = "1 + 0.1 * x"
conductivity = 0.05
capacity = 2
inside.rod = { conductivity = 3, capacity = 5, source = "4 + t" }
boundary.inlet.value = 1
boundary.pipe = { transfer = 0.5, ambient = 0.5 }
[[field]]
name = "dye"
boundary.rod.value = 1
[[kernel]]
name = "spread"
code = "dye = dye + 0.01 * (dye[1,0,0] + dye[-1,0,0] - 2*dye)"
)toml";

const std::string by_temperature =
    "--set 'fluid.kinematic_viscosity=(0.03 + 0.05 / (1 + shear_rate)) / sqrt(T)' "
    "--set 'zone.fan.acceleration=[\"sin(t)\", 0, 0]' --set run.steady=1e-9 ";

TEST_P(EngineeringDucts, LegsLeaveTheFilesOfAnUnbrokenRun) {
  for (const std::string& options :
       {std::string("--set solver.precision=fp32 "), by_temperature,
        std::string("--set solver.storage=sparse --set solver.collision=trt ")}) {
    const WakeWorkspace here(askew_duct);
    here.must_run(options + "-o whole");
    for (const int steps : {33, 101, 160})
      here.must_run(fmt::format("{}-o legs --resume --set run.steps={}", options, steps));
    EXPECT_EQ(here.differences("whole", "legs", {33, 101}), "") << options;
  }
}

TEST_P(EngineeringDucts, StoragesAgree) {
  for (const std::string& options : {std::string(), by_temperature}) {
    const WakeWorkspace here(askew_duct);
    for (const char* const storage : {"moments", "populations", "sparse"}) {
      here.must_run(fmt::format("{0}-o {1} --set solver.storage={1}", options, storage));
      here.expect_same_figures("moments", storage, 1e-10);
    }
  }
}

TEST_P(EngineeringDucts, RanksAndDevicesAgreeAcrossARestart) {
  if (!has_mpi()) GTEST_SKIP() << "this build has no MPI";
  for (const std::string& options : {std::string(), by_temperature}) {
    const WakeWorkspace here(askew_duct);
    ASSERT_EQ(here.shell("millrace run wake.toml --device cpu -o whole " + options).status, 0);
    here.must_run(options + "-o cut --resume --set run.steps=71 --blocks 2,1,1", 2);
    here.must_run(options + "-o cut --resume --set run.steps=120 --blocks 1,2,2", 4);
    here.must_run(options + "-o cut --resume");
    here.expect_same_figures("whole", "cut", 1e-10);
  }
}

TEST(Ducts, MistakesAreNamedAndNothingIsWritten) {
  const WakeWorkspace here(askew_duct);
  for (const auto& [setting, cause] : std::vector<std::pair<std::string, std::string>>{
           {"opening.inlet.center=[0, 1.1, 0.9]' --set 'opening.inlet.radius=0.1", "cuts no fluid"},
           {"opening.inlet.normal=[-1, -0.3, -0.2]", "faces away"},
           {"opening.inlet.normal=[0, 0, 0]", "normal"},
           {"fluid.kinematic_viscosity=0.03 - 0.1 * shear_rate", "must be positive"},
           {"fluid.kinematic_viscosity=T - 1.1", "must be positive"},
           {"zone.filter.permeability=0", "above 0"},
           {"zone.fan.center=[9, 9, 9]", "zone.fan"},
           {"opening.outlet.windkessel.distal=-1", "above 0"},
           {"field.T.inside.rd={conductivity=1, capacity=1}", "rod"},
           {"initial.from=nowhere", "nowhere"}})
    here.expect_refused(setting, cause);
}

}  // namespace
}  // namespace millrace::test
