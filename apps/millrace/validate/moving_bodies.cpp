// Bodies that move through the grid, against bodies that stay in place and against published
// figures.
#include <fmt/format.h>

#include <millrace/field/real_field.hpp>
#include <millrace/validate/validation.hpp>
#include <numbers>

namespace millrace::app {
namespace {

/// Runs a case to its end, and calls `observe` every few steps from the time `from` on.
std::unique_ptr<Simulation> watch(const CaseSource& source, const Overrides& overrides, double from,
                                  const std::function<void(const Simulation&)>& observe) {
  auto run = std::make_unique<Simulation>(read_case(source, overrides), default_device());
  run->schedule().add_task("watch", {.every_steps = 16, .from_time = from}, [&] { observe(*run); });
  run->run();
  return run;
}

// The stream and the walls move together, so the two frames differ by a uniform velocity alone.
const CaseSource towed_cylinder{"towed_cylinder", R"toml(
constants = { stream = 0 }
domain = { size = [16, 6], spacing = 0.025, periodic = ["x"] }
fluid.kinematic_viscosity = 0.025
reference = { velocity = 1, length = 1 }
initial.velocity = ["stream", 0]
boundary.y_min = { type = "wall", velocity = ["stream", 0] }
boundary.y_max = { type = "wall", velocity = ["stream", 0] }
solver.disturbance_speed = 0
body = [{ name = "rod", shape = "cylinder", center = [4, 3], radius = 0.5 }]
run = { end_time = 10, average_from = 8 }
)toml"};

Comparisons towed_and_held(const Overrides& overrides) {
  const auto held = simulate(towed_cylinder, overrides + Overrides{"constants.stream=1"});
  const auto towed =
      simulate(towed_cylinder, overrides + Overrides{"body.rod.motion.translation=['-t', 0]"});
  const lbm::CoefficientStatistics own = window_coefficients(*towed);
  // The drag also changes slowly, and with the sound of the start. The grid's noise is the part
  // that repeats with each cell that the body passes.
  const std::vector<Vec3> forces = towed->get<FlowStage>().window_forces(0);
  const auto passage =
      std::llround(towed->spec().domain.grid.spacing() / towed->schedule().time_step());
  std::vector<std::vector<Vec3>> by_phase(passage);
  for (Index step = 0; step < std::ssize(forces); ++step)
    by_phase[step % passage].push_back(forces[step]);
  double noise = 0;
  for (const std::vector<Vec3>& alike : by_phase)
    noise = max_or_nan(noise, std::abs(lbm::mean_force(alike)[0] / lbm::mean_force(forces)[0] - 1));
  return {relative("cd, towed against held", own.cd_mean, window_coefficients(*held).cd_mean, 0.02),
          absolute("peak of the drag's cell-to-cell noise", noise, 0, 0.02)};
}

const CaseSource spinning_cylinder{"spinning_cylinder", R"toml(
domain = { size = [2.2, 2.2], origin = [-1.1, -1.1], spacing = 0.025 }
fluid.kinematic_viscosity = 0.05
body = [{ name = "rotor", shape = "cylinder", center = [0, 0], radius = 0.5 },
        { name = "housing", shape = "cylinder", center = [0, 0], radius = 1, invert = true }]
run.end_time = 10
)toml"};

Comparisons spun_and_sliding(const Overrides& overrides) {
  const auto torque = [&](const Overrides& settings) {
    return flow_of(*simulate(spinning_cylinder, overrides + settings)).loads()[0].torque[2];
  };
  const double sliding = torque({"body.rotor.velocity=['-y', 'x']"});
  const std::string turn = "body.rotor.motion={angle='180/pi*t', center=[0, 0]}";
  const std::string as_formula =
      "body=[{name='rotor', shape='formula', distance='x^2 + y^2 - 0.25'}, "
      "{name='housing', shape='cylinder', center=[0, 0], radius=1, invert=true}]";
  return {
      relative("torque by motion, against velocity", torque({turn}), sliding, 0.02),
      relative("torque of a rotor given by a formula", torque({as_formula, turn}), sliding, 0.02)};
}

// The plate is a tenth of a cell thick. It compresses the fluid ahead, which has nowhere to go.
const CaseSource sweeping_plate{"sweeping_plate", R"toml(
domain = { size = [4, 1], spacing = 0.025 }
fluid.kinematic_viscosity = 0.05
solver = { time_step = 0.002, precision = "fp64" }
field = [{ name = "dye", initial = "if(x > 2.003, 1, 0)", diffusivity = 0.01 }]
run.end_time = 30
[[body]]
name = "plate"
shape = "box"
min = [2.002, -1]
max = [2.0045, 2]
motion.translation = ["0.1 * (1 - cos(pi * min(t, 10) / 10))", 0]
)toml"};

Comparisons tight_plate(const Overrides& overrides) {
  const auto run = simulate(sweeping_plate, overrides);
  const lbm::Flow& flow = flow_of(*run);
  const std::vector<Cell> behind{{20, 20, 0}, {86, 20, 0}};
  const double density = flow.plan().units().lattice_density_of(
      flow.sample(std::vector<Cell>{{140, 20, 0}})[0].pressure);
  const std::vector<double> dye = read_cells(scalars_of(*run).values(0), behind);
  return {relative("compression ahead of the plate", density, 2 / 1.8 - 1, 0.01),
          absolute("dye behind the plate", max_or_nan(dye[0], dye[1]), 0, 1e-12)};
}

const CaseSource oscillating_cylinder{"oscillating_cylinder", R"toml(
domain = { size = [24, 24], origin = [-12, -12], spacing = 0.125 }
fluid.kinematic_viscosity = 0.01
reference = { velocity = 1, length = 1 }
boundary = { x_min.type = "pressure", x_max.type = "pressure", y_min.type = "slip", y_max.type = "slip" }
refine = [{ name = "stroke", level = 2, min = [-2, -1.25], max = [2, 1.25] }]
run = { end_time = 30, average_from = 20 }
[[body]]
name = "rod"
shape = "cylinder"
center = [0, 0]
radius = 0.5
motion.translation = ["5 / (2*pi) * cos(2*pi*t/5)", 0]
)toml"};

/// A least-squares fit of Morison's equation to the last two periods.
Comparisons morison_coefficients(const Overrides& overrides) {
  constexpr double frequency = 2 * std::numbers::pi / 5;
  const auto run = simulate(oscillating_cylinder, overrides);
  const std::vector<Vec3> forces = run->get<FlowStage>().window_forces(0);
  Vec<double, 2> products{};
  Vec<double, 2> squares{};
  for (Index i = 0; i < std::ssize(forces); ++i) {
    const double time = run->schedule().time() -
                        static_cast<double>(std::ssize(forces) - i) * run->schedule().time_step();
    const double speed = -std::sin(frequency * time);
    const Vec<double, 2> terms{-speed * std::abs(speed) / 2,
                               std::numbers::pi / 4 * frequency * std::cos(frequency * time)};
    products += forces[i][0] * terms;
    squares += {terms[0] * terms[0], terms[1] * terms[1]};
  }
  const std::vector<double> published = reference_rows("moving_cylinder.csv").at(0);
  return {relative("drag coefficient", products[0] / squares[0], published[0], 0.05),
          relative("added-mass coefficient", products[1] / squares[1], published[1], 0.05)};
}

const CaseSource vibrating_cylinder{"vibrating_cylinder", R"toml(
domain = { size = [40, 30], origin = [-15, -15], spacing = 0.25 }
fluid.kinematic_viscosity = 0.01
reference = { velocity = 1, length = 1 }
boundary = { x_min = { type = "velocity", velocity = [1, 0] }, x_max.type = "pressure", y_min.type = "slip", y_max.type = "slip" }
refine = [{ name = "near", level = 3, min = [-1, -1.5], max = [2.5, 1.5] },
          { name = "wake", level = 2, min = [-2, -2.5], max = [8, 2.5] }]
run.end_time = 150
[[body]]
name = "rod"
shape = "cylinder"
center = [0, 0]
radius = 0.5
free = { mass = 2.5, moves = ["y"], turns = false, spring = [0, 4.94] }
)toml"};

Comparisons vortex_induced_vibration(const Overrides& overrides) {
  double amplitude = 0;
  watch(vibrating_cylinder, overrides, 130, [&](const Simulation& run) {
    amplitude = max_or_nan(amplitude, std::abs(flow_of(run).motions()[0].position[1]));
  });
  return {relative("amplitude over the diameter", amplitude,
                   reference_rows("moving_cylinder.csv").at(0).at(2), 0.08)};
}

// Its weight is the drag at Re 50, so it should reach a speed of 1. The fluid comes the other way
// at that speed, which keeps the sphere within the finest box.
const CaseSource settling_sphere{"settling_sphere", R"toml(
constants = { ratio = 2, cd = 1.574 }
domain = { size = [20, 12, 12], origin = [-8, -6, -6], spacing = 0.25 }
fluid.kinematic_viscosity = 0.02
reference = { velocity = 1, length = 1 }
refine = [{ name = "path", level = 2, min = [-2.5, -1, -1], max = [2.5, 1, 1] }]
run.end_time = 20
[boundary]
x_min = { type = "velocity", velocity = [1, 0, 0] }
x_max.type = "pressure"
y_min.type = "slip"
y_max.type = "slip"
z_min.type = "slip"
z_max.type = "slip"
[[body]]
name = "ball"
shape = "sphere"
center = [-1, 0, 0]
radius = 0.5
free = { density = "ratio", gravity = ["-0.75 * cd / (ratio - 1)", 0, 0] }
)toml"};

/// The drag coefficient in the case is that of Clift, Grace & Weber (1978).
Comparisons terminal_speeds(const Overrides& overrides) {
  Comparisons results;
  for (const double ratio : {3.0, 0.1}) {
    const auto run =
        simulate(settling_sphere, overrides + Overrides{fmt::format("constants.ratio={}", ratio)});
    results.push_back(relative(fmt::format("terminal speed, density ratio {}", ratio),
                               1 - flow_of(*run).motions()[0].velocity[0], 1, 0.05));
  }
  return results;
}

const CaseSource thrown_plate{"thrown_plate", R"toml(
domain = { size = [4, 4], spacing = 0.04, periodic = ["x", "y"] }
fluid.kinematic_viscosity = 0.02
body = [{ name = "plate", shape = "box", min = [3, 1.8], max = [4, 2.2], free = { density = 4, velocity = [1, 0.5], angular_velocity = 1 } }]
run.end_time = 10
)toml"};

Comparisons shared_momentum(const Overrides& overrides) {
  const Vec3 start{1.6, 0.8, 0};
  double most = 0;
  watch(thrown_plate, overrides, 0.5, [&](const Simulation& run) {
    const lbm::Flow& flow = flow_of(run);
    const Vec3 total = 1.6 * flow.motions()[0].velocity + 16.0 * flow.statistics().mean_velocity;
    most = max_or_nan(most, norm(total - start) / norm(start));
  });
  return {absolute("largest change of the total momentum", most, 0, 0.02)};
}

/// In creeping flow the power number is 70 / Re (Bates, Fondy & Corpstein, Ind. Eng. Chem. Process
/// Des. Dev. 2, 1963). In turbulent flow, 5.4 is typical of measurements with thin blades.
Comparisons rushton_turbine(const Overrides& overrides) {
  const auto power_number = [&](const Overrides& settings) {
    const auto run = simulate_with_retries(bundled_case("stirred_tank"),
                                           overrides + settings + Overrides{"field=[]"});
    Figures summary;
    run->add_probes_and_means(summary);
    return summary.at("bodies").at("turbine").at("power_number_mean").number();
  };
  return {relative("power number at Re 2", power_number({"constants.Re=2", "constants.turns=2"}),
                   70.0 / 2, 0.15),
          relative("power number at Re 5e4", power_number({}), 5.4, 0.15)};
}

}  // namespace

std::vector<Validation> moving_bodies() {
  return {{.name = "towed_cylinder", .run = towed_and_held},
          {.name = "spinning_cylinder", .run = spun_and_sliding},
          {.name = "sweeping_plate", .run = tight_plate},
          {.name = "free_momentum", .run = shared_momentum},
          {.name = "oscillating_cylinder", .run = morison_coefficients, .is_slow = true},
          {.name = "vibrating_cylinder", .run = vortex_induced_vibration, .is_slow = true},
          {.name = "settling_sphere", .run = terminal_speeds, .is_slow = true},
          {.name = "rushton_turbine", .run = only_on_gpu(rushton_turbine), .is_slow = true}};
}

}  // namespace millrace::app
