// The tasks that monitor a flow, the memory estimate, and the statistics of force coefficients.
#include <millrace/lbm/coefficients.hpp>
#include <millrace/lbm/footprint.hpp>
#include <millrace/lbm/monitors.hpp>

#include "support/flows.hpp"

namespace millrace::test {
namespace {

using namespace lbm;

MILLRACE_DEVICE_SUITE(Monitors);

TEST_P(Monitors, LoadHistoryHoldsEveryStepOfItsWindow) {
  FlowSetup setup = lattice_setup(Grid({12, 10}, Periodic::all));
  setup.acceleration = {"1e-5 * sin(t / 40)"};
  setup.bodies = {{"a", make_sphere({3, 3, 0}, 2)}, {"b", make_sphere({8, 7, 0}, 1.5)}};
  RunningFlow stepwise(setup, 0);
  std::vector<Vec3> expected;
  stepwise.schedule.add_task("each step", {.every_steps = 1, .from_time = 301},
                             [&] { expected.push_back(stepwise.flow.loads()[1].force); });
  stepwise.schedule.run(1300);

  RunningFlow batched(setup, 0);
  const LoadHistory history(batched.flow, batched.schedule, 301);
  batched.schedule.run(1300);
  EXPECT_EQ(expected.size(), 1000U);
  EXPECT_TRUE(history.forces(1) == expected);
}

// The transient of Couette flow decays as exp(-pi^2 nu t / H^2): a factor of e in 101 steps.
TEST_P(Monitors, SteadyStopWaitsForTheFlowToSettle) {
  FlowSetup setup = lattice_setup(Grid({2, 10}, Periodic::x));
  setup.boundaries[y_max] = {BoundaryKind::wall, {"if(t > 500, 0.05, 0)"}};
  RunningFlow run(setup, 0);
  const SteadyStop stop(run.flow, run.schedule, 1e-6, 100, 10'000);
  run.schedule.run(10'000);
  EXPECT_TRUE(stop.reached());
  EXPECT_NEAR(run.schedule.time(), 500 + 101 * std::log(1e6), 150);
}

// One check sees two flows in turn, as if the mode had grown. A mode that was given is no fault.
TEST_P(Monitors, AGrowingOddEvenModeIsDivergence) {
  FlowSetup setup = lattice_setup(Grid({16, 4}, Periodic::all));
  setup.initial_velocity = {"0.002 * cos(pi * (x - 0.5))", 0.01};
  RunningFlow small(setup, 2);
  setup.initial_velocity = {"0.02 * cos(pi * (x - 0.5))", 0.01};
  RunningFlow large(setup, 2);
  DivergenceCheck grown;
  grown(small.flow, small.schedule);
  EXPECT_THAT(error_of<DivergedError>([&] { grown(large.flow, large.schedule); }),
              HasSubstr("odd-even"));
  DivergenceCheck given;
  EXPECT_NO_THROW(given(large.flow, large.schedule));
  EXPECT_NO_THROW(given(large.flow, large.schedule));
}

TEST_P(Monitors, MemoryIsAsEstimated) {
  FlowSetup setup = lattice_setup(Grid({96, 100, 70}));
  setup.precision = Precision::fp32;
  setup.boundaries[y_max] = {BoundaryKind::wall, {0.05}};
  reset_peak_memory(default_device());
  const auto before = static_cast<double>(peak_memory(default_device()));
  const Flow flow(setup);
  EXPECT_NEAR(
      (static_cast<double>(peak_memory(default_device())) - before) / estimate_memory(setup), 1,
      0.03);
}

TEST(Coefficients, FindTheFrequencyThroughRipples) {
  std::vector<Vec3> forces;
  for (int step = 0; step < 3500; ++step) {
    const double phase = 2 * M_PI * step / 731.3;
    forces.push_back(
        {6 + std::cos(2 * phase), 1 + 2 * std::sin(phase) + (step % 2 == 0 ? 0.05 : -0.05)});
  }
  const Reference reference{.density = 4, .velocity = 0.5, .length = 3, .area = 4};
  const std::vector<Vec3> ringing{{1, 0, 0}, {3, 0, 0}, {1, 0, 0}, {3, 0, 0}};
  const double two_steps_a_tenth = 0.05 * reference.length / reference.velocity;
  EXPECT_DOUBLE_EQ(coefficient_statistics(ringing, two_steps_a_tenth, reference, true).cd_max,
                   2 / reference.force());
  const CoefficientStatistics result = coefficient_statistics(forces, 0.01, reference);
  EXPECT_NEAR(result.strouhal.value(), 3 / 0.5 / 7.313, 1e-3);
  EXPECT_NEAR(result.cd_max, 3.5, 1e-9);
  EXPECT_NEAR(result.cl_max, 1.525, 1e-3);
  forces.assign(3500, {6, 1, 0});
  EXPECT_FALSE(coefficient_statistics(forces, 0.01, reference).strouhal);
  forces[1][0] = NAN;
  EXPECT_TRUE(std::isnan(coefficient_statistics(forces, 0.01, reference).cd_max));
}

}  // namespace
}  // namespace millrace::test
