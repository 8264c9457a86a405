#include <millrace/geometry/mass_properties.hpp>
#include <millrace/geometry/pose.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

TEST(MassProperties, ASlantedPlateThinnerThanACellHasItsExactOnes) {
  const Pose slant = Pose::turned(30, {0, 0, 1});
  const ShapePtr plate = place_shape(make_box({0, 0, 0}, {2, 0.01, 1}), slant);
  const MassProperties found =
      mass_properties(*plate, plate->bounds(), Grid({8, 8, 8}, Periodic::none, 0.1));
  EXPECT_NEAR(found.volume, 0.02, 2e-4);
  EXPECT_LT(norm(found.centroid - slant.to_world({1, 0.005, 0.5})), 0.01);
  EXPECT_NEAR(found.inertia[2][2], 0.02 * 4 / 12, 2e-4);
  EXPECT_NEAR(found.inertia[0][1], -0.02 * 4 / 12 * std::sqrt(3.0) / 4, 1e-4);
}

}  // namespace
}  // namespace millrace::test
