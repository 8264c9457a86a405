// What lets a scene skip the solids that are far away must not change any answer.
#include <millrace/domain/domain.hpp>
#include <millrace/formula/interval.hpp>
#include <random>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

TEST(Intervals, HoldEveryValueOfTheirFormula) {
  std::mt19937 random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::uniform_real_distribution<double> share(0, 1);
  for (const std::string text :
       {"x*y - x/y", "abs(x)^y", "x^2 - y^3", "x^-2 + y^-1", "sin(3*x) * cos(y)", "tan(x)",
        "hypot(x, y) - cosh(x)", "sqrt(x) + log(y)", "mod(x, 1.5) - mod(x, y)", "atan2(y, x)",
        "if(x > 0 and not y <= 1, exp(x), -y)", "min(x, y) * max(floor(x), sign(y))",
        "acos(x) - erfc(y)", "(round(x) == 1) - (ceil(y) != 0)"}) {
    const Formula function(text);
    for (int trial = 0; trial < 500; ++trial) {
      std::array<formula::Interval, 3> box{};
      Vec3 point{};
      for (const int axis : {0, 1}) {
        const double low = 6 * share(random) - 4;
        box.at(axis) = {low, low + 4 * share(random) * share(random)};
        point[axis] = std::lerp(low, box.at(axis).high, share(random));
      }
      const formula::Interval range = formula::range_over(function.tree(), box);
      if (std::isnan(range.low)) continue;
      ASSERT_GE(function(point), range.low - 1e-12) << text;
      ASSERT_LE(function(point), range.high + 1e-12) << text;
    }
  }
}

TEST(FormulaBounds, AreTightAroundASolidThatEndsAndInfiniteElsewhere) {
  const Grid grid({64, 64, 64});
  // Each reaches from 7 to 13 along x, and has no end along z.
  for (const std::string text : {"hypot(x - 10, y - 4) - 3", "max(abs(x + y - 20), abs(x - y)) - 3",
                                 "if(abs(x - 10) < 3 and abs(y) < 1e-6, -1, 1)"}) {
    const Bounds bounds = make_formula_shape(text, grid)->bounds();
    EXPECT_NEAR(bounds.lower[0], 5.5, 1.5) << text;
    EXPECT_NEAR(bounds.upper[0], 14.5, 1.5) << text;
    EXPECT_EQ(bounds.upper[2], unbounded) << text;
  }
  EXPECT_EQ(make_formula_shape("sqrt(x) - 2", grid)->bounds().lower[0], -unbounded)
      << "the scene must get to see where the formula is not a number";
}

TEST(FormulaBounds, HideNoCrossingOfALink) {
  const Grid grid({16, 16, 16});
  const ShapePtr formula = make_formula_shape("sqrt((x-8)^2 + (y-7)^2 + (z-9)^2) - 1.44", grid);
  const ShapePtr sphere = make_sphere({8, 7, 9}, 1.44);
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::uniform_real_distribution<double> shift(-1, 1);
  const auto step = [&] { return Vec3{shift(random), shift(random), shift(random)}; };
  int hits = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const Vec3 from = Vec3{8, 7, 9} + 3.0 * step();
    const Vec3 to = from + step();
    if (sphere->distance(from) <= 0) continue;
    const std::optional<double> expected = sphere->crossing(from, to, false);
    ASSERT_NEAR(formula->crossing(from, to, false).value_or(-1), expected.value_or(-1), 1e-9);
    hits += expected ? 1 : 0;
  }
  EXPECT_GT(hits, 50);
}

TEST(Scene, FindsTheSameHitAmongManySolidsAsAmongEachAlone) {
  const Grid grid({48, 40}, Periodic::x);
  std::mt19937 random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::uniform_real_distribution<double> share(0, 1);
  const auto anywhere = [&] { return Vec3{48 * share(random), 40 * share(random), 0}; };
  std::vector<Solid> solids{{"outside", make_sphere({24, 20, 0}, 28), true}};
  while (solids.size() < 60)
    solids.push_back({"disc", make_sphere(anywhere(), 0.5 + share(random))});
  const Scene scene(grid, solids);
  std::vector<Scene> alone;
  alone.reserve(solids.size());
  for (const Solid& solid : solids) alone.emplace_back(grid, std::vector{solid});

  int hits = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Vec3 from = anywhere();
    const Vec3 to = from + Vec3{2 * share(random) - 1, 2 * share(random) - 1, 0};
    const auto fraction_in = [&](const Scene& each) {
      return each.first_hit(from, to).value_or(Hit{unbounded}).fraction;
    };
    double distance = unbounded;
    double fraction = unbounded;
    for (const Scene& each : alone) {
      distance = std::min(distance, each.distance(from));
      fraction = std::min(fraction, fraction_in(each));
    }
    ASSERT_EQ(scene.distance(from), distance);
    ASSERT_EQ(fraction_in(scene), fraction);
    hits += fraction < unbounded ? 1 : 0;
  }
  EXPECT_GT(hits, 50);
}

TEST(Domain, RefusesTooManyBodies) {
  DomainSetup setup(Grid({8, 8}));
  setup.bodies.assign(50'001, {"ball", make_sphere({4, 4, 0}, 2)});
  EXPECT_THAT(error_of([&] { return Domain(setup); }), HasSubstr("the limit is 50000"));
}

}  // namespace
}  // namespace millrace::test
