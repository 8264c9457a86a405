// Each halo rule continues a function that it can represent exactly, as a sweep reads it.
#include <millrace/millrace.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(HaloRules);

/// a + b x + c x^2 + d x y
struct Quadric {
  double a = 0, b = 0, c = 0, d = 0;
  MILLRACE_FN double operator()(const Vec3& p) const {
    return a + p[0] * (b + c * p[0] + d * p[1]);
  }
};

struct FromTwoBehind {
  static constexpr int radius = 2, dimensions = 2;
  MILLRACE_FN Vec<double, 2> operator()(auto q) const { return q.at(-2, 0); }
};

Field<double> pair_of(const Quadric& first, const Quadric& second) {
  Field<double> q(Grid({7, 5}, Periodic::none, 0.5), "q", {2, 2});
  fill(q, first, 0);
  fill(q, second, 1);
  return q;
}

void expect_continued(const Field<double>& q, const Quadric& first, const Quadric& second,
                      const Where& where = {}) {
  const Grid& grid = q.grid();
  Field<double> seen(grid, "seen", {2, 0});
  sweep(FromTwoBehind{}, reads(q), writes(seen), where);
  for (const int component : {0, 1}) {
    const std::vector<double> values = seen.download(grid.box(), component);
    for (Index i = 0; i < grid.box().size(); ++i) {
      const Vec3 behind = grid.position(grid.box().cell_at(i) - Cell{2, 0, 0});
      ASSERT_NEAR(values[i], (component == 0 ? first : second)(behind), 1e-12) << component;
    }
  }
}

struct Twist {
  static constexpr int radius = 1, dimensions = 2;
  MILLRACE_FN double operator()(auto u) const { return fd::mixed_derivative(u, 0, 1); }
};

TEST_P(HaloRules, AFormulaGoesOnIntoTheCorners) {
  const Grid grid({7, 5}, Periodic::none, 0.5);
  Field<double> u(grid, "u");
  Field<double> twist(grid, "twist");
  fill(u, Quadric{1, 2, 0, 3});
  u.set_halo(HaloRule::value("1 + 2*x + 3*x*y"));
  sweep(Twist{}, reads(u), writes(twist));
  EXPECT_THAT(twist.download(), testing::Each(testing::DoubleNear(3, 1e-12)));
}

TEST_P(HaloRules, EachComponentHasItsOwnReflection) {
  const Quadric odd{0, 2, 0, 1};
  const Quadric even{3, 0, 4};
  Field<double> q = pair_of(odd, even);
  q.set_halo(x_min, {HaloRule::odd(), HaloRule::even()});
  expect_continued(q, odd, even);
  EXPECT_THAT(error_of([&] { q.set_halo(x_min, std::vector(3, HaloRule::odd())); }),
              HasSubstr("2 components"));
}

TEST_P(HaloRules, RobinAndExtrapolation) {
  const Quadric line{3, 2};
  const Quadric parabola{1, -2, 5, 1};
  Field<double> q = pair_of(line, parabola);
  // At x = 0 the line has the value 3 and the outward gradient -2.
  q.set_halo(x_min, {HaloRule::robin(4, 0.5, 11), HaloRule::extrapolate(2)});
  expect_continued(q, line, parabola);
}

TEST_P(HaloRules, AmountsVaryInSpaceAndTime) {
  const Quadric first{6, 1};
  const Quadric second{0, 6, 0, 1};
  Field<double> q = pair_of(first, second);
  q.set_halo(x_min, {HaloRule::value("3 * t + x"), HaloRule::gradient("-y - 3 * t")});
  expect_continued(q, first, second, {.time = 2});
  EXPECT_THAT(error_of([&] { expect_continued(q, first, second); }), HasSubstr("time"));

  Schedule schedule(0.5);
  schedule.add_stage([&](const StepClock&) {
    if (schedule.step() == 4) expect_continued(q, first, second);
  });
  schedule.run(5);
}

TEST_P(HaloRules, APeriodicFaceTakesNoRule) {
  Field<float> u(Grid({7, 5}, Periodic::x), "u");
  EXPECT_THAT(error_of([&] { u.set_halo(x_max, HaloRule::value(1)); }), HasSubstr("periodic"));
  u.set_halo(HaloRule::value(1));
  EXPECT_EQ(u.halo(y_min), HaloRule::value(1));
}

}  // namespace
}  // namespace millrace::test
