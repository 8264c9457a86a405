// The C++ blocks of docs/solvers.md and docs/data.md.
#include <millrace/millrace.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(SolverDocs);

struct Conduct {
  static constexpr int radius = 1, dimensions = 2;
  MILLRACE_FN float operator()(auto u, auto k, auto source) const {
    float gain = source();
    for (int axis = 0; axis < 2; ++axis)
      gain += fd::average_ahead(k, axis) * (u.along(axis, 1) - u()) +
              fd::average_behind(k, axis) * (u.along(axis, -1) - u());
    return u() + 0.2F * gain;
  }
};

TEST_P(SolverDocs, Coefficients) {
  const Grid grid({8, 6});
  Field<float> u(grid, "u");
  Field<float> k(grid, "k");
  Field<float> source(grid, "source");
  fill(k, 1);
  fill(source, 0.5);
  iterate(Conduct{}, reads(k, source), writes(u), 1000);
  EXPECT_NEAR(minimum(u), 100, 0.01);
}

TEST_P(SolverDocs, Poisson) {
  const Grid grid({16, 16}, Periodic::none, 1.0 / 16);
  Field<double> u(grid, "u");
  Field<double> f(grid, "f");
  Field<double> k(grid, "k");
  fill(k, 2);

  u.set_halo(HaloRule::value("x + y"));
  fd::PoissonSolver<double> solver(grid);
  solver.set_coefficient(k);
  const fd::PoissonResult result = solver.solve(u, f);

  EXPECT_TRUE(result.converged);
  EXPECT_NEAR(maximum(u), 31.0 / 16, 1e-6);
}

TEST_P(SolverDocs, TextWithASchemeFromCpp) {
  Field<float> u(Grid({4, 4}), "u");
  fill(u, 1);
  TextKernelOptions options;
  options.time_step = 0.1;
  options.scheme = formula::TimeScheme::rk4;
  text_kernel<float>("du_dt = -u", {&u}, options).iterate(10);
  EXPECT_NEAR(maximum(u), std::exp(-1), 1e-6);
}

}  // namespace
}  // namespace millrace::test
