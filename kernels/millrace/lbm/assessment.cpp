#include <fmt/format.h>

#include <algorithm>
#include <millrace/lbm/assessment.hpp>
#include <numbers>

namespace millrace::lbm {
namespace {

/// In lattice units.
struct Extremes {
  double speed = 0;
  double density = 0;
};

Extremes extremes_of(const FlowPlan& plan, double duration) {
  const FlowSetup& setup = plan.setup();
  Extremes found;
  for (const Vec3& point : sample_positions(setup.grid, setup.grid.global_box())) {
    if (plan.scene().distance(point) <= 0) continue;
    const double density = plan.units().lattice_density_of(plan.initial_pressure()(point));
    found.speed = std::max(found.speed,
                           norm(evaluate(setup.initial_velocity, point)) / plan.units().velocity());
    found.density = std::max(found.density, std::abs(density));
  }
  const std::vector<LinkDrive>& drives = plan.links().drives;
  const std::size_t stride = drives.size() / 5000 * 2 + 1;
  for (std::size_t i = 0; i < drives.size(); i += stride) {
    const int times = plan.varies_in_time(drives[i]) ? 32 : 1;
    for (int k = 1; k <= times; ++k) {
      // Unevenly spaced, or they could all fall on the zeros of a wave.
      const double time = duration * std::fmod(k * std::numbers::phi, 1.0);
      if (drives[i].is_pressure) {
        found.density =
            std::max(found.density, std::abs(plan.host_formulas().density(drives[i], time)));
      } else {
        found.speed = std::max(found.speed, norm(plan.host_formulas().velocity(drives[i], time)));
      }
    }
  }
  return found;
}

/// Whether more is pumped in than out of a domain that has no face to make up the difference.
bool has_nowhere_to_go(const FlowPlan& plan, double time) {
  for (const int face : bounded_faces(plan.setup().grid)) {
    const Boundary& boundary = plan.setup().boundaries[face];
    if (boundary.is_open() && !boundary.sets_velocity()) return false;
  }
  double net = 0;
  double gross = 0;
  for (const LinkDrive& drive : plan.links().drives) {
    if (drive.body >= 0 || dot(direction(drive.direction), direction(drive.direction)) != 1)
      continue;
    const double outward = plan.host_formulas().value(drive, time);
    net += outward;
    gross += std::abs(outward);
  }
  return std::abs(net) > 0.01 * gross + 1e-9;
}

}  // namespace

Assessment assess(const FlowPlan& plan, double duration, double expected_speed) {
  const Extremes extremes = extremes_of(plan, duration);
  const double speed = std::max(extremes.speed, expected_speed / plan.units().velocity());
  const double tau = plan.tau();
  Assessment result{.peak_speed = speed * plan.units().velocity(),
                    .mach = speed * std::numbers::sqrt3};
  std::vector<std::string>& warnings = result.warnings;

  if (result.mach > 0.3) {
    warnings.push_back(fmt::format(
        "the Mach number reaches {:.2f}; above 0.3 the flow is noticeably compressible and may "
        "diverge. Take a shorter time step (lower solver.lattice_velocity or solver.tau).",
        result.mach));
  }
  // The viscosity is (tau - 1/2) / 3, so the first test is a cell Reynolds number above 24.
  if (tau - 0.5 < speed / 8 || tau < 0.5005) {
    warnings.push_back(fmt::format(
        "tau is {:.5f}, so close to 1/2 that the grid may not resolve the flow and the run may "
        "diverge. Use more cells or a higher viscosity.",
        tau));
  }
  if (tau > (plan.setup().collision == CollisionKind::trt ? 5 : 1.5)) {
    warnings.push_back(fmt::format(
        "tau is {:.3g}, so large that walls slip and the flow lags. Take a shorter time step "
        "(solver.tau = 1); for a steady flow the trt collision allows up to 5.",
        tau));
  }
  if (extremes.density > 0.1) {
    warnings.push_back(fmt::format(
        "the given pressures would compress the lattice's fluid by {:.0f}%. Check initial.pressure "
        "against the faces' pressures, or take a shorter time step.",
        100 * extremes.density));
  }
  if (has_nowhere_to_go(plan, duration / std::numbers::phi)) {
    warnings.emplace_back(
        "the velocities on the faces do not balance and there is no outlet, so the pressure will "
        "drift without bound. Make one face a pressure face.");
  }
  return result;
}

}  // namespace millrace::lbm
