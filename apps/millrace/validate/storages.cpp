// Moments, dense and sparse populations must give the same flow, and FP16 nearly the flow of FP32.
#include <fmt/format.h>

#include <millrace/validate/validation.hpp>

namespace millrace::app {
namespace {

Comparisons storages(const Overrides&) {
  Comparisons results;
  const auto compare = [&](const std::string& title, const std::string& name,
                           const Overrides& settings) {
    const auto run = [&](const std::string& storage) {
      return simulate_to_last_step(bundled_case(name),
                                   settings + Overrides{"solver.precision=fp64", "run.steps=301",
                                                        "solver.storage=" + storage});
    };
    const auto dense = run("populations");
    for (const char* const other : {"moments", "sparse"}) {
      results.push_back(absolute(fmt::format("{}, {}", title, other),
                                 difference(flow_of(*dense), flow_of(*run(other))), 0,
                                 10 * round_off));
    }
  };
  for (const CaseSource& source : bundled_cases()) {
    if (read_case(source).find<FlowSpec>() == nullptr) continue;
    Overrides settings{"solver.collision=regularized"};
    if (source.name == "wind_tunnel") settings = {"constants.cells_along=16"};
    // Only moments have moving bodies and refinement.
    if (std::ranges::any_of(read_case(source).domain.bodies, &Body::moves)) continue;
    if (!read_case(source).domain.refinements.empty()) settings.emplace_back("constants.levels=0");
    compare(source.name, source.name, settings);
  }
  compare("cylinder, recursive", "cylinder", {"solver.collision=recursive"});
  compare("cylinder, cumulant", "cylinder", {"solver.collision=cumulant"});
  for (const std::string lattice : {"D3Q19", "D3Q27"}) {
    compare("sphere, recursive " + lattice, "sphere",
            {"solver.collision=recursive", "solver.lattice=" + lattice, "constants.levels=0",
             "constants.cells_across=8"});
  }
  return results;
}

/// Calls compare(storage, run in FP16, run in FP32) for each storage.
template <class Compare>
void in_both_precisions(const CaseSource& source, const Overrides& overrides,
                        const Compare& compare) {
  const auto full = simulate_to_last_step(source, overrides);
  for (const std::string storage : {"moments", "populations"}) {
    const Overrides in_fp16{"solver.precision=fp16", "solver.storage=" + storage};
    compare(storage, *simulate_to_last_step(source, overrides + in_fp16), *full);
  }
}

Comparisons velocity_in_fp16(const CaseSource& source, const Overrides& overrides,
                             double moments_limit, double populations_limit) {
  Comparisons results;
  in_both_precisions(
      source, overrides,
      [&](const std::string& storage, const Simulation& half, const Simulation& full) {
        const Grid& grid = flow_of(full).grid();
        const std::vector<lbm::FlowSample> samples = flow_of(full).sample(grid.box());
        const double error = velocity_error(flow_of(half), [&](const Vec3& point) {
          return samples[grid.box().number_of(
                             convert<int, 3>(1 / grid.spacing() * (point - grid.origin())))]
              .velocity;
        });
        results.push_back(absolute("L2 against fp32, " + storage, error, 0,
                                   storage == "moments" ? moments_limit : populations_limit));
      });
  return results;
}

/// FP16 runs are compared by the root mean square of the lift, since rounding noise raises its
/// peak.
double rms_lift(const Simulation& run) {
  const std::vector<Vec3> forces = run.get<FlowStage>().window_forces(0);
  double sum = 0;
  for (const Vec3& force : forces) sum += force[1] * force[1];
  return std::sqrt(sum / static_cast<double>(forces.size()));
}

/// The differences are rounding noise, which is not the same on each device. So the limits have a
/// wider margin than usual.
Comparisons fp16_cylinder(const Overrides&) {
  Comparisons results;
  in_both_precisions(
      bundled_case("cylinder"), {},
      [&](const std::string& storage, const Simulation& half, const Simulation& full) {
        const lbm::CoefficientStatistics value = window_coefficients(half);
        const lbm::CoefficientStatistics reference = window_coefficients(full);
        results.push_back(
            relative("cd_mean, " + storage, value.cd_mean, reference.cd_mean, 0.0005));
        results.push_back(relative("cd_max, " + storage, value.cd_max, reference.cd_max,
                                   storage == "moments" ? 0.0095 : 0.006));
        results.push_back(
            relative("rms of the lift, " + storage, rms_lift(half), rms_lift(full), 0.003));
        results.push_back(relative("strouhal, " + storage, value.strouhal.value_or(NAN),
                                   reference.strouhal.value_or(NAN), 0.001));
      });
  return results;
}

// This shear wave decays by 15% over the run. The change in one step is a thirtieth of FP16's last
// place, so it survives only through stochastic rounding.
const CaseSource slow_wave{"slow_wave", R"toml(
constants.k = "2*pi/64"
domain = { cells = [64, 32, 32], spacing = 1, periodic = ["x", "y", "z"] }
fluid.kinematic_viscosity = "-log(0.85) / (k^2 * 10000)"
solver.time_step = 1
initial.velocity = [0, "0.01 * sin(k*x)", "-0.01 * sin(k*x)"]
run.steps = 10000
)toml"};

}  // namespace

std::vector<Validation> storage_comparisons() {
  return {{"storages", storages},
          {"fp16_cavity",
           [](const Overrides&) {
             return velocity_in_fp16(bundled_case("cavity"),
                                     {"run.end_time=40", "solver.lattice_velocity=0.1"}, 0.0017,
                                     0.0012);
           }},
          {"fp16_cylinder", fp16_cylinder},
          {"fp16_shear_wave",
           [](const Overrides&) { return velocity_in_fp16(slow_wave, {}, 0.002, 0.001); }}};
}

}  // namespace millrace::app
