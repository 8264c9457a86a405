#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <millrace/core/error.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/setup/forcing.hpp>
#include <millrace/lbm/setup/plan.hpp>

namespace millrace::lbm {
namespace {

/// The lattice's density is 1 at the lowest pressure of a face or, with no such face, at the mean
/// initial pressure. Adding a constant to every pressure then loses no precision and changes no
/// force.
Units units_of(const FlowSetup& setup, const Formula& initial_pressure) {
  double level = initial_pressure(setup.grid.position({}));
  if (const auto range = face_pressure_range(setup)) {
    level = range->first;
  } else if (initial_pressure.varies_in_space()) {
    double sum = 0;
    double count = 0;
    for (const Vec3& point : sample_positions(setup.grid, setup.grid.global_box())) {
      const double pressure = initial_pressure(point);
      sum += std::isfinite(pressure) ? pressure : 0;
      count += std::isfinite(pressure) ? 1 : 0;
    }
    level = sum / std::max(count, 1.0);
  }
  return {setup.grid.dimensions(), setup.grid.spacing(), setup.time_step, setup.density, level};
}

std::vector<std::shared_ptr<const FlowSetup>> boxes_with_defaults(FlowSetup setup, Device device) {
  require_consistent(setup);
  if (!setup.initial_pressure) setup.initial_pressure = default_initial_pressure(setup);
  set_outflow_pressures(setup);
  setup.storage = storage_of(setup, device);
  std::vector<std::shared_ptr<const FlowSetup>> boxes;
  for (const DomainSetup& box : Domain::sealed_boxes(setup))
    boxes.push_back(std::make_shared<const FlowSetup>(on_domain(setup, box)));
  return boxes;
}

[[noreturn]] void fail_not_finite(const std::string& key, const Grid& grid, const Vec3& point) {
  throw InputError(key, fmt::format("it is not finite at {}. Make the formula defined there.",
                                    grid.describe_point(point)));
}

}  // namespace

Units units_of(const FlowSetup& setup) {
  const FlowSetup whole = whole_flow(setup);
  Units units = units_of(whole, whole.initial_pressure.value_or(default_initial_pressure(whole)));
  units.spacing = setup.grid.spacing();
  units.time_step = setup.time_step;
  return units;
}

FlowPlan::FlowPlan(FlowSetup setup, Device device)
    : FlowPlan(boxes_with_defaults(std::move(setup), device)) {}

FlowPlan::FlowPlan(const std::vector<SetupPtr>& boxes) : FlowPlan(boxes.front()) {
  for (std::size_t i = 1; i < boxes.size(); ++i)
    add_box(std::make_shared<FlowPlan>(FlowPlan(boxes[i])));
  require_every_boundary_resolved();
  for (std::size_t zone = 0; zone < setup().zones.size(); ++zone) {
    bool has_fluid = false;
    for (int number = 0; number < box_count(); ++number)
      has_fluid |= !box(number).zone_cells()[zone].empty();
    if (!ranks_of(grid()).any(has_fluid))
      throw InputError("zone." + setup().zones[zone].name,
                       "it holds no fluid. Check its place, its size and its units.");
  }
}

FlowPlan::FlowPlan(const SetupPtr& setup)
    : Domain(setup, units_of(*setup)),
      links_(std::make_shared<const LinkSet>(find_links(*setup, *this))),
      boundary_varies_in_time_(boundary_formulas().size() / formulas_per_boundary) {
  for (const Formula& each : boundary_formulas()) {
    if (each.varies_in_time())
      boundary_varies_in_time_[host_programs_.size() / formulas_per_boundary] = true;
    host_programs_.push_back({each.code().data(), static_cast<int>(each.code().size())});
  }
  for (const int boundary_id : face_and_opening_ids(*setup)) {
    if (boundary_of(*setup, boundary_id).turbulence) boundary_varies_in_time_[boundary_id] = true;
  }
  cell_acceleration().add(setup->cell_acceleration);
  hide_covered_cells();
  require_finite_values();
  if (setup->initial_result) require_covered_by(*setup->initial_result);
  std::vector<std::vector<ZoneCell>> zones;
  for (const Zone& zone : setup->zones) zones.push_back(cells_of_zone(zone, *this));
  zone_cells_ = std::make_shared<const std::vector<std::vector<ZoneCell>>>(std::move(zones));
}

bool FlowPlan::varies_in_time(const BoundarySource& source) const {
  if (source.opening_id >= 0 && boundary_varies_in_time_[source.opening_id]) return true;
  for (int face = 0; face < face_count; ++face) {
    if ((source.faces & face_bit(face)) != 0 && boundary_varies_in_time_[face]) return true;
  }
  return source.body >= 0 && boundary_varies_in_time_[face_count + source.body];
}

bool FlowPlan::varies_in_time() const {
  return std::ranges::count(boundary_varies_in_time_, true) > 0 ||
         millrace::varies_in_time(setup().acceleration) ||
         std::ranges::any_of(setup().zones, millrace::varies_in_time, &Zone::acceleration);
}

void FlowPlan::require_every_boundary_resolved() const {
  const Ranks ranks = ranks_of(setup().grid);
  std::vector<Index> links_cut(setup().bodies.size());
  std::vector<Index> links_open(setup().openings.size());
  unsigned reached = 0;
  for (int number = 0; number < box_count(); ++number) {
    const LinkSet& set = box(number).links();
    for (const BoundarySource& source : set.sources) {
      if (source.body >= 0) ++links_cut[source.body];
    }
    for (const Link& link : set.links)
      reached |= link.faces & ~box(number).setup().nesting.interfaces;
    for (const LinkOpening& link : set.openings) {
      if (link.opening >= 0) ++links_open[link.opening];
    }
  }
  require_bodies_resolved(std::move(links_cut));
  reached = ranks.combine(reached, std::bit_or{});
  for (const int face : bounded_faces(setup().grid)) {
    if (!setup().boundaries[face].is_open() || (reached & face_bit(face)) != 0) continue;
    throw InputError(
        "boundary." + face_name(face),
        "bodies cover this whole face, so it touches no fluid. Move them, or make it a wall.");
  }
  links_open = ranks.combine_each(links_open, std::plus{});
  for (std::size_t opening = 0; opening < links_open.size(); ++opening) {
    if (links_open[opening] > 0) continue;
    throw InputError("opening." + setup().openings[opening].name,
                     "it touches no fluid. Check that it lies on its face, holds a cell's centre, "
                     "and is not covered by a body or an earlier opening.");
  }
}

void FlowPlan::require_finite_values() const {
  const Grid& grid = setup().grid;
  for (const BoundarySource& source : links_->sources) {
    if (std::isfinite(host_formulas().value(source, setup().time_step / 2))) continue;
    if (source.is_on_disc())
      fail_not_finite(
          boundary_key(source.opening_id) + (source.is_pressure ? ".pressure" : ".velocity"), grid,
          source.point);
    if (source.faces == 0)
      fail_not_finite("body." + setup().bodies[source.body].name + ".velocity", grid, source.point);
    for (const int face : bounded_faces(grid)) {
      BoundarySource alone = source;
      alone.faces &= face_bit(face);
      if (alone.faces == 0 || std::isfinite(host_formulas().value(alone, setup().time_step / 2)))
        continue;
      const std::string key = boundary_key(face == source.opening_face ? source.opening_id : face);
      fail_not_finite(key + (source.is_pressure ? ".pressure" : ".velocity"), grid, source.point);
    }
  }
  for (const Vec3& point : sample_positions(grid, grid.global_box())) {
    if (scene().distance(point) <= 0) continue;
    if (!std::isfinite(norm(evaluate(setup().initial_velocity, point)))) {
      fail_not_finite("initial.velocity", grid, point);
    }
    if (norm(evaluate(setup().initial_velocity, point)) * std::sqrt(3.0) >= units().velocity()) {
      throw InputError(
          "initial.velocity",
          fmt::format(
              "at {} it is above the lattice's speed of sound, {:.4g}. Take a shorter time step.",
              grid.describe_point(point), units().velocity() / std::sqrt(3.0)));
    }
    if (!std::isfinite(initial_pressure()(point))) fail_not_finite("initial.pressure", grid, point);
  }
}

}  // namespace millrace::lbm
