#include <fmt/format.h>

#include <algorithm>
#include <millrace/lbm/setup/forcing.hpp>

namespace millrace::lbm {
namespace {

/// Terms of a formula for the hydrostatic pressure about the middle of the box. It varies along the
/// axes that are closed, since along the others the acceleration drives a flow.
std::string hydrostatic_terms(const FlowSetup& setup) {
  const Grid& grid = setup.grid;
  unsigned open_faces = 0;
  for (const int boundary_id : face_and_opening_ids(setup)) {
    if (boundary_of(setup, boundary_id).is_open())
      open_faces |= face_bit(face_of_boundary(setup, boundary_id));
  }
  std::string terms;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double gradient = setup.density * setup.acceleration.at(axis)();
    if (gradient == 0 || !std::isfinite(gradient) || grid.is_periodic(axis) ||
        (open_faces & axis_faces(axis)) != 0 || setup.acceleration.at(axis).varies_in_time())
      continue;
    terms += fmt::format(" + ({}) * ({} - ({}))", gradient, "xyz"[axis],
                         grid.origin()[axis] + grid.length(axis) / 2);
  }
  return terms;
}

}  // namespace

std::optional<PressureDrop> pressure_drop(const DomainSetup& setup) {
  std::vector<int> ends = face_and_opening_ids(setup);
  std::erase_if(ends, [&](int id) { return !boundary_of(setup, id).is_open(); });
  if (ends.size() != 2 || has_discs(setup) || has_windkessel(setup)) return std::nullopt;
  if (is_upper(face_of_boundary(setup, ends[0]))) std::swap(ends[0], ends[1]);
  const int lower_face = face_of_boundary(setup, ends[0]);
  const Boundary& lower = boundary_of(setup, ends[0]);
  const Boundary& upper = boundary_of(setup, ends[1]);
  if (face_of_boundary(setup, ends[1]) != (lower_face ^ 1) ||
      lower.kind != BoundaryKind::pressure || upper.kind != BoundaryKind::pressure)
    return std::nullopt;
  return PressureDrop{axis_of(lower_face), lower.pressure(middle_of_boundary(setup, ends[0])),
                      upper.pressure(middle_of_boundary(setup, ends[1])),
                      !lower.pressure.varies_in_time() && !upper.pressure.varies_in_time()};
}

std::optional<Vec3> steady_driving_force(const FlowSetup& setup) {
  const std::optional<PressureDrop> drop = pressure_drop(setup);
  if (varies_in_time(setup.acceleration) || (drop && !drop->is_constant)) return std::nullopt;
  Vec3 force = evaluate(setup.acceleration);
  for (int axis = 0; axis < 3; ++axis) {
    // Across the box, the hydrostatic pressure balances the acceleration.
    if (!setup.grid.is_periodic(axis) && !(drop && drop->axis == axis)) force[axis] = 0;
  }
  if (drop) {
    force[drop->axis] += (drop->at_lower_face - drop->at_upper_face) /
                         (setup.density * setup.grid.length(drop->axis));
  }
  return norm(force) > 0 ? std::optional(force) : std::nullopt;
}

bool has_non_reflecting_faces(const FlowSetup& setup) {
  bool has_sponge = false;
  bool is_steady = is_zero(setup.acceleration) && !has_windkessel(setup);
  for (const int boundary_id : face_and_opening_ids(setup)) {
    const Boundary& boundary = boundary_of(setup, boundary_id);
    has_sponge |= boundary.is_non_reflecting();
    is_steady &= !boundary.is_open() ||
                 !(boundary.pressure.varies_in_time() || varies_in_time(boundary.velocity));
  }
  for (const Opening& opening : setup.openings)
    is_steady &= !opening.flow_rate || !opening.flow_rate->varies_in_time();
  for (const Zone& zone : setup.zones) is_steady &= is_zero(zone.acceleration);
  if (!has_sponge) return false;
  const auto range = face_pressure_range(setup);
  return !setup.absorbs_sound || (is_steady && (!range || range->first == range->second));
}

std::optional<std::string> quiet_initial_pressure(const FlowSetup& setup) {
  const Grid& grid = setup.grid;
  // A soft start raises the pressures from a uniform one.
  if (const auto drop = pressure_drop(setup); drop && setup.ramp_time == 0) {
    const double slope = (drop->at_upper_face - drop->at_lower_face) / grid.length(drop->axis);
    if (slope == 0 || !std::isfinite(slope)) return std::nullopt;
    return fmt::format("({}) + ({}) * ({} - ({}))", drop->at_lower_face, slope, "xyz"[drop->axis],
                       grid.origin()[drop->axis]);
  }
  const std::string terms = hydrostatic_terms(setup);
  if (terms.empty() || face_pressure_range(setup)) return std::nullopt;
  return terms.substr(3);
}

void set_outflow_pressures(FlowSetup& setup) {
  const std::vector<int> ids = face_and_opening_ids(setup);
  const auto first = std::ranges::find(ids, BoundaryKind::outflow,
                                       [&](int id) { return boundary_of(setup, id).kind; });
  if (first == ids.end()) return;
  const auto range = face_pressure_range(setup);
  const double level = range ? range->first
                             : setup.initial_pressure.value_or(0)(
                                   middle_of_boundary(setup, face_of_boundary(setup, *first)));
  const auto set = [&](Boundary& boundary) {
    if (boundary.kind == BoundaryKind::outflow)
      boundary.pressure = fmt::format("({}){}", level, hydrostatic_terms(setup));
  };
  if (!std::isfinite(level)) return;  // FlowPlan reports it
  std::ranges::for_each(setup.boundaries, set);
  for (Opening& opening : setup.openings) set(opening.boundary);
}

}  // namespace millrace::lbm
