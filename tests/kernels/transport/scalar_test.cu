#include <millrace/sweep/sweep.hpp>
#include <millrace/transport/scalars.hpp>

#include "support/flows.hpp"

namespace millrace::test {
namespace {

using namespace transport;
using Kind = Condition::Kind;
using std::numbers::pi;

MILLRACE_DEVICE_SUITE(Transport);

/// Runs one scalar for some steps. There is a flow only if the scalar has `advect`.
struct RunningScalar {
  RunningScalar(const lbm::FlowSetup& setup, const ScalarSetup& scalar, Index steps)
      : plan(setup), scalars(plan, {scalar}), schedule(setup.time_step) {
    plan.set_cell_acceleration(scalars.buoyancy());
    if (scalar.advect) flow.emplace(plan);
    scalars.add_to(schedule, flow ? &*flow : nullptr);
    if (flow) flow->add_to(schedule);
    schedule.run(steps);
  }

  /// The mean absolute error over the fluid cells.
  double error(const Formula& exact) const {
    const Grid& grid = plan.setup().grid;
    std::vector<Cell> cells;
    for (Index i = 0; i < grid.box().size(); ++i) {
      if (!plan.scene().solid_cells()(grid.box().cell_at(i)))
        cells.push_back(grid.box().cell_at(i));
    }
    const std::vector<double> values = read_cells(scalars.values(0), cells);
    double sum = 0;
    for (std::size_t i = 0; i < cells.size(); ++i)
      sum += std::abs(values[i] - exact(grid.position(cells[i]), schedule.time()));
    return sum / static_cast<double>(cells.size());
  }

  lbm::FlowPlan plan;
  Scalars scalars;
  std::optional<lbm::Flow> flow;
  Schedule schedule;
};

// The time step falls only with the spacing, so that an error of first order in time would show.
TEST_P(Transport, AWaveInASlantedStreamConvergesAtSecondOrder) {
  for (const int dimensions : {2, 3}) {
    const std::string phase = dimensions == 2 ? "x + y + 0.5*t" : "x + y + z - 0.2*t";
    const Formula exact = "sin(2*pi * (" + phase + "))";
    const auto error = [&](int cells) {
      lbm::FlowSetup setup =
          lattice_setup(Grid(std::vector(dimensions, cells), Periodic::all, 1.0 / cells), 1e-3);
      setup.time_step = 0.1 / cells;
      setup.initial_velocity = {0.5, -1, dimensions == 2 ? 0 : 0.7};
      return RunningScalar(setup, {"wave", exact}, 4 * cells).error(exact);
    };
    EXPECT_GT(std::log2(error(24) / error(48)), 1.9);
  }
}

TEST_P(Transport, FacesTakeValuesGradientsAndFluxes) {
  lbm::FlowSetup setup = lattice_setup(Grid({8, 2, 1}, Periodic::y, 0.25));
  setup.time_step = 0.02;
  for (const Condition& upper :
       {Condition{Kind::value, 7}, Condition{Kind::gradient, 3}, Condition{Kind::flux, 6}}) {
    const ScalarSetup scalar{"T", 0, 2, false, {{"x_min", {Kind::value, 1}}, {"x_max", upper}}};
    ASSERT_GT(substeps(scalar, setup), 1);
    const RunningScalar run(setup, scalar, 1500);
    EXPECT_LT(run.error("1 + 3 * x"), 1e-12);
    EXPECT_NEAR(run.scalars.flux(0, "x_min"), -6, 1e-11);
    EXPECT_NEAR(run.scalars.flux(0, "x_max"), 6, 1e-11);
    EXPECT_EQ(run.scalars.flux(0, "z_min"), 0);
  }
}

RunningScalar between_cylinders(int cells, const Condition& inner) {
  lbm::FlowSetup setup =
      lattice_setup(Grid({cells, cells}, Periodic::none, 2.2 / cells, {-1.11, -1.08}));
  setup.time_step = 0.01;
  setup.bodies = {{"rod", make_sphere({}, 0.4)}, {"drum", make_sphere({}, 1), true}};
  return {setup, {"T", 0, 1, false, {{"rod", inner}, {"drum", {Kind::value, 0}}}}, 150};
}

TEST_P(Transport, CurvedWallsAreWhereTheShapeIsAndHaveItsArea) {
  const Formula exact = "-log(hypot(x, y))";
  const Condition hot{Kind::value, -std::log(0.4)};
  const RunningScalar fine = between_cylinders(96, hot);
  EXPECT_GT(std::log2(between_cylinders(24, hot).error(exact) / fine.error(exact)) / 2, 1.8);
  EXPECT_NEAR(fine.scalars.flux(0, "rod"), 2.5, 0.025);
  const RunningScalar heated = between_cylinders(64, {Kind::flux, 2.5});
  EXPECT_LT(heated.error(exact), 0.005);
  EXPECT_NEAR(heated.scalars.flux(0, "drum"), -1, 0.01);
}

TEST_P(Transport, AValueThatChangesInTimeSendsAWaveIn) {
  lbm::FlowSetup setup = lattice_setup(Grid({160, 1}, Periodic::y, 0.05));
  setup.time_step = 0.01;
  const Formula exact = "exp(-x) * cos(2*t - x)";
  EXPECT_LT(RunningScalar(setup, {"T", exact, 1, false, {{"x_min", {Kind::value, exact}}}}, 300)
                .error(exact),
            2e-4);
}

TEST_P(Transport, AFrontPassesABodyAndLeavesWithinItsBounds) {
  lbm::FlowSetup setup = lattice_setup(Grid({48, 20}), 0.02);
  setup.boundaries[x_min] = {BoundaryKind::velocity, {0.08}};
  setup.boundaries[x_max] = {BoundaryKind::pressure};
  setup.bodies.push_back({"rod", make_sphere({14, 9.3, 0}, 3.4)});
  RunningScalar run(setup, {"dye", 300, 0, true, {{"x_min", {Kind::value, 301}}}}, 0);
  for (int leg = 0; leg < 40; ++leg) {
    run.schedule.run(50);
    EXPECT_GE(run.scalars.statistics(0).min, 300 - 1e-12);
    EXPECT_LE(run.scalars.statistics(0).max, 301 + 1e-12);
    if (leg != 3) continue;
    EXPECT_NEAR(run.scalars.statistics(0).mean - 300, 0.08 * 200 * 20 / (48 * 20 - pi * 3.4 * 3.4),
                0.02);
  }
  EXPECT_GT(run.scalars.statistics(0).mean, 300.95);
}

TEST_P(Transport, AWallThinnerThanACellKeepsItApart) {
  lbm::FlowSetup setup = lattice_setup(Grid({10, 6}));
  setup.bodies.push_back({"plate", make_box({4.8, -1, 0}, {4.9, 7, 0})});
  EXPECT_EQ(RunningScalar(setup, {"T", "x < 5", 0.1, false}, 100).error("x < 5"), 0);
}

// Each step's change is far below the floating-point resolution at 300.
TEST_P(Transport, SinglePrecisionDoesNotStallOnALargeLevel) {
  lbm::FlowSetup setup = lattice_setup(Grid({32, 2}, Periodic::all));
  setup.precision = Precision::fp32;
  const Formula exact = "300 + 0.1 * sin(2*pi * x / 32) * exp(-1e-3 * (2*pi / 32)^2 * t)";
  EXPECT_LT(RunningScalar(setup, {"T", exact, 1e-3, false}, 10000).error(exact), 2e-4);
}

TEST_P(Transport, BuoyancyAcceleratesTheFlow) {
  ScalarSetup scalar{"T", 5};
  scalar.buoyancy = {{0, 1e-5, 0}, 2};
  const RunningScalar run(lattice_setup(Grid({5, 4}, Periodic::all)), scalar, 200);
  EXPECT_NEAR(run.flow->statistics().mean_velocity[1], 200 * 3e-5, 1e-15);
}

struct AddOne {
  MILLRACE_FN auto operator()(auto u) const { return u() + 1; }
};

// On a GPU the steps between two tasks are replayed from a recording, which holds addresses.
// The grid spans several of the GPU's tiles along each axis, and ends inside one.
TEST_P(Transport, AGpuMatchesTheCpuInABuoyantFlowAroundABody) {
  const Device device = default_device();
  if (!device.is_cuda()) GTEST_SKIP() << "it compares a GPU with the CPU";
  for (const Periodic periodic : {Periodic::none, Periodic::all}) {
    lbm::FlowSetup setup = lattice_setup(Grid({71, 29, 14}, periodic), 0.02);
    setup.initial_velocity = {"0.05 * sin(y / 3)", "0.04 * cos(x / 5 + z)", "0.03 * sin(x / 4)"};
    setup.bodies.push_back({"ball", make_sphere({31.3, 12.1, 2.4}, 4.2)});
    ScalarSetup scalar{
        "T", "sin(x / 2) * cos(y / 3 + z)", 0.01, true, {{"ball", {Kind::value, 1}}}};
    scalar.buoyancy = Buoyancy{{0, 1e-3, 2e-4}, 0.1};
    std::vector<Cell> cells(setup.grid.box().size());
    for (Index i = 0; i < std::ssize(cells); ++i) cells[i] = setup.grid.box().cell_at(i);
    const auto values_on = [&](Device used) {
      set_default_device(used);
      return read_cells(RunningScalar(setup, scalar, 45).scalars.values(0), cells);
    };
    const std::vector<double> expected = values_on(Device::cpu());
    EXPECT_THAT(values_on(device), testing::Pointwise(testing::DoubleNear(1e-13), expected));
  }
}

TEST_P(Transport, ATaskMayIterateOnAScalar) {
  lbm::FlowSetup setup = lattice_setup(Grid({16, 8}, Periodic::all), 0.1);
  setup.precision = Precision::fp64;
  RunningScalar run(setup, {.name = "heat", .initial = 0.0, .diffusivity = 0.1, .advect = false},
                    0);
  Field<double>& heat = *std::get<std::shared_ptr<Field<double>>>(run.scalars.values(0));
  run.schedule.add_task(
      "heating", {.every_steps = 8, .every_time = 0, .every_wall_seconds = 0, .from_time = 1},
      [&] { iterate(AddOne{}, heat, 1); });
  run.schedule.run(36);
  EXPECT_NEAR(run.scalars.statistics(0).mean, 4, 1e-12);
}

}  // namespace
}  // namespace millrace::test
