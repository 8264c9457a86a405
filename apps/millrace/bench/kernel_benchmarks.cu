// Stencils, samplers and fast maths, written as a user would write them.
#include <millrace/bench/field_timing.hpp>
#include <millrace/fd/derivatives.hpp>
#include <millrace/math/functions.hpp>
#include <millrace/sample/sampler.hpp>
#include <millrace/sweep/sweep.hpp>
#include <millrace/sweep/text_sweep.hpp>

namespace millrace::app {
namespace {

template <class T, int Order, int D = 3>
struct Diffuse {
  static constexpr int radius = Order / 2;
  static constexpr int dimensions = D;
  T alpha = T(0.05);
  MILLRACE_FN auto operator()(auto u) const { return u() + alpha * fd::laplacian<Order>(u); }
};

struct Blur27 {
  static constexpr int radius = 1;
  static constexpr int dimensions = 3;
  MILLRACE_FN float operator()(auto u) const {
    const auto blur = [](float before, float centre, float after) {
      return 2 * centre + (before + after);
    };
    const auto row = [&](int y, int z) { return blur(u(-1, y, z), u(0, y, z), u(1, y, z)); };
    const auto plane = [&](int z) { return blur(row(-1, z), row(0, z), row(1, z)); };
    return blur(plane(-1), plane(0), plane(1)) / 64;
  }
};

template <class Math>
struct Transcendental {
  static constexpr int dimensions = 3;
  MILLRACE_FN float operator()(auto u) const {
    const float x = u();
    return Math::divide(Math::exp(-x) * Math::sin(3 * x) + Math::log(3 + Math::cos(x)),
                        Math::sqrt(1 + x * x)) *
           Math::rsqrt(2 + x * x);
  }
};

template <Interpolation Kind>
struct Swirl {
  static constexpr int dimensions = 3;
  SamplerRef<float, Kind> source;
  MILLRACE_FN void operator()(auto out) const {
    const Vec<float, 3> at = convert<float, 3>(out.cell());
    out = source.near(out.cell(), 0.011F * Vec<float, 3>{at[1], at[2], at[0]});
  }
};

template <class Strategy, class T, class Kernel>
void time_steps(const Report& report, const Grid& grid, const std::string& variant,
                const Kernel& kernel) {
  Field<T> u = speckled<T>(grid, Kernel::radius);
  report_rate(report, u, variant,
              steps_per_second(12, [&](Index steps) { iterate<Strategy>(kernel, u, steps); }));
}

template <class T, class Kernel>
Benchmark stencil(const std::string& name, const Grid& grid, const Kernel& kernel) {
  return {name, [=](const Report& report) {
            time_steps<Direct, T>(report, grid, "direct", kernel);
            if_tile_fits([&] { time_steps<Tiled<1>, T>(report, grid, "tiled", kernel); });
            constexpr int fused =
                detail::JobShape{Kernel::dimensions, Kernel::radius, 1, sizeof(T), {}}
                    .automatic_steps();
            if constexpr (fused > 1)
              if_tile_fits([&] { time_steps<Tiled<fused>, T>(report, grid, "fused", kernel); });
            time_steps<Automatic, T>(report, grid, "automatic", kernel);
          }};
}

/// Times one diffusion update as a C++ functor and as a text kernel, in single and in fused steps.
void time_text(const Report& report, const Grid& grid) {
  time_steps<Direct, float>(report, grid, "C++, single steps", Diffuse<float, 2>{});
  time_steps<Automatic, float>(report, grid, "C++, fused", Diffuse<float, 2>{});
  Field<float> u = speckled<float>(grid);
  TextSweep<float> kernel = text_kernel<float>(
      "u = u + 0.05 * (u[1,0,0] + u[-1,0,0] + u[0,1,0] + u[0,-1,0] + u[0,0,1] + u[0,0,-1] - 6*u)",
      std::vector<Field<float>*>(1, &u));
  report_rate(report, u, "text, single steps", steps_per_second(12, [&](Index steps) {
                for (; steps > 0; --steps) kernel.iterate(1);
              }));
  report_rate(report, u, "text, fused",
              steps_per_second(12, [&](Index steps) { kernel.iterate(steps); }));
}

template <class Math>
void time_maths(const Report& report, const Grid& grid, const std::string& variant) {
  const Field<float> in = speckled<float>(grid);
  Field<float> out(grid, "out");
  report_rate(report, out, variant, steps_per_second(1, [&](Index steps) {
                for (; steps > 0; --steps) sweep(Transcendental<Math>{}, reads(in), writes(out));
              }));
}

template <Interpolation Kind>
void time_sampler(const Report& report, const Grid& grid, const std::string& variant, bool texture,
                  bool filter = false) {
  // A CPU has no textures, so it runs only the variants with plain loads.
  if (texture && !default_device().is_cuda()) return;
  const Field<float> in = speckled<float>(grid);
  Field<float> out(grid, "out");
  SamplerOptions options;
  options.texture = options.texture_for_cubic = texture;
  options.hardware_filter = filter;
  Sampler<float, Kind> sampler(in, options);
  report_rate(report, out, variant, steps_per_second(1, [&](Index steps) {
                for (; steps > 0; --steps) sweep(Swirl<Kind>{sampler.ref()}, writes(out));
              }));
}

}  // namespace

std::vector<Benchmark> kernel_benchmarks(int edge) {
  const Grid cube({edge, edge, edge}, Periodic::all);
  const auto side = static_cast<int>(round_up(std::llround(std::pow(edge, 1.5)), 32));
  return {stencil<float>("stencil7", cube, Diffuse<float, 2>{}),
          stencil<float>("stencil7_walls", Grid({edge, edge, edge}), Diffuse<float, 2>{}),
          stencil<double>("stencil7_fp64", cube, Diffuse<double, 2>{}),
          stencil<float>("stencil27", cube, Blur27{}),
          stencil<float>("radius4", cube, Diffuse<float, 8>{}),
          stencil<float>("stencil5", Grid({side, side}, Periodic::all), Diffuse<float, 2, 2>{}),
          {"text", [=](const Report& report) { time_text(report, cube); }},
          {"sampler",
           [=](const Report& report) {
             time_sampler<Interpolation::linear>(report, cube, "linear, loads", false);
             time_sampler<Interpolation::linear>(report, cube, "linear, texture", true);
             time_sampler<Interpolation::linear>(report, cube, "linear, hardware filter", true,
                                                 true);
             time_sampler<Interpolation::cubic>(report, cube, "cubic, loads", false);
             time_sampler<Interpolation::cubic>(report, cube, "cubic, texture", true);
           }},
          {"math", [=](const Report& report) {
             time_maths<ExactMath>(report, cube, "exact");
             time_maths<FastMath>(report, cube, "fast");
           }}};
}

}  // namespace millrace::app
