// Each mistake gets exit 2 and one message with the file, line, key and remedy, and writes nothing.
#include "support/command.hpp"

namespace millrace::test {
namespace {

const std::string good_case = R"([constants]
H = 1
[domain]
size = [2, "H"]
cells = [20, 10]
[fluid]
kinematic_viscosity = 0.01
[reference]
velocity = 1
length = 1
[boundary]
x_min = { type = "velocity", velocity = [1, 0] }
x_max = { type = "pressure", pressure = 0 }
[[body]]
name = "ball"
shape = "sphere"
center = [1, 0.5]
radius = 0.2
[[probe]]
name = "wake"
point = [1.5, 0.5]
[run]
steps = 10
)";

struct Mistake {
  std::string name;
  std::string right;
  std::string wrong;
  std::string place;
  std::string remedy;
};

const std::vector<Mistake> mistakes{
    {"unknown_key", "kinematic_viscosity", "kinematic_viscosty", "7: fluid.kinematic_viscosty",
     "Did you mean \"kinematic_viscosity\""},
    {"unknown_table", "[fluid]", "[fluids]", "6: fluids", "Did you mean \"fluid\""},
    {"unknown_word", "\"pressure\",", "\"presure\",", "13: boundary.x_max.type",
     "Did you mean \"pressure\""},
    {"unknown_face", "x_max =", "z_max =", "13: boundary.z_max", "unknown key"},
    {"syntax", "radius = 0.2", "radius = 0,2", "18: `radius = 0,2`", "numbers like 0.5"},
    {"wrong_type", "radius = 0.2", "radius = true", "18: body.ball.radius", "Give a number"},
    {"list_for_number", "steps = 10", "steps = [10]", "23: run.steps", "Give a number"},
    {"table_for_list", "[[body]]", "[body]", "14: body", "[[body]]"},
    {"vector_length", "center = [1, 0.5]", "center = [1, 0.5, 0]", "17: body.ball.center",
     "Give 2"},
    {"negative", "= 0.01", "= -0.01", "7: fluid.kinematic_viscosity", "above 0"},
    {"not_a_number", "= 0.01", "= nan", "7: fluid.kinematic_viscosity", "finite"},
    {"infinite_formula", "radius = 0.2", "radius = \"1/(H-1)\"", "18: body.ball.radius", "finite"},
    {"fractional_count", "steps = 10", "steps = 10.5", "23: run.steps", "whole number"},
    {"bad_formula", "\"H\"]", "\"2*J\"]", "4: domain.size", "unknown name \"J\""},
    {"constant_cycle", "H = 1", "H = \"2*G\"\nG = \"H\"", "3: constants.G", "in terms of itself"},
    {"constant_name", "H = 1", "H = 1\nt = 2", "3: constants.t", "cannot name a constant"},
    {"not_cubes", "[20, 10]", "[20, 12]", "5: domain.cells", "cells = [20, 10]"},
    {"not_whole", "cells = [20, 10]", "spacing = 0.3", "5: domain.spacing",
     "1.8 (6 cells) and 2.1 (7 cells)"},
    {"all_three", "cells = [20, 10]", "cells = [20, 10]\nspacing = 0.1", "5: domain.cells",
     "Remove one"},
    {"alternatives", "= 0.01", "= 0.01\nreynolds = 100", "8: fluid.reynolds", "Remove one"},
    {"missing_key", "radius = 0.2\n", "", "14: body.ball", "radius = 0.1"},
    {"no_end", "steps = 10", "", "22: run", "end_time or steps"},
    {"key_of_other_shape", "radius = 0.2", "radius = 0.2\nmin = [0, 0]", "19: body.ball.min",
     "does not apply"},
    {"face_of_periodic_axis", "[20, 10]", "[20, 10]\nperiodic = [\"x\"]", "13: boundary.x_min",
     "domain.periodic"},
    {"lattice_of_3d", "[run]", "[solver]\nlattice = \"D3Q19\"\n[run]", "23: solver.lattice",
     "Use D2Q9"},
    {"tau_too_low", "[run]", "[solver]\ntau = 0.5\n[run]", "23: solver.tau", "above 0.5"},
    {"repeated_name", "\"wake\"", "\"ball\"", "20: probe.ball.name", "another name"},
    {"path_as_name", "\"wake\"", "\"../wake\"", "20: probe.../wake.name", "cannot be a name"},
    {"probe_outside", "[1.5, 0.5]", "[2.5, 0.5]", "19: probe.wake", "between (0, 0) and (2, 1)"},
    {"probe_in_body", "[1.5, 0.5]", "[1, 0.5]", "19: probe.wake", "inside a body"},
    {"body_outside", "[1, 0.5]", "[9, 0.5]", "14: body.ball", "covers no cell and cuts no link"},
    {"body_too_small", "[1, 0.5]\nradius = 0.2", "[1.02, 0.5]\nradius = 0.001", "14: body.ball",
     "larger than a cell"},
    {"body_fills_all", "radius = 0.2", "radius = 20", "14: body.ball", "fills the whole domain"},
    {"covered_inlet", "[1, 0.5]\nradius = 0.2", "[0, 0.5]\nradius = 0.7", "12: boundary.x_min",
     "touches no fluid"},
    {"undefined_inflow", "[1, 0] }", "[\"sqrt(y - 0.5)\", 0] }", "12: boundary.x_min.velocity",
     "not finite at"},
    {"undefined_start", "[run]", "[initial]\npressure = \"log(x - 1)\"\n[run]",
     "23: initial.pressure", "not finite at"},
    {"unknown_field", "[run]", "[output]\nfields = [\"vorticty\"]\n[run]", "23: output.fields",
     "Did you mean \"vorticity\""}};

void expect_refusal(const Workspace& here, const Result& result, int status,
                    const std::string& message) {
  EXPECT_EQ(result.status, status);
  EXPECT_THAT(result.err, HasSubstr(message));
  EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
  EXPECT_FALSE(here.has("out"));
}

class BadCase : public testing::TestWithParam<Mistake> {};

TEST_P(BadCase, IsRefusedByRunAndCheck) {
  const Mistake& mistake = GetParam();
  const Workspace here;
  here.write("pipe.toml", std::string(good_case).replace(good_case.find(mistake.right),
                                                         mistake.right.size(), mistake.wrong));
  const Result result = here.run("pipe.toml");
  expect_refusal(here, result, 2, "pipe.toml:" + mistake.place);
  EXPECT_THAT(result.err, HasSubstr(mistake.remedy));
  EXPECT_EQ(here.shell("millrace check --device cpu pipe.toml").err, result.err);
}

INSTANTIATE_TEST_SUITE_P(Mistake, BadCase, testing::ValuesIn(mistakes),
                         [](const auto& each) { return each.param.name; });

TEST(BadInput, TheCaseThatTheMistakesSpoilIsGood) {
  const Workspace here;
  here.write("pipe.toml", good_case);
  const Result result = here.run("pipe.toml");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "");
}

TEST(BadInput, CommandLinesAreRefusedWithTheRemedy) {
  const Workspace here;
  const std::vector<std::pair<std::string, std::string>> expected{
      {"run cavty", "Did you mean \"cavity\"?"},
      {"run absent.toml", "cannot read absent.toml"},
      {"runn cavity", "Did you mean \"run\"?"},
      {"run cavity --overwite", "Did you mean \"--overwrite\"?"},
      {"run", "CASE is required"},
      {"run cavity --threads 0", "from 1 to"},
      {"run cavity --device tpu", "auto, cpu, cuda"},
      {"run cavity --set fluid.reynolds", "KEY=VALUE"},
      {"run cavity --set fluid.reynold=5", "--set fluid.reynold=5: fluid.reynold: unknown key"},
      {"run cavity --set 'domain.cells=[64,64'", "as in a case file"},
      {"run cylinder --set body.cylindre.radius=1", "Did you mean \"cylinder\"?"},
      {"run cylinder --set constants.cell_across=40", "Did you mean \"cells_across\"?"},
      {"run cavity --set output.format=hdf5", "vti, vtkhdf"},
      {"run cavity --set output.stride=0", "output.stride"},
      {"run cavity --set 'output.box={min=[0,2],max=[1,3]}'", "output.box: this misses the domain"},
      {"run cavity --set 'output.box={min=[0,1],max=[1,0]}'", "below min along y"},
      {"run cavity --set 'checkpoint={every=1,every_steps=1}'", "alternatives"},
      {"run cavity --set run.max_wall_seconds=0", "above 0"},
      {"run cavity --blocks 1,1,1", "--blocks: give a count"},
      {"validate cavity", "cavity_re100"},
      {"bench perodic", "Did you mean \"periodic\"?"},
      {"new nothing", "Use one of: airfoil,"}};
  for (const auto& [arguments, message] : expected)
    expect_refusal(here, here.shell("millrace " + arguments), 2, message);
}

MILLRACE_DEVICE_SUITE(TooBig);

TEST_P(TooBig, GetsExit4AndASizeThatWouldFit) {
  const Workspace here;
  const Result result = here.run("cavity3d --set 'domain.cells=[20000,20000,20000]'");
  expect_refusal(here, result, 4, "cells would fit");
  const double edge = std::stod(result.err.substr(result.err.find("About ") + 6));
  const auto free = static_cast<double>(default_device().free_memory());
  EXPECT_THAT(72 * edge * edge * edge / free, testing::AllOf(testing::Gt(0.7), testing::Lt(1)));
  expect_refusal(here, here.run("cavity3d --set domain.spacing=1e-8"), 4, "fit in no machine");
  expect_refusal(here, here.shell("millrace run cavity --device cuda:99"), 4, "cannot use cuda:99");
}

}  // namespace
}  // namespace millrace::test
