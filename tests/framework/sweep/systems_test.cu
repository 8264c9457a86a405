// Systems of fields, and the mistakes that must not give a silent wrong result.
#include <millrace/millrace.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

using testing::Each;
using testing::FloatNear;
using testing::Pointwise;

MILLRACE_DEVICE_SUITE(Systems);

struct Hump {
  MILLRACE_FN double operator()(Vec3 p) const { return exp(-dot(p, p) / 60); }
};

struct Leapfrog {
  static constexpr int radius = 1, dimensions = 2;
  MILLRACE_FN void operator()(auto u, auto old) const {
    old = 2 * u() - old() + 0.25F * fd::laplacian(u);
  }
};

struct TwoLevels {
  Field<float> now{Grid({32, 32}), "now"};
  Field<float> old{Grid({32, 32}), "old"};

  TwoLevels() {
    now.set_halo(HaloRule::value(0));
    fill(now, Hump{});
    fill(old, Hump{});
  }
  void advance(int steps) {
    for (; steps > 0; --steps) {
      sweep(Leapfrog{}, reads(now), writes(old));
      std::swap(now, old);
    }
  }
};

TEST_P(Systems, SwappedFieldsKeepTheirNamesAndHaloRules) {
  const ScratchFolder folder;
  TwoLevels unbroken;
  unbroken.advance(11);
  EXPECT_EQ(unbroken.now.name(), "now");
  Checkpoint checkpoint;
  save(unbroken.now, checkpoint);
  save(unbroken.old, checkpoint);
  checkpoint.write(folder / "leap.h5");
  unbroken.advance(11);

  TwoLevels resumed;
  restore(resumed.now, CheckpointReader(folder / "leap.h5"));
  restore(resumed.old, CheckpointReader(folder / "leap.h5"));
  resumed.advance(11);
  EXPECT_EQ(resumed.now.download(), unbroken.now.download());

  TwoLevels both_walled;
  both_walled.old.set_halo(HaloRule::value(0));
  both_walled.advance(22);
  EXPECT_EQ(both_walled.now.download(), unbroken.now.download());
}

TEST_P(Systems, TheClockAdvancesInsideAStage) {
  Schedule schedule(0.25);
  std::vector<double> times;
  schedule.add_stage(
      [&](const StepClock&) {
        EXPECT_EQ(schedule.step(), std::ssize(times));
        times.push_back(schedule.time());
      },
      [] { return 0; });
  schedule.run(1000);
  ASSERT_EQ(times.size(), 1000U) << "a stage that reads the clock must not be replayed";
  EXPECT_EQ(times.back(), 999 * 0.25);
}

TEST_P(Systems, AnAdaptingStepEndsAtTheGivenTime) {
  double length = 0.1;
  Schedule schedule([&] { return length *= 2; });
  std::vector<double> steps;
  schedule.add_stage([&](const StepClock&) { steps.push_back(schedule.time_step()); });
  schedule.run_until(2);
  EXPECT_THAT(steps, Pointwise(testing::DoubleEq(), {0.2, 0.4, 0.8, 0.6}));
  EXPECT_EQ(schedule.time(), 2);
  length = NAN;
  EXPECT_THAT(error_of<Error>([&] { schedule.run_until(3); }), HasSubstr("time step"));
  length = INFINITY;
  EXPECT_THAT(error_of([&] { schedule.run_until(3); }), HasSubstr("at rest"));
}

TEST_P(Systems, WithAnAdaptingStepATaskRunsAtTheFirstStepToReachEachOfItsTimes) {
  double length = 0;
  Schedule schedule([&] { return length += 1; });  // to the times 1, 3, 6, 10, 15, 21 and 28
  std::vector<double> times;
  std::vector<double> later_times;
  schedule.add_task("all", {.every_time = 5}, [&] { times.push_back(schedule.time()); });
  schedule.add_task("later", {.every_time = 12, .every_wall_seconds = 0, .from_time = 2},
                    [&] { later_times.push_back(schedule.time()); });
  schedule.run(7);
  EXPECT_THAT(times, testing::ElementsAre(0, 6, 10, 15, 21, 28));
  EXPECT_THAT(later_times, testing::ElementsAre(3, 15, 28));
}

template <int Radius>
struct TooShortSighted {
  static constexpr int radius = Radius, dimensions = 2;
  MILLRACE_FN float operator()(auto u) const { return u.at(Radius, 0)(1, 0); }
};

// This file has no MILLRACE_CHECK_BOUNDS, so these are the checks of a Release build.
TEST_P(Systems, AReadBeyondTheRadiusIsAnError) {
  Field<float> u(Grid({300, 20}), "u");
  const auto complaint = [&](const auto& action) {
    return error_of([&] {
      action();
      u.device().synchronize();
    });
  };
  EXPECT_THAT(complaint([&] { iterate(TooShortSighted<0>{}, u, 8); }), HasSubstr("radius"));
  EXPECT_THAT(complaint([&] { iterate<Tiled<2>>(TooShortSighted<1>{}, u, 8); }),
              HasSubstr("radius"));
}

struct AddThenScale {
  static constexpr int dimensions = 2;
  MILLRACE_FN void operator()(auto v) const {
    for (int c = 0; c < 2; ++c) {
      v[c] = v[c]() + 1;
      v[c] = v[c]() * 10;
    }
  }
};

struct Doubled {
  static constexpr int dimensions = 2;
  MILLRACE_FN float operator()(auto u) const { return 2 * u(); }
};

TEST_P(Systems, AllComponentsBehaveAlike) {
  const Grid grid({37, 5});
  Field<float> v(grid, "v", {.components = 2});
  fill(v, 3);
  sweep(AddThenScale{}, writes(v));
  for (const int component : {0, 1}) EXPECT_THAT(v.download(grid.box(), component), Each(40));
  fill(v, 7, 0);
  EXPECT_THAT(v.download(grid.box(), 1), Each(40));
  EXPECT_THAT(error_of([&] { iterate(Doubled{}, v, 1); }), HasSubstr("2 components"));
  EXPECT_THAT(error_of([&] { fill(v, Vec<float, 4>{}); }), HasSubstr("2 components"));
}

/// Moves both components one cell along x and exchanges them, where the label is 2.
struct SwapWhereLabelled {
  static constexpr int radius = 1, dimensions = 2;
  MILLRACE_FN void operator()(auto q, auto count, auto label, auto next, auto next_count) const {
    const Vec<float, 2> behind = q.at(-1, 0);
    if (label() != 2) return;
    next = Vec<float, 2>{behind[1], behind[0]};
    next_count = count(-1, 0) + 1;
  }
};

TEST_P(Systems, VectorsAndIntegersAdvanceBesideACoefficient) {
  const Grid grid({3, 2}, Periodic::x);
  Field<float> q(grid, "q", {.components = 2});
  Field<int> count(grid, "count");
  Field<int> label(grid, "label");
  q.upload(std::vector<float>{1, 10, 2, 20, 3, 30, 4, 40, 5, 50, 6, 60});
  fill(count, 16'777'216);  // from here on, a float could not count
  label.upload(std::vector{2, 2, 2, 0, 0, 0});
  iterate(SwapWhereLabelled{}, reads(label), writes(q, count), 5);
  EXPECT_THAT(q.download(grid.box(), 0), testing::ElementsAre(20, 30, 10, 4, 5, 6));
  EXPECT_THAT(q.download(grid.box(), 1), testing::ElementsAre(2, 3, 1, 40, 50, 60));
  EXPECT_EQ(count.download()[1], 16'777'221);
  EXPECT_EQ(count.download()[4], 16'777'216);
  EXPECT_THAT(error_of([&] { label.upload(std::vector{1, 2}); }), HasSubstr("6"));
}

struct Conduction {
  static constexpr int radius = 1, dimensions = 2;
  MILLRACE_FN float operator()(auto u, auto k) const {
    return u() + 0.2F * (fd::average_ahead(k, 0) * (u(1, 0) - u()) + k(0, -1) * (u(0, -1) - u()));
  }
};

TEST_P(Systems, FusedStepsReadTheirCoefficientsUnchanged) {
  const Grid grid({700, 45}, Periodic::y);
  Field<float> k(grid, "k");
  Field<float> fused(grid, "fused");
  Field<float> swept(grid, "swept");
  Field<float> next(grid, "next");
  for (Field<float>* const field : {&k, &fused, &swept}) {
    fill(*field, Hump{});
    field->set_halo(x_min, HaloRule::value(0.5));
  }
  const float* const place = std::as_const(k).ref().first;
  iterate<Tiled<3>>(Conduction{}, reads(k), writes(fused), 7);
  for (int step = 0; step < 7; ++step) {
    sweep(Conduction{}, reads(swept, k), writes(next));
    swept.swap(next);
  }
  EXPECT_THAT(fused.download(), Pointwise(FloatNear(1e-6F), swept.download()));
  EXPECT_EQ(std::as_const(k).ref().first, place);
}

/// Leaves the last component as it is, and the first at some cells.
struct Braid {
  static constexpr int radius = 1, dimensions = 2;
  MILLRACE_FN void operator()(auto q, auto next) const {
    if (q.cell()[0] % 3 != 0) next = (q[1](1, -1) + q[2](-1, 0)) / 2;
    next[1] = next() - q(0, 1) / 4;
  }
};

TEST_P(Systems, FusedStepsOfComponentsMatchSingleOnes) {
  const Grid grid({500, 243}, Periodic::y, 0.05);
  Field<float> fused(grid, "fused", {.components = 3});
  Field<float> single(grid, "single", {.components = 3});
  for (Field<float>* const field : {&fused, &single}) {
    fill(*field, Hump{});
    field->set_halo(x_min, HaloRule::value(0.5));
  }
  iterate(Braid{}, fused, 9);
  iterate<Direct>(Braid{}, single, 9);
  for (int component = 0; component < 3; ++component) {
    EXPECT_THAT(fused.download(grid.box(), component),
                Pointwise(FloatNear(1e-6F), single.download(grid.box(), component)));
  }
}

}  // namespace
}  // namespace millrace::test
