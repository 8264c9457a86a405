// Conduction through bodies, and heat transfer in pipes, all with default settings.
#include <fmt/format.h>

#include <millrace/validate/validation.hpp>
#include <numbers>

namespace millrace::app {
namespace {

// A cylinder of 40 cells across, in a unit gradient. The faces have the exact values.
const CaseSource rod{"rod", R"toml(
constants = { ratio = 10, dipole = "0.5^2 * (1 - ratio) / (1 + ratio)" }
functions."outside(p, q)" = "p * (1 + dipole / (p^2 + q^2))"
domain = { size = [2, 2], origin = [-1.003, -1.011], spacing = 0.025 }
body = [{ name = "rod", shape = "cylinder", center = [0, 0], radius = 0.5 }]
probe = [{ name = "left", point = [-0.3, 0] }, { name = "right", point = [0.3, 0] }, { name = "beside", point = [0.6, 0] }]
run = { end_time = 100, steady = 1e-5 }
[[field]]
name = "T"
conductivity = 1
capacity = 1
inside.rod = { conductivity = "ratio", capacity = 1000 }
boundary.x_min.value = "outside(x, y)"
boundary.x_max.value = "outside(x, y)"
boundary.y_min.value = "outside(x, y)"
boundary.y_max.value = "outside(x, y)"
)toml"};

Comparisons conducting_cylinder(const Overrides&) {
  Comparisons all;
  Comparisons outside;
  for (const double ratio : {0.1, 10.0, 1000.0}) {
    const auto run = simulate(rod, {fmt::format("constants.ratio={}", ratio)});
    const auto read = [&](int probe) { return run->read_probe(probe).at(0).values.at(0)[0]; };
    all.push_back(relative(fmt::format("gradient inside, ratio {:g}", ratio),
                           (read(1) - read(0)) / 0.6, 2 / (1 + ratio), 0.017));
    outside.push_back(relative("worst value outside", read(2),
                               0.6 + 0.25 / 0.6 * (1 - ratio) / (1 + ratio), 0.004));
  }
  all.push_back(worst_of(outside));
  return all;
}

// A pipe of 24 cells across, at a Peclet number of 40. The heat is developed from x = 2 on.
const CaseSource heated_pipe{"heated_pipe", R"toml(
domain = { size = [5, "26 / 24", "26 / 24"], origin = [0, -0.533, -0.547], spacing = "1 / 24" }
fluid.kinematic_viscosity = 0.05
body = [{ name = "pipe", shape = "cylinder", axis = "x", center = [0, 0, 0], radius = 0.5, invert = true }]
opening = [{ name = "inlet", face = "x_min", center = [0, 0, 0], radius = 0.6, type = "velocity", flow_rate = "pi / 4", profile = "developed" }]
boundary.x_max.type = "pressure"
field = [{ name = "by_value", conductivity = 0.05, capacity = 2, boundary = { inlet.value = 0, pipe.value = 1 } },
         { name = "by_flux", conductivity = 0.05, capacity = 2, boundary = { inlet.value = 0, pipe.flux = 1 } }]
run = { end_time = 100, steady = 1e-4 }
)toml"};

/// From the wall's mean flux and temperature, and the bulk temperature, in one layer of cells.
double nusselt_number(const Simulation& run, int field, int layer) {
  Box section = run.domain().grid().global_box();
  section.lower[0] = layer;
  section.upper[0] = layer + 1;
  std::vector<Cell> cells(section.size());
  for (Index i = 0; i < section.size(); ++i) cells[i] = section.cell_at(i);
  const std::vector<double> values = read_cells(scalars_of(run).values(field), cells);
  const std::vector<lbm::FlowSample> samples = flow_of(run).sample(cells);
  Vec<double, 2> bulk{};
  for (std::size_t i = 0; i < cells.size(); ++i)
    bulk += samples[i].velocity[0] * Vec<double, 2>{1, values[i]};
  Vec3 wall{};
  for (const transport::WallValue& each : scalars_of(run).wall_values(field, id_of_body(0))) {
    if (each.cell[0] == layer) wall += {each.area, each.area * each.value, each.inflow};
  }
  return wall[2] / wall[0] / (wall[1] / wall[0] - bulk[1] / bulk[0]) / 0.05;
}

/// The heat that the fluid takes away, from its flow rate and its bulk temperatures.
double heat_carried_off(const Simulation& run, int field, const std::string& inlet,
                        const std::string& outlet, double flow_rate) {
  const transport::Scalars& scalars = scalars_of(run);
  return scalars.setups()[field].capacity * flow_rate *
         (scalars.advected(field, outlet).mean - scalars.advected(field, inlet).mean);
}

Comparisons nusselt(const Overrides&) {
  const auto run = simulate(heated_pipe, {});
  const transport::Scalars& scalars = scalars_of(*run);
  return {relative("wall at one temperature", nusselt_number(*run, 0, 84), 3.657, 0.02),
          relative("wall with one flux", nusselt_number(*run, 1, 84), 48.0 / 11, 0.02),
          relative("heat out over heat in",
                   heat_carried_off(*run, 1, "inlet", "x_max", std::numbers::pi / 4) -
                       scalars.conducted(1, "inlet").total,
                   5 * std::numbers::pi, 0.005)};
}

Comparisons heat_balance(const Overrides&) {
  const auto run = simulate(bundled_case("heat_sink"), {"domain.spacing=0.001", "constants.U=0.1",
                                                        "constants.fin=0.002", "run.end_time=20"});
  const transport::Scalars& scalars = scalars_of(*run);
  const double carried =
      heat_carried_off(*run, 0, "x_min", "x_max", flow_of(*run).face_flow(x_min).flow_rate);
  const double lost = -scalars.conducted(0, "z_max").total - scalars.conducted(0, "x_min").total;
  return {relative("heat into the air", scalars.conducted(0, "sink").total, 0.5, 0.005),
          relative("heat out of the domain", carried + lost, 0.5, 0.005)};
}

}  // namespace

std::vector<Validation> conjugate_heat() {
  return {{"conducting_cylinder", conducting_cylinder},
          {"nusselt", nusselt},
          {"heat_balance", heat_balance}};
}

}  // namespace millrace::app
