// Tests of launches, reductions and the schedule's clock, which need kernels of their own.
#include <millrace/algorithm/reduce.hpp>
#include <millrace/core/schedule.hpp>
#include <millrace/formula/formula.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(Launch);

struct AddCellNumber {
  Box box;
  Index* values;
  MILLRACE_FN void operator()(const Cell& cell) const {
    values[box.number_of(cell)] += box.number_of(cell) + 1;
  }
};

TEST_P(Launch, VisitsEachCellOfABoxOnce) {
  // The last two boxes exceed the 65,535 blocks that a launch may have along y and z.
  for (const Cell size :
       {Cell{1, 1, 1}, Cell{131, 7, 3}, Cell{70, 140'001, 1}, Cell{2, 1, 70'001}}) {
    const Box box{{-3, 5, -1}, Cell{-3, 5, -1} + size};
    Array<Index> values(default_device(), box.size());
    for_each("test", default_device(), box, AddCellNumber{box, values.data()});
    const std::vector<Index> result = values.download();
    Index wrong = 0;
    for (Index i = 0; i < box.size(); ++i) wrong += result[i] == i + 1 ? 0 : 1;
    EXPECT_EQ(wrong, 0) << size[0] << " x " << size[1] << " x " << size[2];
  }
}

struct KeepLast {
  Index count;
  Index* last;
  MILLRACE_FN void operator()(Index i) const {
    if (i == count - 1) *last = i;
  }
};

TEST_P(Launch, CountsPast32Bits) {
  const Index count = (1LL << 32) + 77;
  Array<Index> last(default_device(), 1);
#if defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "too slow under the sanitizers";
#endif
  for_each("test", default_device(), count, KeepLast{count, last.data()});
  EXPECT_EQ(last.download()[0], count - 1);
}

struct Identity {
  MILLRACE_FN Index operator()(Index i) const { return i; }
};

TEST_P(Launch, ReducesAnyCount) {
  for (const Index count : {0, 1, 255, 256, 257, 1023, 1025, 5'000'011}) {
    EXPECT_EQ(reduce("test", default_device(), count, Sum<Index>{}, Identity{}),
              count * (count - 1) / 2);
    if (count == 0) continue;
    EXPECT_EQ(reduce("test", default_device(), count, Max<Index>{}, Identity{}), count - 1);
    EXPECT_EQ(reduce("test", default_device(), count, Min<Index>{}, Identity{}), 0);
  }
}

struct Ragged {
  Index nan_at = -1;
  MILLRACE_FN float operator()(Index i) const {
    return i == nan_at ? NAN : static_cast<float>(i * 7919 % 1009) / 3 - 168;
  }
};

TEST_P(Launch, ReductionIsTheSameForAnyThreadCount) {
  const int usual = cpu_threads();
  std::vector<float> sums;
  for (const int threads : {1, 2, 5}) {
    set_cpu_threads(threads);
    sums.push_back(reduce("test", default_device(), 1'000'003, Sum<float>{}, Ragged{}));
  }
  set_cpu_threads(usual);
  EXPECT_THAT(sums, testing::Each(sums[0]));
}

TEST_P(Launch, ExtremesDoNotHideNaN) {
  EXPECT_TRUE(std::isnan(reduce("test", default_device(), 9000, Max<float>{}, Ragged{4321})));
  EXPECT_TRUE(std::isnan(reduce("test", default_device(), 9000, Min<float>{}, Ragged{4321})));
}

struct NoteTime {
  StepClock clock;
  double* times;
  MILLRACE_FN void operator()(Index) const { times[clock.step()] = clock.time(0.5); }
};

TEST_P(Launch, KernelsSeeTheStepHoweverStepsAreBatched) {
  Array<double> times(default_device(), 20);
  Schedule schedule(0.25);
  schedule.add_stage([&](const StepClock& clock) {
    for_each("test", default_device(), 1, NoteTime{clock, times.data()});
  });
  schedule.add_task("splits batches", {.every_steps = 3}, [] {});
  schedule.run(7);
  schedule.run(13);
  const std::vector<double> seen = times.download();
  for (int step = 0; step < 20; ++step) EXPECT_EQ(seen[step], (step + 0.5) * 0.25);
}

TEST_P(Launch, AStageKnowsHowManyOfItsStepsFollowUnobserved) {
  Schedule schedule(1.0);
  std::vector<int> seen;
  schedule.add_stage([&](const StepClock&) { seen.push_back(schedule.steps_to_follow()); });
  schedule.add_task("observes", {.every_steps = 3}, [] {});
  schedule.run(5);
  schedule.add_stage([](const StepClock&) {});
  schedule.run(3);
  EXPECT_EQ(seen, (std::vector{2, 1, 0, 1, 0, 0, 0, 0}));
}

struct CountStep {
  int* counts;
  StepClock clock;
  MILLRACE_FN void operator()(Index) const { ++counts[clock.step()]; }
};

TEST_P(Launch, ReplaysMakeEachStepOnceAtAnyIntervalOfATask) {
  for (const int interval : {7, 100, 150}) {
    Array<int> counts(default_device(), 610);
    Schedule schedule(1.0);
    schedule.add_stage(
        [&](const StepClock& clock) {
          for_each("test", default_device(), 1, CountStep{counts.data(), clock});
        },
        [] { return 0; });
    schedule.add_task("observes", {.every_steps = interval}, [] {});
    schedule.run(counts.size());
    EXPECT_EQ(counts.download(), std::vector(counts.size(), 1)) << interval;
  }
}

struct EvaluateEach {
  const formula::Program* programs;
  double* values;
  MILLRACE_FN void operator()(Index i) const {
    values[i] = formula::evaluate(programs[i], {{0.3, -1.7, 2.5}, 0.9});
  }
};

TEST_P(Launch, FormulasGiveTheHostsValues) {
  const std::vector<Formula> formulas{"x*y - z/t", "if(x < y, 1, sin(t)^3)",
                                      "mod(y, x) + atan2(y, z) + erf(x)", "rand() + randn()", 4};
  const DeviceFormulas copied(formulas, default_device());
  Array<double> values(default_device(), std::ssize(formulas));
  for_each("test", default_device(), values.size(), EvaluateEach{copied.programs(), values.data()});
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    EXPECT_NEAR(values.download()[i], formulas[i]({0.3, -1.7, 2.5}, 0.9), 1e-14)
        << formulas[i].text();
  }
}

TEST_P(Launch, TooMuchMemoryIsAnErrorAndLeavesTheDeviceUsable) {
  EXPECT_THAT(error_of<ResourceError>([] { return Array<double>(default_device(), 1LL << 45); }),
              HasSubstr("out of memory"));
  EXPECT_EQ(reduce("test", default_device(), 4, Sum<Index>{}, Identity{}), 6);
}

}  // namespace
}  // namespace millrace::test
