#include <millrace/lbm/collision.hpp>
#include <random>

#include "support/testing.hpp"

namespace millrace::lbm {
namespace {

template <class Lattice>
class Lattices : public testing::Test {};
using AllLattices = testing::Types<D2Q9, D3Q19, D3Q27>;
TYPED_TEST_SUITE(Lattices, AllLattices, );

TYPED_TEST(Lattices, AreIsotropicToFourthOrder) {
  const auto moment = [](std::initializer_list<int> axes) {
    double sum = 0;
    for (int q = 0; q < TypeParam::size; ++q) {
      double term = TypeParam::weight(q);
      for (const int axis : axes) term *= direction(q)[axis];
      sum += term;
    }
    return sum;
  };
  EXPECT_NEAR(moment({}), 1, 1e-15);
  for (int a = 0; a < TypeParam::dimensions; ++a) {
    for (int b = 0; b < TypeParam::dimensions; ++b) {
      EXPECT_NEAR(moment({a, b}), a == b ? 1.0 / 3 : 0, 1e-15);
      EXPECT_NEAR(moment({a, a, b}), 0, 1e-15);
      EXPECT_NEAR(moment({a, a, b, b}), a == b ? 1.0 / 3 : 1.0 / 9, 1e-15);
    }
  }
  for (int q = 0; q < TypeParam::size; ++q)
    EXPECT_EQ(direction(q) + direction(opposite(q)), Cell{});
}

template <class Lattice>
Populations<Lattice, double> random_populations() {
  std::mt19937 generator(Lattice::size);
  Populations<Lattice, double> f;
  for (double& value : f.entries) value = std::uniform_real_distribution(-0.01, 0.01)(generator);
  return f;
}

template <class Lattice>
constexpr CellPhysics<double, Lattice::dimensions> some_physics{
    1.37, convert<double, Lattice::dimensions>(Vec3{2e-3, -1e-3, 3e-3})};

TYPED_TEST(Lattices, BgkIsTheTextbookFormula) {
  const auto before = random_populations<TypeParam>();
  const auto& [omega, force] = some_physics<TypeParam>;
  auto after = before;
  Trt{.equal_rates = true}(after, some_physics<TypeParam>);
  const auto m = moments_of(before);
  const auto u = m.momentum + 0.5 * force;
  for (int q = 0; q < TypeParam::size; ++q) {
    const auto c = convert<double, TypeParam::dimensions>(direction(q));
    const double w = TypeParam::weight(q);
    const double equilibrium =
        w * (m.density + 3 * dot(c, u) + 4.5 * dot(c, u) * dot(c, u) - 1.5 * dot(u, u));
    const double source = (1 - omega / 2) * w * dot(3.0 * (c - u) + 9 * dot(c, u) * c, force);
    EXPECT_NEAR(after[q], before[q] + omega * (equilibrium - before[q]) + source, 1e-16);
  }
}

TYPED_TEST(Lattices, EveryCollisionKeepsMassAddsTheForceAndRelaxesShearAlike) {
  const auto moments_after = [](const auto& collide) {
    auto f = random_populations<TypeParam>();
    collide(f, some_physics<TypeParam>);
    return moments_of(f);
  };
  const auto before = moments_of(random_populations<TypeParam>());
  const auto bgk = moments_after(Trt{.equal_rates = true});
  for (const auto& after : {bgk, moments_after(Trt{}), moments_after(Regularized{})}) {
    EXPECT_NEAR(after.density, before.density, 1e-16);
    EXPECT_LT(norm(after.momentum - before.momentum - some_physics<TypeParam>.force), 1e-16);
    EXPECT_NEAR(after.flux(0, 1), bgk.flux(0, 1), 1e-16);
    EXPECT_NEAR(after.flux(0, 0) - after.flux(1, 1), bgk.flux(0, 0) - bgk.flux(1, 1), 1e-16);
  }
}

TYPED_TEST(Lattices, RegularizedEqualsBgkWhereBothRelaxFully) {
  auto physics = some_physics<TypeParam>;
  physics.omega = 1;
  auto bgk = random_populations<TypeParam>();
  auto regularized = bgk;
  Trt{.equal_rates = true}(bgk, physics);
  Regularized{}(regularized, physics);
  EXPECT_LT(norm(bgk - regularized), 1e-16);
}

}  // namespace
}  // namespace millrace::lbm
