// Differences, the Poisson solver and advection, against exact solutions.
#include <millrace/algorithm/statistics.hpp>
#include <millrace/fd/poisson.hpp>
#include <millrace/transport/advection.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(Numerics);

/// amplitude * sin(k . p + phase) + slope * x
struct Wave {
  Vec3 k;
  double amplitude = 1;
  double phase = 0;
  double slope = 0;
  MILLRACE_FN double operator()(const Vec3& p) const {
    return amplitude * std::sin(dot(k, p) + phase) + slope * p[0];
  }
};

double distance_from(const Field<double>& field, const Wave& wave, int component = 0) {
  const Box& box = field.grid().box();
  const std::vector<double> values = field.download(box, component);
  double worst = 0;
  for (Index i = 0; i < box.size(); ++i)
    worst = Max<double>{}(worst, std::abs(values[i] - wave(field.grid().position(box.cell_at(i)))));
  return worst;
}

Grid periodic_box(int dimensions, int cells) {
  return Grid(std::vector(dimensions, cells), Periodic::all, 2 * M_PI / cells);
}

template <int Order>
struct AllDerivatives {
  static constexpr int radius = Order / 2;
  static constexpr int dimensions = 3;
  MILLRACE_FN void operator()(auto v, auto gradient, auto curl, auto others) const {
    gradient = fd::Gradient<Order>{}(v);
    curl = fd::Curl<Order>{}(v);
    others = Vec<double, 2>{fd::Divergence<Order>{}(v), fd::Laplacian<Order>{}(v)};
  }
};

// For v = a sin(k . p), each derivative is a product of a and k.
template <int Order>
Vec<double, 4> derivative_errors(int cells) {
  const Vec3 k{1, 2, -1};
  const Vec3 a{2, -1, 3};
  const Grid grid = periodic_box(3, cells);
  const auto vector_field = [&] { return Field<double>(grid, "test", FieldShape{3}); };
  auto [v, gradient, curl, others] =
      std::array{vector_field(), vector_field(), vector_field(), vector_field()};
  for (int axis = 0; axis < 3; ++axis) fill(v, Wave{k, a[axis]}, axis);
  sweep(AllDerivatives<Order>{}, reads(v), writes(gradient, curl, others));
  Vec<double, 4> errors{0, 0, distance_from(others, {k, dot(k, a), M_PI / 2}),
                        distance_from(others, {k, -dot(k, k) * a[0]}, 1)};
  for (int axis = 0; axis < 3; ++axis) {
    errors[0] += distance_from(gradient, {k, k[axis] * a[0], M_PI / 2}, axis);
    errors[1] += distance_from(curl, {k, cross(k, a)[axis], M_PI / 2}, axis);
  }
  return errors;
}

template <int Order>
void expect_order() {
  const Vec<double, 4> coarse = derivative_errors<Order>(24);
  const Vec<double, 4> fine = derivative_errors<Order>(48);
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(std::log2(coarse[i] / fine[i]), Order, 0.1) << i;
}

TEST_P(Numerics, DifferencesHaveTheirOrder) {
  expect_order<2>();
  expect_order<4>();
}

// sin(x + 2y) is an eigenvector of the discrete Laplacian, so the discrete answer is known exactly.
TEST_P(Numerics, PoissonIgnoresTheMeanWhereNoFaceFixesAValue) {
  const Grid grid = periodic_box(2, 20);
  Field<double> u(grid, "u");
  Field<double> f(grid, "f");
  fd::PoissonSolver<double> solver(grid);
  fill(f, 5);
  EXPECT_TRUE(solver.solve(u, f).converged);
  EXPECT_NEAR(maximum(u), 0, 1e-12);
  const double h = grid.spacing();
  fill(f, Wave{{1, 2, 0}, (2 * std::cos(h) + 2 * std::cos(2 * h) - 4) / (h * h)});
  EXPECT_TRUE(solver.solve(u, f, 1e-12).converged);
  EXPECT_LT(distance_from(u, {{1, 2, 0}}), 1e-11);
}

TEST_P(Numerics, PoissonConvergesBetweenAValueAndAGradient) {
  const auto error = [](int cells) {
    const Grid grid({cells, 3, 2}, Periodic::y, 1.0 / cells);
    const Wave exact{{2, 0, 0}, 1, 0.3, 4};
    Field<double> u(grid, "u");
    Field<double> f(grid, "f");
    u.set_halo(x_min, HaloRule::value(std::sin(0.3)));
    u.set_halo(x_max, HaloRule::gradient(2 * std::cos(2.3) + 4));
    fill(f, Wave{exact.k, -4, 0.3});
    fd::PoissonSolver<double> solver(grid);
    EXPECT_FALSE(solver.solve(u, f, 1e-12, 3).converged);
    EXPECT_LT(solver.solve(u, f, 1e-12).residual, 1e-12);
    EXPECT_FALSE(solver.solve(u, f, 1e-20).converged) << "below round-off";
    return distance_from(u, exact);
  };
  EXPECT_NEAR(std::log2(error(20) / error(40)), 2, 0.1);
}

TEST_P(Numerics, AdvectionIsSecondOrderInTimeInAShearedStream) {
  // Under u = (sin y, 1) for a time of pi, the fluid at (x, y) came from (x + 2 cos y, y - pi).
  const auto error = [](int steps) {
    const Grid grid = periodic_box(2, 200);
    Field<double> velocity(grid, "velocity", {.components = 2});
    Field<double> dye(grid, "dye");
    fill(velocity, Wave{{0, 1, 0}}, 0);
    fill(velocity, 1, 1);
    fill(dye, Wave{{1, 0, 0}});
    transport::Advection<double, Interpolation::cubic> advection(dye, velocity);
    for (int step = 0; step < steps; ++step) advection.step(M_PI / steps);
    const Vec3 p = grid.position({31, 17, 0});
    return std::abs(dye.download({{31, 17, 0}, {32, 18, 1}})[0] -
                    std::sin(p[0] + 2 * std::cos(p[1])));
  };
  EXPECT_NEAR(std::log2(error(5) / error(10)), 2, 0.1);
}

}  // namespace
}  // namespace millrace::test
