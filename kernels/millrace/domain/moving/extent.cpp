#include <algorithm>
#include <millrace/domain/moving/extent.hpp>
#include <millrace/domain/sphere_drag.hpp>
#include <millrace/geometry/mass_properties.hpp>
#include <millrace/geometry/random_points.hpp>
#include <numbers>

namespace millrace {
namespace {

/// The one axis about which a body may turn; zero if it may turn about several, and empty if none.
std::optional<Vec3> turning_axis(const Body& body, int dimensions) {
  if (body.motion) {
    if (body.motion->angle.is_zero()) return std::nullopt;
    return 1 / norm(body.motion->axis) * body.motion->axis;
  }
  Vec3 axis{};
  for (int a = dimensions == 2 ? 2 : 0; a < 3 && body.free; ++a)
    axis[a] = body.free->turns.at(a) ? 1 : 0;
  if (norm(axis) == 0) return std::nullopt;
  return norm(axis) > 1 ? Vec3{} : axis;
}

std::vector<Vec3> surface_points(const Body& body, const Grid& grid) {
  const Bounds bounds = finite_bounds(body, grid).grown(grid.spacing());
  return crossings_between(*body.placed_shape(), random_points_in(bounds, grid.dimensions(), 1024));
}

double farthest_from(const Vec3& pivot, const Vec3& axis, const Body& body, const Grid& grid) {
  double radius = 0;
  for (const Vec3& point : surface_points(body, grid)) {
    const Vec3 arm = point - pivot;
    radius = std::max(radius, norm(arm - dot(arm, axis) * axis));
  }
  return radius;
}

/// The terminal speed of a sphere of the body's size, unless the domain is too short to reach it.
double falling_speed(const Body& body, const FreeMotion& free, const DomainSetup& setup) {
  const Grid& grid = setup.grid;
  const Vec3 size = finite_bounds(body, grid).size();
  double volume = grid.dimensions() == 2 ? std::numbers::pi / 4 : std::numbers::pi / 6;
  double diameter = unbounded;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    volume *= std::min(size[axis], grid.length(axis));
    diameter = std::min(diameter, size[axis]);
  }
  const double ratio = (free.mass ? *free.mass / volume : free.density) / setup.density;
  const double pull = std::abs(ratio - 1) * norm(free.gravity);
  double speed = std::sqrt(3 * pull * diameter);
  for (int round = 0; round < 40 && speed > 0; ++round) {
    const double reynolds = speed * diameter / setup.viscosity;
    const double drag = 24 / reynolds * sphere_drag_factor(reynolds);
    speed = std::sqrt(4.0 / 3 * pull * diameter / drag);
  }
  const double longest = std::max({grid.length(0), grid.length(1), grid.length(2)});
  return std::min(speed, std::sqrt(2 * pull / (ratio + 0.5) * longest));
}

}  // namespace

Vec3 pivot_of(const Body& body, const Grid& grid) {
  if (body.motion && body.motion->center) return *body.motion->center;
  const ShapePtr shape = body.placed_shape();
  const bool is_turned = body.motion && !body.motion->angle.is_zero();
  return is_turned ? default_turning_center(*shape, grid.dimensions()) : shape->center();
}

Vec3 starting_center(const Body& body) {
  return body.placed_shape()->center() +
         (body.motion ? evaluate(body.motion->translation) : Vec3{});
}

Bounds finite_bounds(const Body& body, const Grid& grid) {
  const ShapePtr shape = body.placed_shape();
  Bounds bounds = shape->bounds();
  const Vec3 pivot = pivot_of(body, grid);
  const std::optional<Vec3> turning = turning_axis(body, grid.dimensions());
  Vec3 to_far_corner{};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double place = pivot[axis] - grid.origin()[axis];
    to_far_corner[axis] = std::max(std::abs(place), std::abs(grid.length(axis) - place));
  }
  if (turning) to_far_corner -= dot(to_far_corner, *turning) * *turning;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double start = grid.origin()[axis];
    const double length = grid.length(axis);
    const bool is_swept = turning && std::abs((*turning)[axis]) < 1;
    const double reach = is_swept ? norm(to_far_corner) : (grid.is_periodic(axis) ? length / 2 : 0);
    if (bounds.lower[axis] < std::min(start, pivot[axis]) - 4 * length)
      bounds.lower[axis] =
          std::min({start, pivot[axis] - reach, bounds.upper[axis] - grid.spacing()});
    if (bounds.upper[axis] > std::max(start + length, pivot[axis]) + 4 * length)
      bounds.upper[axis] =
          std::max({start + length, pivot[axis] + reach, bounds.lower[axis] + grid.spacing()});
  }
  if (grid.dimensions() == 2) bounds.lower[2] = bounds.upper[2] = 0;
  return bounds;
}

Bounds envelope_of(const Body& body, const Grid& grid, const Vec3& pivot) {
  if (body.invert) return {};
  const Bounds finite = finite_bounds(body, grid);
  const Bounds whole = body.placed_shape()->bounds();
  const std::optional<Vec3> turning = turning_axis(body, grid.dimensions());
  Bounds envelope = finite;
  for (int corner = 0; corner < 8 && turning && !is_ball_about(*body.placed_shape(), pivot, grid);
       ++corner) {
    const Vec3 arm = finite.corner(corner) - pivot;
    const Vec3 on_axis = dot(arm, *turning) * *turning;
    Vec3 reach{};
    for (int axis = 0; axis < grid.dimensions(); ++axis)
      reach[axis] =
          norm(arm - on_axis) * std::sqrt(std::max(1 - std::pow((*turning)[axis], 2), 0.0));
    envelope.include(pivot + on_axis - reach);
    envelope.include(pivot + on_axis + reach);
  }
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (finite.lower[axis] == whole.lower[axis] && finite.upper[axis] == whole.upper[axis])
      continue;
    if (turning && std::abs((*turning)[axis]) < 1) return {};
    if (finite.lower[axis] != whole.lower[axis]) envelope.lower[axis] = -unbounded;
    if (finite.upper[axis] != whole.upper[axis]) envelope.upper[axis] = unbounded;
  }
  return envelope;
}

Bounds envelope_of(const Body& body, const Grid& grid) {
  const Bounds given = envelope_of(body, grid, pivot_of(body, grid));
  const Vec3 shift = body.motion ? evaluate(body.motion->translation) : Vec3{};
  return {given.lower + shift, given.upper + shift};
}

bool slides_in_place(const Body& body, const Grid& grid) {
  if (!body.motion) return !is_zero(body.velocity);
  const ShapePtr shape = body.placed_shape();
  const std::vector<Vec3> points = surface_points(body, grid);
  const auto keeps_surface = [&](const Pose& pose) {
    return std::ranges::all_of(points, [&](const Vec3& point) {
      return std::abs(shape->distance(pose.to_world(point))) < 0.1 * grid.spacing();
    });
  };
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    Pose shift;
    shift.translation[axis] = 3.7 * grid.spacing();
    if (!body.motion->translation.at(axis).is_zero() && !keeps_surface(shift)) return false;
  }
  return body.motion->angle.is_zero() ||
         keeps_surface(Pose::turned(37, body.motion->axis, pivot_of(body, grid)));
}

double expected_speed(const Body& body, const DomainSetup& setup,
                      const std::vector<double>& times) {
  const std::optional<Vec3> turning = turning_axis(body, setup.grid.dimensions());
  const bool spins = turning && (!body.free || norm(body.free->angular_velocity) > 0);
  const double radius =
      spins ? farthest_from(pivot_of(body, setup.grid), *turning, body, setup.grid) : 0;
  if (body.free)
    return std::max(norm(body.free->velocity) + radius * norm(body.free->angular_velocity),
                    falling_speed(body, *body.free, setup));
  const double step = 1e-6 * std::ranges::max(times);
  double speed = 0;
  for (const double time : times) {
    if (!body.motion) break;
    const double own = norm(body.motion->velocity_at(time, step)) +
                       radius * std::abs(body.motion->turning_rate_at(time, step));
    if (std::isfinite(own)) speed = std::max(speed, own);
  }
  // The differences' round-off depends on the times, and must not reach the time step.
  return static_cast<float>(speed);
}

std::pair<Vec3, double> natural_frequencies(const Body& body, const DomainSetup& setup) {
  if (!body.free || norm(body.free->spring + body.free->torsion_spring) == 0) return {};
  const FreeMotion& free = *body.free;
  const MassProperties shape =
      mass_properties(*body.placed_shape(), finite_bounds(body, setup.grid), setup.grid);
  if (shape.volume == 0) return {};  // MovingPlan reports it
  // The fluid's added mass is taken to be that of a sphere.
  const double density = (free.mass ? *free.mass / shape.volume : free.density) + setup.density / 2;
  Vec3 shifting{};
  double turning = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (free.moves.at(axis))
      shifting[axis] = std::sqrt(free.spring[axis] / (density * shape.volume));
    if (free.turns.at(axis) && free.torsion_spring[axis] > 0)
      turning = std::max(
          turning, std::sqrt(free.torsion_spring[axis] / (density * shape.inertia[axis][axis])));
  }
  return {shifting, turning};
}

}  // namespace millrace
