#include <fmt/format.h>

#include <algorithm>
#include <millrace/domain/signals.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/assessment.hpp>
#include <millrace/lbm/coefficients.hpp>
#include <millrace/lbm/drag_accuracy.hpp>
#include <millrace/lbm/moving/motion_checks.hpp>
#include <millrace/lbm/setup/choices.hpp>
#include <millrace/lbm/setup/transition.hpp>
#include <millrace/math/half.hpp>
#include <numbers>

namespace millrace::lbm {
namespace {

/// The largest values that the initial and boundary conditions prescribe, in lattice units.
struct Extremes {
  double speed = 0;
  double density = 0;                    ///< the deviation from the reference density
  std::optional<double> undefined_time;  ///< a time at which a boundary's formula is not finite
};

constexpr double highest_compression = 0.1;

std::string mach_warning(double mach) {
  return fmt::format(
      "the Mach number reaches {:.2f}; above 0.3 the flow is noticeably compressible and may "
      "diverge. Take a shorter time step (lower solver.lattice_velocity or solver.tau).",
      mach);
}

/// A stride that samples at most a few thousand of the boundary links.
std::size_t stride_through(const std::vector<BoundarySource>& sources) {
  return sources.size() / 5000 * 2 + 1;
}

/// Raises `found` to the extremes of one box on this rank.
void add_extremes(const FlowPlan& plan, double duration, Extremes& found) {
  const FlowSetup& setup = plan.setup();
  for (const Vec3& point : sample_positions(setup.grid, setup.grid.global_box())) {
    if (plan.scene().distance(point) <= 0) continue;
    const double density = plan.units().lattice_density_of(plan.initial_pressure()(point));
    found.speed = std::max(found.speed,
                           norm(evaluate(setup.initial_velocity, point)) / plan.units().velocity());
    found.density = std::max(found.density, std::abs(density));
  }
  const std::vector<BoundarySource>& sources = plan.links().sources;
  for (std::size_t i = 0; i < sources.size(); i += stride_through(sources)) {
    const int times = plan.varies_in_time(sources[i]) ? 32 : 1;
    for (int k = 1; k <= times; ++k) {
      const double time = duration * millrace::detail::golden_ratio_sequence(k);
      if (!std::isfinite(plan.host_formulas().value(sources[i], time))) found.undefined_time = time;
      if (sources[i].is_pressure) {
        found.density =
            std::max(found.density, std::abs(plan.host_formulas().density(sources[i], time)));
      } else {
        found.speed = std::max(found.speed, norm(plan.host_formulas().velocity(sources[i], time)));
      }
    }
  }
}

Extremes extremes_of(const FlowPlan& plan, double duration) {
  const FlowSetup& setup = plan.setup();
  Extremes found;
  for (int number = 0; number < plan.box_count(); ++number)
    add_extremes(plan.box(number), duration, found);
  // The lattice does not hold the level of the pressure that Windkessels set.
  if (has_windkessel(setup)) found.density = 0;
  return ranks_of(setup.grid).combine(found, [](const Extremes& a, const Extremes& b) {
    return Extremes{std::max(a.speed, b.speed), std::max(a.density, b.density),
                    std::max(a.undefined_time, b.undefined_time)};
  });
}

/// Whether the prescribed inflow and outflow differ, in a domain with no pressure or outflow
/// boundary to make up the difference.
bool has_unbalanced_flux(const FlowPlan& plan, double time) {
  for (const int face : bounded_faces(plan.grid())) {
    const Boundary& boundary = plan.setup().boundaries[face];
    if (boundary.is_open() && !boundary.sets_velocity()) return false;
  }
  for (const Opening& opening : plan.setup().openings) {
    if (!opening.boundary.sets_velocity()) return false;
  }
  Vec<double, 2> flows{};  // the net flux, and the sum of the fluxes' magnitudes
  for (int number = 0; number < plan.box_count(); ++number) {
    const FlowPlan& box = plan.box(number);
    const std::vector<bool> owned = owned_links(box.setup(), box.links());
    for (const BoundarySource& source : box.links().sources) {
      const bool is_along_axis = dot(direction(source.direction), direction(source.direction)) == 1;
      if (source.body >= 0 || !(is_along_axis || source.is_on_disc()) || !owned[source.link])
        continue;
      const double area =
          source.is_on_disc() ? 6 * weight_of(plan.setup().lattice, source.direction) : 1;
      const double outward =
          area * box.units().area() / plan.units().area() * box.host_formulas().value(source, time);
      flows += {outward, std::abs(outward)};
    }
  }
  const auto [net, gross] = ranks_of(plan.grid()).combine(flows, std::plus{}).entries;
  return std::abs(net) > 0.01 * gross + 1e-9;
}

/// Warns if the grid is too coarse for the viscosity. `speed` is in lattice units.
std::optional<std::string> resolution_warning(const FlowPlan& plan, double speed) {
  const double tau = plan.tau();
  const FlowSetup& setup = plan.setup();
  if (3 * speed / (tau - 0.5) <= highest_resolved_cell_reynolds) return std::nullopt;
  if (setup.smagorinsky == 0) {
    if (setup.collision == CollisionKind::cumulant) return std::nullopt;
    return fmt::format(
        "tau is {:.5f}, so close to 1/2 that the {} collision may diverge. Use more cells, or let "
        "solver.collision and solver.smagorinsky be \"auto\".",
        tau, name_of(setup.collision));
  }
  if (3 * speed / (tau - 0.5) <= highest_direct_cell_reynolds) return std::nullopt;
  // The bodies come first, since one of them may hide the faces.
  std::vector<int> turbulent = turbulent_walls(setup, speed * plan.units().velocity());
  std::ranges::reverse(turbulent);
  for (const int id : turbulent) {
    if (has_wall_model(setup, id)) continue;
    return fmt::format(
        "the grid does not resolve the turbulent boundary layer of {}, which has no wall model. "
        "Its friction and its separation will be wrong. Give it wall_model = true.",
        plan.boundary_key(id));
  }
  return std::nullopt;
}

double change_in_box(const FlowPlan& plan, double from_time, double to_time) {
  constexpr int times = 48;
  // Kinds 0, 1 and 2 are velocities, pressures and accelerations. Each change is divided by the
  // largest magnitude of its kind.
  std::vector<double> changes(3);
  std::vector<double> magnitudes(3);
  const auto sample = [&](int kind, const auto& value_at) {
    const double last = value_at(to_time);
    for (int k = 0; k < times; ++k) {
      const double value =
          value_at(std::lerp(from_time, to_time, millrace::detail::golden_ratio_sequence(k)));
      changes[kind] = std::max(changes[kind], std::abs(value - last));
      magnitudes[kind] = std::max({magnitudes[kind], std::abs(value), std::abs(last)});
    }
  };
  const std::vector<BoundarySource>& sources = plan.links().sources;
  for (std::size_t i = 0; i < sources.size(); i += stride_through(sources)) {
    if (!plan.varies_in_time(sources[i])) continue;
    sample(sources[i].is_pressure ? 1 : 0,
           [&](double time) { return plan.host_formulas().value(sources[i], time); });
  }
  for (const Formula& component : plan.setup().acceleration)
    sample(2, [&](double time) { return component({}, time); });
  for (std::size_t zone = 0; zone < plan.setup().zones.size(); ++zone) {
    const std::vector<ZoneCell>& cells = plan.zone_cells()[zone];
    for (const Formula& component : plan.setup().zones[zone].acceleration) {
      for (std::size_t i = 0; i < cells.size(); i += cells.size() / 16 + 1)
        sample(2,
               [&](double time) { return component(plan.grid().position(cells[i].cell), time); });
    }
  }
  const Ranks ranks = ranks_of(plan.grid());
  changes = ranks.combine_each(changes, larger<double>);
  magnitudes = ranks.combine_each(magnitudes, larger<double>);
  double largest = 0;
  for (int kind = 0; kind < 3; ++kind)
    largest = std::max(largest, changes[kind] > 0 ? changes[kind] / magnitudes[kind] : 0);
  return largest;
}

}  // namespace

Assessment assess(const FlowPlan& plan, double duration, double expected_speed) {
  const Extremes extremes = extremes_of(plan, duration);
  if (has_moving_bodies(plan.setup()))
    expected_speed =
        std::max(expected_speed, estimate_flow(whole_flow(plan.setup()), duration).given_speed);
  const double speed = std::max(extremes.speed, expected_speed / plan.units().velocity());
  const double tau = plan.box(plan.box_count() - 1).tau();
  Assessment result{.peak_speed = speed * plan.units().velocity(),
                    .mach = speed * std::numbers::sqrt3};
  std::vector<std::string>& warnings = result.warnings;
  for (const Body& body : plan.setup().bodies) {
    for (const std::string& warning : body.shape->warnings())
      warnings.push_back(fmt::format("body.{}: {}", body.name, warning));
  }
  std::ranges::move(detail::warnings_of_pushing_walls(plan, duration),
                    std::back_inserter(warnings));

  if (result.mach > highest_mach) warnings.push_back(mach_warning(result.mach));
  if (extremes.undefined_time) {
    result.has_undefined_formula = true;
    warnings.push_back(fmt::format(
        "a boundary's formula is not finite at t = {:.6g}, so the run will fail by then.",
        *extremes.undefined_time));
  }
  if (const auto warning = resolution_warning(plan, speed)) warnings.push_back(*warning);
  if (const auto drag = drag_accuracy(plan.setup()); drag && drag->is_too_coarse)
    warnings.push_back(drag->statement);
  if (plan.setup().ramp_time > 0 && !starts_at_rest(plan.setup())) {
    warnings.emplace_back(
        "the fluid starts in motion, and run.ramp_time starts the boundaries from rest, which "
        "jolts it. Use one of the two.");
  }
  if (tau > (plan.setup().collision == CollisionKind::trt ? 5 : 1.5)) {
    warnings.push_back(fmt::format(
        "tau is {:.3g}{}, so large that walls slip and the flow lags. Take a shorter time step{}.",
        tau, plan.box_count() > 1 ? " on the finest level" : "",
        plan.box_count() > 1
            ? ""
            : " (solver.tau = 1); for a steady flow the trt collision allows up to 5"));
  }
  if (extremes.density > highest_compression) {
    warnings.push_back(fmt::format(
        "the given pressures would compress the lattice's fluid by {:.0f}%. Check initial.pressure "
        "against the faces' pressures, or take a shorter time step.",
        100 * extremes.density));
  }
  const bool holds_density_in_half =
      plan.setup().precision == Precision::fp16 && plan.setup().storage == StorageKind::moments;
  if (holds_density_in_half && extremes.density > Half::largest) {
    warnings.push_back(
        fmt::format("fp16 holds pressures only within {:.4g} of {:.6g}, so the run may stop as "
                    "diverged. Use fp32, or a shorter time step.",
                    Half::largest * plan.units().pressure(), plan.units().pressure_level));
  }
  if (has_unbalanced_flux(plan, duration / std::numbers::phi)) {
    warnings.emplace_back(
        "the velocities on the faces do not balance and there is no outlet, so the pressure will "
        "drift without bound. Make one face a pressure face.");
  }
  return result;
}

std::vector<std::string> assess_outcome(const FlowPlan& plan, const Assessment& expected,
                                        double peak_speed, double mass_drift) {
  std::vector<std::string> warnings;
  const double mach = peak_speed / plan.units().velocity() * std::numbers::sqrt3;
  if (mach > highest_mach && expected.mach <= highest_mach) warnings.push_back(mach_warning(mach));
  if (std::abs(mass_drift) > highest_compression) {
    warnings.push_back(
        fmt::format("the lattice's mass changed by {:.0f}%, so this was no incompressible flow. "
                    "Check that what "
                    "enters can leave, or take a shorter time step.",
                    100 * mass_drift));
  }
  return warnings;
}

bool is_blocked(const FlowPlan& plan, const Vec3& mean_velocity) {
  const FlowSetup& setup = plan.setup();
  Vec3 along = evaluate(setup.acceleration);
  for (int axis = 0; axis < 3; ++axis) along[axis] = setup.grid.is_periodic(axis) ? along[axis] : 0;
  return !setup.bodies.empty() && !plan.varies_in_time() && norm(along) > 0 &&
         std::abs(permeability(setup.viscosity, mean_velocity, along)) <
             1e-6 * setup.grid.spacing() * setup.grid.spacing();
}

double change_in_forcing(const FlowPlan& plan, double from_time, double to_time) {
  if (from_time < end_of_ramp(plan.setup()) + plan.setup().disturbance.period) return 1;
  double largest = detail::change_in_motions(plan.setup(), from_time, to_time);
  for (int number = 0; number < plan.box_count(); ++number)
    largest = std::max(largest, change_in_box(plan.box(number), from_time, to_time));
  return largest;
}

}  // namespace millrace::lbm
