// Times the flow solver on variations of the bundled cases.
#include <fmt/format.h>

#include <millrace/bench/benchmark.hpp>
#include <millrace/lbm/footprint.hpp>
#include <millrace/physics/flow/flow_stage.hpp>
#include <millrace/simulation/simulation.hpp>

namespace millrace::app {
namespace {

/// Times whole steps of the bundled heated cavity, as a cube: the flow, the heat and the buoyancy.
Measurement time_heated_cavity(int edge, std::vector<std::string> overrides) {
  overrides.insert(overrides.begin(),
                   {fmt::format("domain={{size=[1,1,1], cells=[{0},{0},{0}]}}", edge),
                    fmt::format("constants.Ra={}", 1e8 * std::pow(edge / 384.0, 2)),
                    "field.T.buoyancy.acceleration=[0, 'Ra * Pr', 0]", "field.T.initial='1 - x'",
                    "solver={collision='regularized', smagorinsky=0}"});
  const Case spec = read_case(bundled_case("heated_cavity"), overrides);
  Simulation simulation(spec, default_device());
  const double rate = steps_per_second(2, [&](Index steps) { simulation.schedule().run(steps); });
  // A scalar's step reads and writes its value, its fill and its rounding error.
  const lbm::FlowSetup& setup = flow_setup(spec);
  return {{edge, edge, edge},
          "D3Q19 with one scalar",
          rate * std::pow(edge, 3),
          lbm::bytes_per_update(setup) + 6 * computed_bytes(setup)};
}

/// A thousand free spheres in a periodic cube, which they fill to 2%.
std::string free_spheres(int edge) {
  const int in_row = std::clamp(edge / 8, 1, 10);
  const Box places{{}, {in_row, in_row, in_row}};
  std::string bodies;
  for (Index i = 0; i < places.size(); ++i) {
    const Vec3 center = 1.0 / in_row * convert<double, 3>(places.cell_at(i));
    bodies += fmt::format(
        "{{name='s{}', shape='sphere', center=[{}, {}, {}], radius={}, free.density=2}},", i,
        center[0], center[1], center[2], 0.17 / in_row);
  }
  return "body=[" + bodies + "]";
}

}  // namespace

Measurement time_flow(lbm::Flow& flow) {
  const lbm::FlowSetup& setup = flow.plan().setup();
  const Grid& grid = setup.grid;
  Schedule schedule(flow.time_step());
  flow.add_to(schedule);
  // Steps are timed in pairs, since odd and even steps access memory differently.
  const double rate = steps_per_second(updates_per_step(setup) < 1 << 20 ? 100 : 2,
                                       [&](Index steps) { schedule.run(steps); });
  lbm::DivergenceCheck()(flow, schedule);

  const auto cells = static_cast<double>(grid.box().size());
  return {{grid.cells().entries, grid.cells().entries + grid.dimensions()},
          fmt::format("{} {} {} {}{}", name_of(setup.lattice), name_of(setup.collision),
                      name_of(setup.precision), name_of(setup.storage),
                      flow.fuses_steps() ? ", fused" : ""),
          rate * static_cast<double>(updates_per_step(setup)),
          lbm::bytes_per_update(setup),
          flow.plan().fluid_volume_in_cells() / cells};
}

std::vector<Benchmark> flow_benchmarks(int edge, const std::vector<std::string>& overrides) {
  const auto bundled = [&](const std::string& name, const std::string& source,
                           std::vector<std::string> settings,
                           std::optional<bool> fuses_steps = {}) {
    // What is timed must not depend on the grid's size, as Millrace's own choices do.
    if (source != "wind_tunnel" && source != "stirred_tank")
      settings.insert(settings.begin(), {"solver.collision=regularized", "solver.smagorinsky=0"});
    settings.insert(settings.end(), overrides.begin(), overrides.end());
    return Benchmark{name, [=](const auto& report) {
                       const Case spec = read_case(bundled_case(source), settings);
                       lbm::FlowSetup setup = flow_setup(spec);
                       setup.fuses_steps = fuses_steps;
                       lbm::Flow flow = spec.locating_errors([&] { return lbm::Flow(setup); });
                       report(time_flow(flow));
                     }};
  };
  const std::string cube = fmt::format("domain.cells=[{0},{0},{0}]", edge);
  const std::string square =
      fmt::format("domain.cells=[{0},{0}]", round_up(std::llround(std::pow(edge, 1.5)), 32));
  const auto periodic = [&](const std::string& name, const std::string& variation,
                            std::optional<bool> fuses_steps = {}) {
    // The fluid starts in motion, since a device may run faster on zeros.
    return bundled(name, "cavity3d",
                   {cube, "domain.periodic=['x','y','z']", variation,
                    "initial.velocity=['0.5*sin(2*pi*y)', '0.5*sin(2*pi*z)', '0.5*sin(2*pi*x)']"},
                   fuses_steps);
  };
  return {
      periodic("periodic", "solver.lattice=D3Q19"),
      bundled("cavity3d", "cavity3d", {cube}),
      bundled("sphere", "sphere",
              {"constants.levels=0", "domain.size=['5*D','5*D','5*D']",
               "domain.origin=['-2*D','-2.5*D','-2.5*D']", cube, "initial.velocity=['U', 0, 0]"}),
      periodic("single_steps", "solver.lattice=D3Q19", false),
      periodic("trt", "solver.collision=trt"),
      periodic("fp64", "solver.precision=fp64"),
      periodic("d3q27", "solver.lattice=D3Q27"),
      periodic("fp16", "solver.precision=fp16"),
      periodic("recursive", "solver.collision=recursive"),
      periodic("populations", "solver.storage=populations"),
      periodic("cumulant", "solver.collision=cumulant"),
      periodic("les", "solver.smagorinsky=0.1"),
      periodic("cumulant_les", "solver={collision='cumulant', smagorinsky=0.1}"),
      periodic("shear_viscosity",
               "fluid={kinematic_viscosity='0.002 + 0.01 * (1 + shear_rate^2)^(-0.3)'}"),
      periodic("porous_zone",
               "zone=[{name='filter', shape='box', min=[0.4, -1, -1], max=[0.6, 2, 2], "
               "permeability=1e-3, forchheimer=10}]"),
      // The tunnel measures 5 x 1.5 x 1.25 model lengths, and gets about as many cells as the cube.
      bundled("wind_tunnel", "wind_tunnel",
              {"constants.levels=0",
               fmt::format("constants.cells_along={}",
                           round_up(std::llround(edge / std::cbrt(9.375)), 4)),
               "initial.velocity=['U', 0, 0]"}),
      bundled("refined_tunnel", "wind_tunnel",
              {fmt::format("constants.cells_along={}", round_up(edge, 4)),
               "initial.velocity=['U', 0, 0]"}),
      bundled("stirred_tank", "stirred_tank", {fmt::format("constants.cells={}", edge * 3 / 4)}),
      periodic("free_spheres", free_spheres(edge)),
      {"heated_cavity",
       [=](const Report& report) { report(time_heated_cavity(edge * 3 / 4, overrides)); }},
      {"conjugate_heat",
       [=](const Report& report) {
         std::vector<std::string> settings{
             "body=[{name='block', shape='box', min=[0.25, 0, 0.25], max=[0.75, 0.5, 0.75]}]",
             "field.T.inside.block={conductivity=1e4, capacity=2000, source=1}"};
         settings.insert(settings.end(), overrides.begin(), overrides.end());
         report(time_heated_cavity(edge * 3 / 4, settings));
       }},
      bundled("d2q9", "taylor_green", {square}),
      bundled("small", "cavity", {"domain.cells=[256,256]"})};
}

}  // namespace millrace::app
