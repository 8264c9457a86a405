// Systems of fields: waves, components beside scalar fields, coefficients, and Poisson's equation.
#include <millrace/bench/field_timing.hpp>
#include <millrace/bench/wave_kernels.hpp>
#include <millrace/fd/poisson.hpp>
#include <millrace/sweep/sweep.hpp>

namespace millrace::app {
namespace {

/// Two species that diffuse and react.
struct ReactScalars {
  static constexpr int radius = 1;
  static constexpr int dimensions = 2;
  MILLRACE_FN void operator()(auto u, auto v, auto next_u, auto next_v) const {
    const float exchange = 0.01F * (u() * u() - v());
    next_u = u() + 0.2F * fd::laplacian(u) - exchange;
    next_v = v() + 0.1F * fd::laplacian(v) + exchange;
  }
};

struct ReactComponents {
  static constexpr int radius = 1;
  static constexpr int dimensions = 2;
  MILLRACE_FN void operator()(auto q, auto next) const {
    ReactScalars{}(q[0], q[1], next[0], next[1]);
  }
};

/// Diffusion with a conductivity and a source in each cell.
struct Conduct {
  static constexpr int radius = 1;
  static constexpr int dimensions = 2;
  MILLRACE_FN float operator()(auto u, auto k, auto source) const {
    float gain = source();
    MILLRACE_UNROLL
    for (int axis = 0; axis < 2; ++axis)
      gain += fd::average_ahead(k, axis) * (u.along(axis, 1) - u()) +
              fd::average_behind(k, axis) * (u.along(axis, -1) - u());
    return u() + 0.2F * gain;
  }
};

template <class Step>
double single_steps_per_second(const Step& step) {
  return steps_per_second(1, [&](Index steps) {
    for (; steps > 0; --steps) step();
  });
}

void time_acoustic(const Report& report, const Grid& grid, const std::string& variant,
                   const HaloRule& rule) {
  Field<float> pressure = speckled<float>(grid, 4);
  Field<float> previous = speckled<float>(grid, 4);
  Field<float> speed_squared = speckled<float>(grid, 4);
  for (Field<float>* const field : {&pressure, &speed_squared}) field->set_halo(rule);
  const auto step = [&] {
    sweep(AcousticStep{}, reads(pressure, speed_squared), writes(previous));
    pressure.swap(previous);
  };
  report_rate(report, pressure, variant, single_steps_per_second(step), 4);
}

void time_elastic(const Report& report, const Grid& grid, const std::string& variant,
                  const HaloRule& rule) {
  Field<float> velocity = speckled<float>(grid, 2, 3);
  Field<float> stress = speckled<float>(grid, 2, 6);
  Field<float> buoyancy = speckled<float>(grid, 2);
  Field<float> moduli = speckled<float>(grid, 2, 2);
  for (Field<float>* const field : {&velocity, &stress, &buoyancy, &moduli}) field->set_halo(rule);
  const auto step = [&] {
    sweep(ElasticVelocity{}, reads(stress, buoyancy), writes(velocity));
    sweep(ElasticStress{}, reads(velocity, moduli), writes(stress));
  };
  // The two sweeps read 10 and 11 values of a cell, and write 3 and 6.
  report_rate(report, velocity, variant, single_steps_per_second(step), 30);
}

template <class Time>
Benchmark waves(const std::string& name, const Grid& grid, const Time& time) {
  return {name, [=](const Report& report) {
            time(report, grid, "zero gradient at the faces", HaloRule::even());
            time(report, grid, "stored ghost cells", HaloRule::stored());
          }};
}

template <class Strategy>
void time_species(const Report& report, const Grid& grid, const std::string& strategy) {
  Field<float> u = speckled<float>(grid);
  Field<float> v = speckled<float>(grid);
  Field<float> both = speckled<float>(grid, 1, 2);
  report_rate(report, u, "scalar fields, " + strategy,
              steps_per_second(
                  12, [&](Index steps) { iterate<Strategy>(ReactScalars{}, writes(u, v), steps); }),
              4);
  report_rate(
      report, both, "components, " + strategy,
      steps_per_second(12, [&](Index steps) { iterate<Strategy>(ReactComponents{}, both, steps); }),
      4);
}

template <class Strategy>
void time_conduction(const Report& report, const Grid& grid, const std::string& variant) {
  Field<float> u = speckled<float>(grid);
  const Field<float> k = speckled<float>(grid);
  const Field<float> source = speckled<float>(grid);
  report_rate(report, u, variant,
              steps_per_second(12,
                               [&](Index steps) {
                                 iterate<Strategy>(Conduct{}, reads(k, source), writes(u), steps);
                               }),
              4);
}

/// A ball that conducts a hundred times better than the rest of the unit cube.
struct Inclusion {
  MILLRACE_FN double operator()(const Vec3& p) const {
    return norm(p - Vec3{0.4, 0.5, 0.6}) < 0.25 ? 100 : 1;
  }
};

/// An update here is the whole solve of one cell.
void time_poisson(const Report& report, int edge) {
  const Grid grid({edge, edge, edge}, Periodic::none, 1.0 / edge);
  Field<double> u(grid, "u");
  Field<double> f(grid, "f");
  u.set_halo(x_min, HaloRule::value(0));
  fd::PoissonSolver<double> solver(grid);
  fill(f, Inclusion{});
  solver.set_coefficient(f);
  fd::PoissonResult result;
  const double seconds = seconds_taken([&] { result = solver.solve(u, f, 1e-6); });
  if (!result.converged) throw DivergedError("the benchmark \"poisson\" did not converge.");
  report_rate(report, u, std::to_string(result.iterations) + " iterations to 1e-6, fp64",
              1 / seconds);
}

}  // namespace

std::vector<Benchmark> system_benchmarks(int edge) {
  const Grid cube({edge, edge, edge});
  const auto side = static_cast<int>(round_up(std::llround(std::pow(edge, 1.5)), 32));
  const Grid square({side, side});
  return {waves("acoustic", cube, time_acoustic),
          waves("elastic", cube, time_elastic),
          {"components",
           [=](const Report& report) {
             time_species<Direct>(report, square, "direct");
             if_tile_fits([&] { time_species<Tiled<4>>(report, square, "fused"); });
             time_species<Automatic>(report, square, "automatic");
           }},
          {"coefficients",
           [=](const Report& report) {
             time_conduction<Direct>(report, square, "direct");
             if_tile_fits([&] { time_conduction<Tiled<4>>(report, square, "fused"); });
             time_conduction<Automatic>(report, square, "automatic");
           }},
          {"poisson", [=](const Report& report) { time_poisson(report, edge); }}};
}

}  // namespace millrace::app
