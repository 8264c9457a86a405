// Friction and heat transfer in turbulent channels and pipes. No case here sets the solver.
#include <fmt/format.h>

#include <millrace/field/field.hpp>
#include <millrace/validate/validation.hpp>

namespace millrace::app {
namespace {

// Both ducts have a half width of 1, and a force that gives a friction velocity of 1.
const CaseSource turbulent_channel{"turbulent_channel", R"toml(
constants = { re_tau = 1000, bulk = 20, cells = 20 }
domain = { size = [6.4, 3.2, 2], spacing = "1 / cells", periodic = ["x", "y"] }
fluid = { kinematic_viscosity = "1 / re_tau", acceleration = [1, 0, 0] }
reference = { velocity = "bulk", length = 1 }
initial.velocity = ["bulk", 0, 0]
run.end_time = 30
)toml"};

const CaseSource turbulent_pipe{"turbulent_pipe", R"toml(
constants = { re_tau = 1000, bulk = 20, cells = 20 }
domain = { size = [9.6, 2.2, 2.2], spacing = "1 / cells", periodic = ["x"] }
fluid = { kinematic_viscosity = "1 / re_tau", acceleration = [2, 0, 0] }
reference = { velocity = "bulk", length = 1 }
initial.velocity = ["bulk", 0, 0]
run.end_time = 20
[[body]]
name = "pipe"
shape = "cylinder"
axis = "x"
center = [0, 1.11, 1.085]
radius = 1
invert = true
)toml"};

Overrides duct_constants(double re_tau, double bulk, int cells) {
  return {fmt::format("constants={{re_tau={}, bulk={}, cells={}}}", re_tau, bulk, cells)};
}

/// Runs the case, and returns the bulk velocity over the friction velocity in the run's second
/// half. The friction is the driving force less the fluid's gain in momentum, so the speed at the
/// start does not bias the result. `open_share` is the fluid's true share of the box.
double bulk_velocity_plus(Simulation& run, double open_share) {
  const lbm::Flow& flow = flow_of(run);
  const auto bulk = [&] { return flow.statistics().mean_velocity[0] / open_share; };
  constexpr int samples = 100;
  const Index interval = run.spec().run.steps / (2 * Index{samples});
  run.schedule().run(samples * interval);
  const double first = bulk();
  double mean = 0;
  for (int sample = 0; sample < samples; ++sample) {
    run.schedule().run(interval);
    mean += bulk() / samples;
  }
  const double gain =
      (bulk() - first) / (static_cast<double>(samples * interval) * flow.time_step());
  return mean / std::sqrt(1 - gain / flow.plan().setup().acceleration[0]());
}

Comparison channel(std::size_t row, int cells, bool is_off_faces, double limit,
                   const Overrides& more = {}) {
  const std::vector<double> published = reference_rows("channel_friction.csv").at(row);
  Overrides overrides = duct_constants(published[0], published[1], cells) + more;
  if (is_off_faces) {
    overrides =
        overrides +
        Overrides{
            "domain.size=[6.4, 3.2, 2.1]",
            "body=[{name='duct', shape='box', min=[-9,-9,0.035], max=[9,9,2.035], invert=true}]"};
  }
  Simulation run(read_case(turbulent_channel, overrides), default_device());
  return relative(
      fmt::format("U+ at Re_tau {:.0f}{}", published[0], is_off_faces ? ", off faces" : ""),
      bulk_velocity_plus(run, is_off_faces ? 2 / 2.1 : 1), published[1], limit);
}

Comparisons modelled_channels(const Overrides&) {
  return {channel(1, 20, false, 0.04), channel(2, 20, false, 0.04), channel(3, 20, false, 0.04),
          channel(4, 20, false, 0.04), channel(1, 20, true, 0.04),  channel(4, 20, true, 0.04)};
}

/// With no wall model, a flow that starts smooth stays laminar. So this one starts with wavy
/// streaks.
Comparisons resolved_channel(const Overrides&) {
  return {channel(
      0, 45, false, 0.03,
      {"initial.velocity=['bulk * (1.25 * (1 - (z-1)^4) + 0.4 * z * (2-z) * sin(2.5*pi*y))', "
       "'bulk * z * (2-z) * (0.15 * sin(0.625*pi*x) + 0.1 * sin(0.9375*pi*x + 3*z))', "
       "'0.05 * bulk * z * (2-z) * randn()']"})};
}

/// Darcy's friction factor of a smooth pipe, by the law of Prandtl, von Karman and Nikuradse.
double darcy_factor(double reynolds) {
  double factor = 0.02;
  for (int i = 0; i < 20; ++i)
    factor = std::pow(2 * std::log10(2.51 / (reynolds * std::sqrt(factor))), -2);
  return factor;
}

/// The Nusselt number of the pipe's wall, which is at 0, on the flow-weighted mean temperature.
double nusselt_number(const Simulation& run) {
  const std::vector<lbm::FlowSample> samples = flow_of(run).sample(flow_of(run).grid().box());
  const std::vector<float> values = std::get<1>(scalars_of(run).values(0))->download();
  double flow = 0;
  double heat_flow = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    flow += samples[i].velocity[0];
    heat_flow += samples[i].velocity[0] * values[i];
  }
  return -2 * scalars_of(run).flux(0, "pipe") /
         (scalars_of(run).setups()[0].diffusivity * heat_flow / flow);
}

/// The correlation of Gnielinski (Int. Chem. Eng. 16, 1976), which is good to about 10%.
double gnielinski_nusselt(double reynolds, double prandtl) {
  const double eighth = darcy_factor(reynolds) / 8;
  return eighth * (reynolds - 1000) * prandtl /
         (1 + 12.7 * std::sqrt(eighth) * (std::cbrt(prandtl * prandtl) - 1));
}

Comparisons modelled_pipes(const Overrides&) {
  constexpr double prandtl = 0.71;
  Comparisons results;
  for (const int radius : {20, 10}) {
    for (const double reynolds : {1e5, 1e6}) {
      const double bulk = std::sqrt(8 / darcy_factor(reynolds));
      Overrides overrides = duct_constants(reynolds / (2 * bulk), bulk, radius);
      const bool is_cooled = radius == 20 && reynolds == 1e5;
      if (is_cooled) {
        overrides.push_back(
            fmt::format("field=[{{name='T', initial=1, diffusivity='1 / (re_tau * {})', "
                        "boundary.pipe.value=0}}]",
                        prandtl));
      }
      Simulation run(read_case(turbulent_pipe, overrides), default_device());
      const std::string title = fmt::format("at Re {:.0e}, {} cells", reynolds, 2 * radius);
      results.push_back(relative("U+ " + title, bulk_velocity_plus(run, M_PI / (2.2 * 2.2)), bulk,
                                 radius == 20 ? 0.04 : 0.07));
      if (is_cooled)
        results.push_back(relative("Nusselt " + title, nusselt_number(run),
                                   gnielinski_nusselt(reynolds, prandtl), 0.1));
    }
  }
  return results;
}

// A pipe with two ends, at Re 1e5. It has a diameter of 1, and 20 cells across.
const CaseSource open_pipe{"open_pipe", R"toml(
domain = { origin = [0, -0.55, -0.55], size = [60, 1.1, 1.1], spacing = 0.05 }
fluid.kinematic_viscosity = 1e-5
reference = { velocity = 1, length = 1 }
body = [{ name = "pipe", shape = "cylinder", axis = "x", center = [0, 0, 0], radius = 0.5, invert = true }]
boundary = { x_min = { type = "velocity", velocity = [1, 0, 0] }, x_max = { type = "pressure" } }
run = { end_time = 130, average_from = 100 }
)toml"};

Comparisons open_pipes(const Overrides&) {
  const double gradient = darcy_factor(1e5) / 2;
  Figures heated;
  simulate_with_retries(
      open_pipe,
      {"field=[{name='T', diffusivity='1e-5 / 0.71', boundary={x_min.value=0, pipe.flux=1e-3}}]",
       "probe=[{name='a', point=[40, 0, 0]}, {name='b', point=[55, 0, 0]}, "
       "{name='wall', point=[55, 0.4, 0.3]}]"})
      ->add_probes_and_means(heated);
  const auto mean = [&](const char* probe, const char* name) {
    return heated.at("probes").at(probe).at(name).number();
  };
  const double developed = (mean("a", "pressure_mean") - mean("b", "pressure_mean")) / 15;
  const auto driven = simulate_with_retries(
      open_pipe, {"domain.size=[10, 1.1, 1.1]", "run.end_time=400",
                  fmt::format("boundary.x_min={{type='pressure', pressure={}}}", 10 * gradient)});
  return {relative("U+ behind a uniform inflow", std::sqrt(4 / developed), std::sqrt(4 / gradient),
                   0.07),
          relative("Nusselt there", 1e-3 * 0.71 / (1e-5 * (mean("wall", "T_mean") - 4e-3 * 55)),
                   gnielinski_nusselt(1e5, 0.71), 0.1),
          relative("flow rate between two pressures", flow_of(*driven).face_flow(x_min).flow_rate,
                   M_PI / 4, 0.07)};
}

// An orifice of half the pipe's diameter in water at Re 1e4, with taps at D and D/2.
const CaseSource orifice_plate{"orifice_plate", R"toml(
constants = { D = 0.01, U = 1 }
domain = { origin = [0, "-0.625*D", "-0.625*D"], size = ["8*D", "1.25*D", "1.25*D"], spacing = "D/64" }
fluid = { density = 1000, dynamic_viscosity = 1e-3 }
reference = { velocity = "U", length = "D" }
body = [
  { name = "pipe", shape = "cylinder", axis = "x", center = [0, 0, 0], radius = "D/2", invert = true },
  { name = "plate", shape = "formula", distance = "max(abs(x - 2*D) - 0.01*D, 0.25*D - hypot(y, z))" },
]
opening = [
  { name = "inlet", face = "x_min", center = [0, 0, 0], radius = "D/2", type = "velocity", flow_rate = "U*pi*D^2/4" },
  { name = "outlet", face = "x_max", center = [0, 0, 0], radius = "D/2", type = "pressure" },
]
probe = [{ name = "before", point = ["D", "0.5*D", 0] }, { name = "behind", point = ["2.5*D", "0.5*D", 0] }]
run = { end_time = "20*D/U", average_from = "10*D/U" }
)toml"};

/// ISO 5167-2 gives a discharge coefficient of about 0.62.
Comparisons turbulent_orifice(const Overrides&) {
  Figures figures;
  simulate_with_retries(orifice_plate, {})->add_probes_and_means(figures);
  const auto pressure = [&](const char* tap) {
    return figures.at("probes").at(tap).at("pressure_mean").number();
  };
  return {relative("pressure across the taps", pressure("before") - pressure("behind"),
                   7500 / (0.62 * 0.62), 0.08)};
}

}  // namespace

std::vector<Validation> turbulent_ducts() {
  return {{.name = "turbulent_channel", .run = modelled_channels, .is_slow = true},
          {.name = "turbulent_pipe", .run = modelled_pipes, .is_slow = true},
          {.name = "open_pipe", .run = only_on_gpu(open_pipes), .is_slow = true},
          {.name = "turbulent_orifice", .run = only_on_gpu(turbulent_orifice), .is_slow = true},
          {.name = "resolved_channel", .run = only_on_gpu(resolved_channel), .is_slow = true}};
}

}  // namespace millrace::app
