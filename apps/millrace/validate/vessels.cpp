// Pipes at an angle, blood, a nozzle, Windkessel outlets and porous plugs, all with default
// settings.
#include <fmt/format.h>

#include <millrace/lbm/surface.hpp>
#include <millrace/validate/validation.hpp>
#include <numbers>

namespace millrace::app {
namespace {

// A pipe at 30 degrees to x, which two faces cut at a slant. The Reynolds number is 100.
const CaseSource slanted_pipe{"slanted_pipe", R"toml(
constants = { D = 0.01, U = 0.01, a = "pi / 6" }
domain = { size = ["4*D", "4*D", "1.25*D"], origin = [0, "-0.75*D", "-0.625*D"], spacing = "D / 16" }
fluid = { density = 1000, dynamic_viscosity = 1e-3 }
reference = { velocity = "U", length = "D" }
body = [{ name = "pipe", shape = "formula", distance = "hypot(y*cos(a) - x*sin(a), z) - D/2", invert = true }]
boundary.x_max.type = "pressure"
run = { end_time = 30, steady = 1e-4 }
[[opening]]
name = "inlet"
face = "x_min"
center = [0, 0, 0]
radius = "D / 2 / cos(a)"
type = "velocity"
flow_rate = "U * pi * D^2 / 4"
profile = "parabolic"
)toml"};

Comparisons slanted_inlet(const Overrides&) {
  const auto run = simulate(slanted_pipe, {});
  const lbm::Flow& flow = flow_of(*run);
  const Vec3 velocity = flow.sample(std::vector<Cell>{{0, 12, 10}}).at(0).velocity;
  return {relative("pressure drop", flow.opening_flow(0).pressure,
                   3.2 * 0.04 / std::cos(std::numbers::pi / 6), 0.04),
          absolute("angle of entry, degrees",
                   std::atan2(velocity[1], velocity[0]) * 180 / std::numbers::pi, 30, 1)};
}

// A pipe of diameter 1 and length 4 along (1, 0.7, 0.6), between two discs.
const CaseSource askew{"askew", R"toml(
constants = { a = "1 / sqrt(1.85)", b = "0.7 * a", c = "0.6 * a" }
domain = { size = [4.3, 3.4, 3.1], origin = [-0.61, -0.62, -0.63], spacing = 0.05 }
fluid.kinematic_viscosity = 0.05
run = { end_time = 100, steady = 1e-4 }
[[body]]
name = "pipe"
shape = "formula"
distance = "sqrt(abs(x^2 + y^2 + z^2 - (a*x + b*y + c*z)^2)) - 0.5"
invert = true
[[opening]]
name = "inlet"
center = [0, 0, 0]
normal = ["a", "b", "c"]
radius = 0.7
type = "velocity"
flow_rate = "pi / 4"
profile = "developed"
[[opening]]
name = "outlet"
center = ["4*a", "4*b", "4*c"]
normal = ["-a", "-b", "-c"]
radius = 0.7
type = "pressure"
)toml"};

Comparisons askew_pipe(const Overrides&) {
  const auto run = simulate(askew, {});
  const lbm::Flow& flow = flow_of(*run);
  return {relative("pressure drop", flow.opening_flow(0).pressure, 32 * 0.05 * 4, 0.02),
          relative("outflow", -flow.opening_flow(1).flow_rate, std::numbers::pi / 4, 2e-4)};
}

// The Carreau-Yasuda law of Abraham, Behr & Heinkenschloss (Comput. Methods Biomech. Biomed. Eng.
// 8, 2005), in a pipe of 4 mm.
const CaseSource blood{"blood", R"toml(
constants = { gradient = 200, across = 20, h = "0.004 / across" }
domain = { size = [0.0044, 0.0044, "h"], origin = [-0.00221, -0.00217, 0], spacing = "h", periodic = ["z"] }
body = [{ name = "pipe", shape = "cylinder", center = [0, 0, 0], radius = 0.002, invert = true }]
run = { end_time = 20, steady = 1e-3 }
[fluid]
density = 1060
dynamic_viscosity = "0.0035 + 0.1565 * (1 + (8.2*shear_rate)^0.64)^(-1.23)"
acceleration = [0, 0, "gradient / 1060"]
)toml"};

/// The stress rises in proportion to the radius, so the centre's velocity and the flow rate are
/// integrals of the shear rate.
Vec<double, 2> exact_blood_flow(double gradient) {
  constexpr int rings = 2000;
  constexpr double width = 0.002 / rings;
  Vec<double, 2> sums{};
  for (int ring = 0; ring < rings; ++ring) {
    const double radius = (ring + 0.5) * width;
    double rate = 0;
    for (int round = 0; round < 200; ++round)
      rate = gradient * radius / 2 /
             (0.0035 + 0.1565 * std::pow(1 + std::pow(8.2 * rate, 0.64), -1.23));
    sums += rate * width * Vec<double, 2>{1, std::numbers::pi * radius * radius};
  }
  return sums;
}

Comparisons blood_at(const std::vector<int>& gradients, int cells_across, double stress_limit) {
  Comparisons all;
  for (const int gradient : gradients) {
    const auto run = simulate(blood, {fmt::format("constants.gradient={}", gradient),
                                      fmt::format("constants.across={}", cells_across)});
    const lbm::Flow& flow = flow_of(*run);
    const auto [peak, flow_rate] = exact_blood_flow(gradient).entries;
    const lbm::Surface surface(flow.plan(), "pipe");
    const std::vector<double> stresses =
        surface.values(flow.sample(surface.cells()), 0).at(1).values;
    double stress = 0;
    for (std::size_t i = 2; i < stresses.size(); i += 3)
      stress += 3 * stresses[i] / static_cast<double>(stresses.size());
    const auto at = [&](const char* name) { return fmt::format("{} at {} Pa/m", name, gradient); };
    all.insert(all.end(),
               {relative(at("flow rate"), flow.statistics().mean_velocity[2] * 0.0044 * 0.0044,
                         flow_rate, 0.02),
                relative(at("peak velocity"), flow.statistics().max_velocity, peak, 0.02),
                relative(at("wall stress"), stress, gradient * 0.001, stress_limit)});
  }
  return all;
}

// The FDA's benchmark nozzle (Hariharan et al., J. Biomech. Eng. 133, 2011), along x.
const CaseSource nozzle{"nozzle", R"toml(
constants = { Q = 5.20624e-6, cells = 24, h = "0.004 / cells", end = 2 }
domain = { size = [0.24, "0.012 + 2*h", "0.012 + 2*h"], origin = [-0.1, "-0.006 - h", "-0.006 - h"], spacing = "h" }
fluid = { density = 1056, dynamic_viscosity = 0.0035 }
reference = { velocity = "Q / (pi * 0.002^2)", length = 0.004 }
boundary.x_max.type = "pressure"
run = { end_time = "end", average_from = "end / 2", average_every_steps = 500 }
[[body]]
name = "nozzle"
shape = "formula"
distance = "min(hypot(y, z) - min(0.006, 0.002 + max(-0.04 - x, 0) * tan(pi / 18)), max(-x, hypot(y, z) - 0.006))"
invert = true
[[opening]]
name = "inlet"
face = "x_min"
center = [0, 0, 0]
radius = 0.006
type = "velocity"
flow_rate = "Q"
profile = "parabolic"
)toml"};

/// `limit(measured, deviation)` is the relative error that a station may have.
Comparisons nozzle_at(double reynolds, Overrides overrides,
                      const std::function<double(double, double)>& limit) {
  std::vector<std::vector<double>> rows = reference_rows("fda_nozzle.csv");
  std::erase_if(rows, [&](const auto& row) { return row.at(0) != reynolds; });
  std::string probes;
  for (std::size_t i = 0; i < rows.size(); ++i)
    probes += fmt::format("{{name='at{}', point=[{}, 0, 0]}},", i, rows[i][1]);
  overrides.push_back("probe=[" + probes + "]");
  Figures summary;
  simulate_with_retries(nozzle, overrides)->add_probes_and_means(summary);
  Comparisons all;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Figures& mean = summary.at("probes").at(fmt::format("at{}", i)).at("velocity_mean");
    all.push_back(relative(fmt::format("velocity at {:g} mm", 1000 * rows[i][1]),
                           std::get<std::vector<double>>(mean.content()).at(0), rows[i][2],
                           limit(rows[i][2], rows[i][3])));
  }
  return all;
}

double within_measurement(double measured, double deviation) {
  return std::max(0.05, 2 * deviation / measured);
}

Comparisons fda_nozzle(const Overrides&) {
  // The laminar flow is symmetric, so a quarter of it is enough.
  return nozzle_at(
      500,
      {"domain.size=[0.24, '0.006 + h', '0.006 + h']", "domain.origin=[-0.1, 0, 0]",
       "boundary.y_min.type=slip", "boundary.z_min.type=slip", "opening.inlet.flow_rate=Q/4"},
      within_measurement);
}

Comparisons fda_nozzle_turbulent(const Overrides&) {
  return nozzle_at(3500, {"constants.Q=3.64437e-5", "constants.cells=16", "constants.end=0.5"},
                   [](double, double) { return 0.25; });
}

// A slit that a disc cuts at a slant. The Windkessel's pressure is some thousand times the flow's.
const CaseSource drained_slit{"slit", R"toml(
domain = { size = [0.04, 0.01], spacing = 0.001 }
fluid = { density = 1060, dynamic_viscosity = 0.0035 }
run.end_time = 0.05
[[opening]]
name = "inlet"
face = "x_min"
min = [0, 0]
max = [0, 0.01]
type = "velocity"
flow_rate = "5e-4 * (1 - cos(2*pi*t))"
profile = "parabolic"
[[opening]]
name = "outlet"
center = [0.035, 0.005]
normal = [-1, 0.3]
radius = 0.01
type = "pressure"
windkessel = { proximal = 2e6, compliance = 2e-8, distal = 2e7 }
)toml"};

Comparisons windkessel(const Overrides&) {
  constexpr double frequency = 2 * std::numbers::pi;
  constexpr double decay_time = 2e7 * 2e-8;
  constexpr double lag = frequency * decay_time;
  const auto run = simulate(drained_slit, {"run.end_time=2"});
  double worst = 0;
  double peak = 0;
  for (int sample = 0; sample < 40; ++sample) {
    run->schedule().run(step_reaching(0.025, flow_of(*run).time_step()));
    const double time = run->schedule().time();
    const double phase = frequency * time;
    const double stored =
        1 - (std::cos(phase) + lag * std::sin(phase) + lag * lag * std::exp(-time / decay_time)) /
                (1 + lag * lag);
    const double exact = 5e-4 * (2e6 * (1 - std::cos(phase)) + 2e7 * stored);
    worst = max_or_nan(worst, std::abs(flow_of(*run).opening_flow(1).pressure - exact));
    peak = std::max(peak, exact);
  }
  return {absolute("pressure, worst in a beat", worst / peak, 0, 5e-4)};
}

// The plug's faces lie within cells. `area` is its permeability over the area of a cell.
const CaseSource plug{"plug", R"toml(
constants = { area = 1, F = 0 }
domain = { size = [3, 1], spacing = 0.05 }
fluid = { density = 2, kinematic_viscosity = 0.02 }
boundary = { x_min = { type = "velocity", velocity = [1, 0] }, x_max.type = "pressure", y_min.type = "slip", y_max.type = "slip" }
zone = [{ name = "plug", shape = "box", min = [1.02, -1], max = [1.53, 2], permeability = "area * 0.05^2", forchheimer = "F" }]
run = { end_time = 100, steady = 1e-4 }
)toml"};

Comparisons porous_plug(const Overrides&) {
  Comparisons all;
  for (const auto& [area, forchheimer] :
       {std::pair(100.0, 5.0), {1, 100}, {1e-3, 0}, {1e-3, 5000}}) {
    const auto run = simulate(
        plug, {fmt::format("constants.area={}", area), fmt::format("constants.F={}", forchheimer)});
    all.push_back(relative(fmt::format("{:g} cells, Forchheimer {:g}", area, forchheimer),
                           flow_of(*run).face_flow(x_min).pressure,
                           2 * 0.51 * (0.02 / (area * 0.05 * 0.05) + forchheimer), 5e-4));
  }
  return all;
}

}  // namespace

std::vector<Validation> vessels() {
  return {
      {"slanted_inlet", slanted_inlet},
      {"askew_pipe", askew_pipe},
      {"blood_pipe", [](const Overrides&) { return blood_at({50, 200, 1000}, 20, 0.04); }},
      {"blood_pipe_fast", [](const Overrides&) { return blood_at({5000}, 40, 0.09); }, false, true},
      {"windkessel", windkessel},
      {"porous_plug", porous_plug},
      {"fda_nozzle", fda_nozzle, false, true},
      {"fda_nozzle_turbulent", only_on_gpu(fda_nozzle_turbulent), false, true}};
}

}  // namespace millrace::app
