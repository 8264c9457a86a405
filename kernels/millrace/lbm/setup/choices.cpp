#include <fmt/format.h>

#include <algorithm>
#include <millrace/domain/moving/extent.hpp>
#include <millrace/lbm/setup/choices.hpp>
#include <millrace/lbm/setup/transition.hpp>
#include <numbers>

namespace millrace::lbm {
namespace {

double longest_side(const Grid& grid) {
  return std::ranges::max(grid.cells().entries) * grid.spacing();
}

/// The thickness of the first body that stands in the flow; 0 if there is none.
double obstacle_size(const FlowSetup& setup) {
  for (const Body& body : setup.bodies) {
    if (body.invert || !body.shape) continue;
    const Vec3 size = body.placed_shape()->wrapping_bounds().size();
    double least = longest_side(setup.grid);
    for (int axis = 0; axis < setup.grid.dimensions(); ++axis) least = std::min(least, size[axis]);
    return std::max(least, 4 * setup.grid.spacing());
  }
  return 0;
}

}  // namespace

SolverChoices::SolverChoices(const FlowSetup& setup, double duration,
                             std::optional<double> velocity, std::optional<double> length,
                             const Hindsight& hindsight, double other_speed)
    : setup_(setup),
      estimate_(estimate_flow(setup, duration)),
      hindsight_(hindsight),
      speed_(velocity.value_or(
          std::max({estimate_.given_speed, estimate_.driven_speed, other_speed}))),
      length_(length.value_or(estimate_.passage_width > 0 ? estimate_.passage_width
                                                          : obstacle_size(setup))) {
  // A step for such a speed would make the run endless. It diverges instead, and says why.
  if (estimate_.given_speed > absurd_speed_ratio * speed_) estimate_.given_speed = 0;
}

std::vector<int> SolverChoices::walls_to_model() const {
  if (finest_cell_reynolds() <= highest_direct_cell_reynolds) return {};
  return turbulent_walls(setup_, std::max(speed_, estimate_.given_speed));
}

double SolverChoices::lattice_velocity() const {
  // The error of a modelled boundary layer is far above that of a Mach number of 0.14.
  // But behind the edge of a moving blade, the fluid is over twice as fast as the blade.
  const auto displaces_fluid = [&](const Body& body) {
    return body.moves() && !slides_in_place(body, setup_.grid);
  };
  if (finest_cell_reynolds() > highest_direct_cell_reynolds && has_wall_model(setup_) &&
      std::ranges::none_of(setup_.bodies, displaces_fluid))
    return 0.08;
  return default_lattice_velocity(setup_, speed_);
}

std::optional<double> SolverChoices::usual_time_step() const {
  if (speed_ == 0) return std::nullopt;
  return time_step_for_velocity(setup_, speed_, lattice_velocity());
}

Choice<double> SolverChoices::shortening() const {
  const double usual = usual_time_step().value_or(0);
  if (usual == 0) return {1, ""};
  const double spacing = setup_.grid.spacing();
  Choice<double> most{
      1,
      usual < std::ldexp(time_step_for_tau(setup_, 1 - 1e-9), -finest_level(setup_))
          ? fmt::format("a speed of {:.3g} moves {:.2g} cells a step", speed_, lattice_velocity())
      : setup_.refinements.empty() ? "it gives tau = 1"
                                   : "it gives tau = 1 on the finest level"};
  const auto limit = [&](double factor, const std::string& reason) {
    if (factor > most.value * (1 + 1e-9)) most = {factor, reason};
  };
  const double peak = std::max(estimate_.given_speed, hindsight_.peak_speed);
  limit(usual * peak / (0.1 * spacing), fmt::format("the speed may reach {:.3g}", peak));

  // The lattice's density changes by 3 p (dt / dx)^2, which should stay below 5%.
  const double through = estimate_.given_speed > 0 ? std::min(estimate_.given_speed, speed_) : 0;
  const double pressure =
      std::max({estimate_.pressure_range, hindsight_.pressure_range,
                setup_.density * through * estimate_.plug_resistance.at(through)});
  limit(usual / spacing * std::sqrt(3 * pressure / (0.05 * setup_.density)),
        fmt::format("pressures differ by {:.3g}", pressure));

  // A formula with noise in it, or a very fine sieve, would ask for any step, hence the cap.
  const auto need_sound_speed = [&](double speed, const std::string& reason) {
    limit(std::min(speed * usual * std::numbers::sqrt3 / spacing, 64.0), reason);
  };
  const double length = longest_side(setup_.grid);
  const double friction = estimate_.friction_rate + estimate_.plug_resistance.at(speed_) / length;
  // With slower sound, the pressure would creep along a duct long after the flow should have
  // settled.
  need_sound_speed(friction * length / 2, "the pressure must spread quickly along narrow passages");
  // What a duct stores and gives back in a cycle should stay below about 1% of what passes through.
  const double frequency = estimate_.pulsation;
  need_sound_speed(std::sqrt(50 * length *
                             std::max(frequency * std::hypot(frequency, friction) * length,
                                      estimate_.pressure_rate / (setup_.density * speed_))),
                   "sound must cross the domain quickly compared with the pulsation");
  // At each corner of the inflow a duct stores or gives back fluid, for as long as sound takes to
  // cross it. With outlet_impedance(), this keeps the outflow within 2% of the inflow's peak.
  if (has_pulsating_duct())
    need_sound_speed(length / (2 * estimate_.straight_time),
                     "sound must cross the domain quickly compared with the inflow's changes");

  most.value = std::exp2(std::ceil(2 * std::log2(most.value) - 1e-9) / 2);
  return most;
}

double SolverChoices::cell_reynolds() const {
  // The fastest spot of a flow is usually twice as fast as the stream that the limits refer to.
  return std::max({speed_, estimate_.given_speed, hindsight_.peak_speed / 2}) *
         setup_.grid.spacing() / setup_.viscosity;
}

double SolverChoices::finest_cell_reynolds() const {
  return std::ldexp(cell_reynolds(), -finest_level(setup_));
}

Choice<CollisionKind> SolverChoices::collision(std::optional<LatticeKind> lattice) const {
  const double reynolds = cell_reynolds();
  const std::string resolution = fmt::format("the Reynolds number of a cell is {:.3g}", reynolds);
  const bool allows_trt = setup_.storage != StorageKind::moments && !has_moving_bodies(setup_);
  // At a small tau, the other collisions narrow each throat by a good part of a cell.
  if (allows_trt && hindsight_.divergences == 0 && reynolds > 2 &&
      reynolds <= highest_direct_cell_reynolds && has_narrow_pores())
    return {CollisionKind::trt, "the pores are only a few cells wide"};
  if (reynolds > highest_resolved_cell_reynolds || (hindsight_.divergences > 0 && reynolds > 2)) {
    const bool fits = lattice != LatticeKind::d3q19;
    return {fits ? CollisionKind::cumulant : CollisionKind::recursive,
            hindsight_.divergences > 0 ? "an earlier try diverged" : resolution};
  }
  // Only TRT puts walls in the same place at every tau.
  const bool is_porous = !setup_.bodies.empty() && estimate_.driven_speed > 0;
  const bool is_creeping = speed_ > 0 && length_ > 0 && speed_ * length_ <= setup_.viscosity;
  const bool has_large_tau = setup_.time_step > time_step_for_tau(setup_, 1.2);
  // At a very low Mach number, the other collisions distort the pressure at inlets and corners.
  const bool has_short_step =
      shortening().value >= 2 && setup_.time_step < usual_time_step().value_or(0) / 1.9 &&
      std::max(estimate_.given_speed, hindsight_.peak_speed) * setup_.time_step <
          0.04 * setup_.grid.spacing();
  // They also lose accuracy where a varying viscosity makes tau large, and wiggle in a strong drag.
  const bool has_stiff_cells =
      setup_.shear_viscosity || setup_.has_varying_viscosity ||
      std::ranges::any_of(setup_.zones, [&](const Zone& zone) {
        return std::ranges::min(zone.permeability.entries) < std::pow(setup_.grid.spacing(), 2);
      });
  const bool suits_trt = (reynolds <= 2 && (is_porous || is_creeping || has_large_tau)) ||
                         (reynolds <= 5 && (has_short_step || has_stiff_cells));
  // In the rigid core of a yield-stress fluid, TRT hardly damps the oscillation that a disc starts.
  const bool would_ring = setup_.shear_viscosity && has_discs(setup_) &&
                          3 * viscosity_at(setup_, 1e-12 / setup_.time_step) * setup_.time_step >
                              highest_tau / 3 * std::pow(setup_.grid.spacing(), 2);
  if (allows_trt && suits_trt && !would_ring)
    return {CollisionKind::trt, "viscosity rules, and its results do not depend on tau"};
  return {CollisionKind::regularized, speed_ > 0 ? resolution : "it is the fastest"};
}

bool SolverChoices::has_narrow_pores() const {
  return estimate_.driven_speed > 0 && estimate_.passage_width > 0 &&
         estimate_.passage_width < 32 * setup_.grid.spacing() &&
         std::ranges::none_of(setup_.bodies, &Body::invert) && estimate_fluid_share(setup_) < 0.9 &&
         estimate_.passage_width < longest_side(setup_.grid) / 4;
}

double SolverChoices::smagorinsky() const {
  const double reynolds = cell_reynolds();
  return finest_cell_reynolds() > highest_direct_cell_reynolds ||
                 (hindsight_.divergences > 1 && reynolds > 2)
             ? 0.1
             : 0;
}

// A voxel image's narrow throats are too slippery at 3/16. A smaller product moves the walls into
// the pores (Khirevich, Ginzburg & Tallarek, J. Comput. Phys. 281, 2015).
double SolverChoices::trt_magic(bool has_image) { return has_image ? 1.0 / 20 : 3.0 / 16; }

bool SolverChoices::has_pulsating_duct() const {
  return estimate_.straight_time > 0 && std::ranges::all_of(setup_.bodies, &Body::invert);
}

// Stiffer outlets would balance the flow still better, but the pressure would ring for longer. In
// an open stream it matters most to damp the sound, which shakes the bodies.
double SolverChoices::outlet_impedance() const {
  return has_pulsating_duct() && setup_.absorbs_sound ? 3 : 1;
}

double SolverChoices::inlet_ramp_time() const {
  if (!estimate_.has_sudden_inflow || setup_.ramp_time > 0 || !starts_at_rest(setup_)) return 0;
  // Four acoustic crossings are too slow a rise to ring any mode of the box.
  return 4 * std::numbers::sqrt3 * std::ranges::max(setup_.grid.cells().entries) * setup_.time_step;
}

Disturbance SolverChoices::disturbance() const {
  // No wake is unstable below this Reynolds number; a cylinder's is from 47 on.
  constexpr double least_reynolds = 25;
  const bool has_resting_obstacle = std::ranges::any_of(
      setup_.bodies, [](const Body& body) { return !body.invert && is_zero(body.velocity); });
  if (!has_resting_obstacle || speed_ * length_ < least_reynolds * setup_.viscosity) return {};
  // The period is that of shedding, at a Strouhal number of 0.2.
  return {1e-3 * speed_, 5 * length_ / speed_};
}

}  // namespace millrace::lbm
