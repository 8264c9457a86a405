// Staggered differences, Runge-Kutta steps, multigrid and point sources, against exact solutions.
#include <millrace/millrace.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(Solvers);

struct Ripple {
  MILLRACE_FN double operator()(const Vec3& p) const { return sin(p[0] + 2 * p[1]); }
};

/// The errors of differences of the Ripple, whose orders are 4, 8, 3, 2, 1 and 4.
struct DifferenceErrors {
  static constexpr int radius = 4, dimensions = 2;
  MILLRACE_FN Vec<double, 6> operator()(auto u) const {
    const double phase = u.position()[0] + 2 * u.position()[1];
    const double h = u.spacing();
    return {fd::derivative_ahead<4>(u, 0) - cos(phase + h / 2),
            fd::derivative_behind<8>(u, 1) - 2 * cos(phase - h),
            fd::forward_derivative<3>(u, 0) - cos(phase),
            fd::backward_derivative<2>(u, 0) - cos(phase),
            fd::upwind_derivative(u, 0, 1.0) - cos(phase),
            fd::mixed_derivative<4>(u, 0, 1) + 2 * sin(phase)};
  }
};

TEST_P(Solvers, StaggeredOneSidedAndMixedDifferencesHaveTheirOrder) {
  const auto errors = [](int cells) {
    const Grid grid({cells, cells}, Periodic::all, 2 * M_PI / cells);
    Field<double> u(grid, "u");
    Field<double> error(grid, "error", {.components = 6});
    fill(u, Ripple{});
    sweep(DifferenceErrors{}, reads(u), writes(error));
    return error;
  };
  const Field<double> coarse = errors(40);
  const Field<double> fine = errors(80);
  const std::array orders{4, 8, 3, 2, 1, 4};
  for (int i = 0; i < 6; ++i)
    EXPECT_NEAR(std::log2(maximum(coarse, i) / maximum(fine, i)), orders[i], 0.1) << i;
}

/// A rotation at the rate k t.
struct Turning {
  static constexpr int dimensions = 1;
  double time = 0;
  MILLRACE_FN Vec<double, 2> operator()(auto q, auto k) const {
    return k() * time * Vec<double, 2>{-q[1](), q[0]()};
  }
};

TEST_P(Solvers, RungeKuttaSchemesHaveTheirOrder) {
  const auto error = [](fd::Scheme scheme, int steps) {
    Field<double> q(Grid({3}), "q", {.components = 2});
    Field<double> k(q.grid(), "k");
    fill(q, 1, 0);
    fill(k, 3);
    fd::RungeKutta<double> stepper(q, scheme);
    Schedule schedule(1.0 / steps);
    schedule.add_stage([&](const StepClock&) { stepper.step(Turning{}, reads(k), 1.0 / steps); });
    schedule.run(steps);
    return std::hypot(maximum(q, 0) - std::cos(1.5), maximum(q, 1) - std::sin(1.5));
  };
  int order = 1;
  for (const auto scheme : {fd::Scheme::euler, fd::Scheme::rk2, fd::Scheme::rk3, fd::Scheme::rk4})
    EXPECT_NEAR(std::log2(error(scheme, 100) / error(scheme, 200)), order++, 0.1);
}

struct Layers {
  double ratio;
  MILLRACE_FN double operator()(const Vec3& p) const { return p[0] < 0.5 ? 1 : ratio; }
};

struct Lump {
  double inside;
  MILLRACE_FN double operator()(const Vec3& p) const {
    return norm(Vec3{p[0] - 0.4, p[1] - 0.55, p[2] / 2}) < 0.3 ? inside : 1;
  }
};

TEST_P(Solvers, PoissonFindsTheKinkBetweenTwoConductors) {
  const Grid grid({50, 7}, Periodic::none, 0.02);
  Field<double> u(grid, "u");
  Field<double> k(grid, "k");
  fill(k, Layers{9});
  u.set_halo(x_min, HaloRule::value(0));
  u.set_halo(x_max, HaloRule::robin(1, 0.5, 1.1));  // the slopes are 1.8 and 0.2
  fd::PoissonSolver<double> solver(grid);
  solver.set_coefficient(k);
  EXPECT_TRUE(solver.solve(u, Field<double>(grid, "f"), 1e-12).converged);
  EXPECT_NEAR(u.download()[24], 1.8 * 0.49, 1e-10);
  EXPECT_NEAR(u.download()[49], 0.9 + 0.2 * 0.49, 1e-10);
  fill(k, Layers{0});
  EXPECT_THAT(error_of([&] { solver.set_coefficient(k); }), HasSubstr("above zero"));
}

TEST_P(Solvers, PoissonSolvesForASmallRiseOnALargeValueFromAnyGuess) {
  const Grid grid({256, 256}, Periodic::none, 1.0 / 256);
  Field<float> u(grid, "u");
  Field<float> f(grid, "f");
  u.set_halo(HaloRule::value(300));
  fill(f, -100);
  fd::PoissonSolver<float> solver(grid);
  for (const float guess : {300.0F, 0.0F}) {
    fill(u, guess);
    EXPECT_TRUE(solver.solve(u, f).converged);
    // The series solution for a square gives 0.07367 f at its centre.
    EXPECT_NEAR(maximum(u), 307.367, 0.01) << guess;
  }
  fill(u, 300);
  EXPECT_FALSE(solver.solve(u, f, {}, 1).converged);
}

TEST_P(Solvers, PoissonIterationsDoNotGrowWithTheGrid) {
  const auto iterations = [](int dimensions, int cells, Periodic periodic, double contrast) {
    const Grid grid(std::vector(dimensions, cells), periodic, 1.0 / cells);
    Field<double> u(grid, "u");
    Field<double> f(grid, "f");
    if (periodic == Periodic::none) u.set_halo(HaloRule::value(0));
    fd::PoissonSolver<double> solver(grid);
    fill(f, Lump{contrast});
    solver.set_coefficient(f);
    fill(f, Lump{5});
    const fd::PoissonResult result = solver.solve(u, f, 1e-8);
    EXPECT_TRUE(result.converged);
    return result.iterations;
  };
  for (const Periodic periodic : {Periodic::none, Periodic::all}) {
    for (const double contrast : {1, 100}) {
      const int on_few = iterations(2, 64, periodic, contrast);
      EXPECT_LT(on_few, 25);
      for (const int cells : {256, 389})
        EXPECT_LE(iterations(2, cells, periodic, contrast), on_few + 4) << cells << " " << contrast;
      EXPECT_LE(iterations(3, 51, periodic, contrast), on_few + 4) << contrast;
    }
  }
}

TEST_P(Solvers, PointSourcesKeepTheirAmountAndReceiversInterpolate) {
  const Grid grid({12, 9}, Periodic::y, 0.5);
  Field<double> u(grid, "u");
  // Two share cells, one lies beside a wall, and one beside the periodic face.
  const PointSet points(grid, {{2.1, 2.2}, {2.2, 2.1}, {0.1, 1}, {3, 4.45}});
  points.inject(u, {1, 2, 4, 8});
  EXPECT_NEAR(sum(u) * 0.25, 15, 1e-12);
  EXPECT_EQ(minimum(u), 0);
  EXPECT_GT(u.download()[5], 0) << "beyond the periodic face";

  fill(u, Layers{3});
  Receivers receivers(u, {{0.375, 1}, {5, 3}});
  receivers.record(0.5);
  EXPECT_THAT(receivers.trace(0), testing::ElementsAre(1.5));
  EXPECT_THAT(receivers.trace(1), testing::ElementsAre(3));
  EXPECT_THAT(error_of([&] { return PointSet(grid, {{7, 1}}); }), HasSubstr("outside"));
}

}  // namespace
}  // namespace millrace::test
