#include <millrace/geometry/point_stencil.hpp>
#include <numbers>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

using std::numbers::pi;

double volume_of(const Grid& grid, const ShapePtr& shape, bool invert = false) {
  return static_cast<double>(Scene(grid, {{"test", shape, invert}}).cell_count(0)) *
         grid.cell_volume();
}

TEST(Scene, CoversTheShapesVolumes) {
  const Grid grid({80, 80, 80}, Periodic::none, 0.0125);
  const Vec3 centre{0.51, 0.48, 0.503};
  EXPECT_NEAR(volume_of(grid, make_sphere(centre, 0.3)), 4 * pi * 0.027 / 3, 3e-4);
  EXPECT_NEAR(volume_of(grid, make_sphere(centre, 0.3), true), 1 - 4 * pi * 0.027 / 3, 3e-4);
  EXPECT_NEAR(volume_of(grid, make_cylinder(centre, 0.3, 1)), pi * 0.09, 1e-3);
  EXPECT_NEAR(volume_of(grid, make_cylinder(centre, 0.3, 0, 0.5)), pi * 0.045, 1e-3);
  EXPECT_NEAR(volume_of(grid, make_box({0.1, 0.2, 0.3}, {0.3, 0.5, 0.7})), 0.024, 1e-12);
}

TEST(Scene, ShapesWrapAroundPeriodicFaces) {
  const Grid grid({20, 20, 20}, Periodic::all);
  const double whole = volume_of(grid, make_sphere({10.2, 10.3, 9.9}, 6));
  EXPECT_EQ(volume_of(grid, make_sphere({0.2, 20.3, -0.1}, 6)), whole);
  EXPECT_EQ(volume_of(grid, make_formula_shape("(x-0.2)^2 + (y-20.3)^2 + (z+0.1)^2 - 36", grid)),
            whole);
  EXPECT_EQ(volume_of(grid, make_formula_shape("y - 5", grid)), 5 * 400)
      << "a half space has no copies";
}

TEST(Scene, FindsWhereASegmentMeetsEachKindOfShape) {
  const Grid grid({10, 10, 10});
  const auto fraction = [&](const ShapePtr& shape, bool invert = false) {
    const std::optional<Hit> hit =
        Scene(grid, {{"test", shape, invert}}).first_hit({2, 5, 5}, {3, 5, 5});
    return hit ? hit->fraction : -1;
  };
  EXPECT_NEAR(fraction(make_sphere({6.3, 8, 5}, 5)), 0.3, 1e-12);
  EXPECT_NEAR(fraction(make_formula_shape("1e-9 * ((x-6.3)^2 + (y-8)^2 + (z-5)^2 - 25)", grid)),
              0.3, 1e-12);
  EXPECT_NEAR(fraction(make_sphere({-1.2, 8, 5}, 5), true), 0.8, 1e-12);
  EXPECT_NEAR(fraction(make_cylinder({6.3, 0, 8}, 5, 1)), 0.3, 1e-12);
  EXPECT_NEAR(fraction(make_cylinder({4, 5, 5}, 1, 0, 2.5)), 0.75, 1e-12);
  EXPECT_NEAR(fraction(make_box({2.41, 0, 0}, {2.42, 9, 9})), 0.41, 1e-12);
  EXPECT_NEAR(fraction(make_formula_shape("abs(x - 2.415) - 0.005", grid)), 0.41, 1e-12);
  EXPECT_EQ(fraction(make_sphere({2.5, 7, 5}, 2)), -1) << "a tangent is no hit";
  EXPECT_EQ(fraction(make_sphere({5, 5, 5}, 1)), -1);
}

TEST(Scene, APipeOnePeriodLongIsOpenAtItsEnds) {
  const Scene scene(Grid({8, 8, 8}, Periodic::x),
                    {{"pipe", make_cylinder({4, 4, 4}, 3, 0, 8), true}});
  EXPECT_FALSE(scene.first_hit({7.5, 4, 4}, {8, 4, 4}));
  EXPECT_TRUE(scene.first_hit({7.5, 6.5, 4}, {8, 7.5, 4}));
}

double error_at(const Scene& scene, const Vec3& point, double (*function)(const Vec3&)) {
  double value = 0;
  for (const WeightedCell& entry : point_stencil(scene, point)) {
    EXPECT_FALSE(scene.solid_cells()(entry.cell));
    value += entry.weight * function(scene.grid().position(entry.cell));
  }
  return std::abs(value - function(point));
}

TEST(PointStencil, InterpolatesPlanesAndExtrapolatesQuadraticsToWalls) {
  const auto plane = [](const Vec3& p) { return 3 + p[0] - 2 * p[1] + 0.5 * p[2]; };
  const auto quadratic = [](const Vec3& p) {
    return 1 + p[0] * p[0] - p[0] * p[1] + 2 * p[1] * p[1] + p[2] * p[1];
  };
  const Scene scene(Grid({20, 20, 20}), {{"ball", make_sphere({10, 10, 10}, 5)}});
  EXPECT_LT(error_at(scene, {2.3, 3.9, 4.1}, plane), 1e-12);
  for (const Vec3 on_wall :
       {Vec3{5, 10, 10}, Vec3{13, 14, 10}, Vec3{0, 7.3, 4}, Vec3{9, 20, 4.4}}) {
    EXPECT_LT(error_at(scene, on_wall, quadratic), 1e-9);
  }
  EXPECT_LT(error_at(scene, {0, 0, 20}, plane), 1e-9);
  EXPECT_TRUE(point_stencil(scene, {10, 10, 10}).empty());
}

TEST(PointStencil, OnAThinWallReadsItsOwnSide) {
  const Scene scene(Grid({12, 12}), {{"plate", make_box({5.95, -1, 0}, {6.05, 13, 0})}});
  for (const double x : {5.95, 6.05}) {
    EXPECT_LT(error_at(scene, {x, 6.2, 0}, [](const Vec3& p) { return p[0] < 6 ? p[0] : 100; }),
              1e-9);
  }
}

TEST(Scene, AFormulaThroughCellCentresCoversWhatTheBoxDoes) {
  const Grid grid({80, 40}, Periodic::none, 0.025);
  EXPECT_EQ(volume_of(grid, make_formula_shape("max(abs(x-1), abs(y-0.5)) - 0.1125", grid)),
            volume_of(grid, make_box({0.8875, 0.3875, 0}, {1.1125, 0.6125, 0})));
}

TEST(PointStencil, DoesNotLookThroughAThinWall) {
  const Scene scene(Grid({12, 12}), {{"plate", make_box({5.95, -1, 0}, {6.05, 13, 0})}});
  EXPECT_LT(error_at(scene, {5.9, 6.2, 0}, [](const Vec3& p) { return p[0] < 6 ? p[0] : 100; }),
            1e-9);
}

}  // namespace
}  // namespace millrace::test
