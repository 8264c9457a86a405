#include <cmath>
#include <millrace/lbm/wall_model/sublayer.hpp>
#include <millrace/lbm/wall_model/wall_geometry.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>

namespace millrace::lbm {
namespace {

/// Reichardt's profile, which wall_layer inverts.
double velocity_plus(double y_plus) {
  return std::log(1 + 0.41 * y_plus) / 0.41 +
         7.8 * (1 - std::exp(-y_plus / 11) - y_plus / 11 * std::exp(-y_plus / 3));
}

/// The nearest wall, if it lies within the sampling height.
std::optional<SublayerPoint> nearest_wall(const FlowPlan& plan, const Vec3& point) {
  const Grid& grid = plan.grid();
  std::optional<SublayerPoint> nearest;
  const auto offer = [&](int id, const Vec3& normal, double distance) {
    if (distance < (nearest ? nearest->distance : sampling_height * grid.spacing()))
      nearest = {id, point - distance * normal, normal, distance};
  };
  Cell cell{};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const auto index = static_cast<int>((point[axis] - grid.origin()[axis]) / grid.spacing());
    cell[axis] = std::clamp(index, 0, grid.cells()[axis] - 1);
  }
  for (const int face : bounded_faces(grid)) {
    if (plan.setup().boundaries[face].kind != BoundaryKind::wall ||
        opening_at(plan.setup(), cell, face_bit(face)))
      continue;
    const int axis = axis_of(face);
    const double from_origin = point[axis] - grid.origin()[axis];
    Vec3 normal{};
    normal[axis] = is_upper(face) ? -1 : 1;
    offer(face, normal, is_upper(face) ? grid.length(axis) - from_origin : from_origin);
  }
  const Scene& scene = plan.scene();
  if (plan.setup().bodies.empty() || !(scene.distance(point) < 3 * grid.spacing())) return nearest;
  Vec3 slope{};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    Vec3 step{};
    step[axis] = 1e-3 * grid.spacing();
    slope[axis] = scene.smooth_distance(point + step) - scene.smooth_distance(point - step);
  }
  if (norm(slope) > 0 && std::isfinite(norm(slope)))
    offer(id_of_body(scene.nearest(point).solid), 1 / norm(slope) * slope, scene.distance(point));
  return nearest;
}

}  // namespace

std::optional<SublayerPoint> sublayer_point(const FlowPlan& plan, const Vec3& point) {
  if (!has_wall_model(plan.setup())) return std::nullopt;
  std::optional<SublayerPoint> place = nearest_wall(plan, point);
  if (!place || !has_wall_model(plan.setup(), place->boundary_id)) return std::nullopt;
  const double spacing = plan.grid().spacing();
  place->distance = std::max(place->distance, 0.0);
  // In a narrow gap the sample lies in the middle.
  const Vec3 start = place->on_wall + 0.25 * spacing * place->normal;
  double gap = 2 * sampling_height * spacing;
  if (const auto hit = plan.scene().first_hit(start, place->on_wall + gap * place->normal))
    gap = std::lerp(0.25 * spacing, gap, hit->fraction);
  if (place->boundary_id < face_count)
    gap = std::min(gap, plan.grid().length(axis_of(place->boundary_id)));
  place->sample_distance = gap / 2;
  place->sample = point_stencil(plan.scene(), place->on_wall + gap / 2 * place->normal);
  if (place->sample.empty() || place->distance >= place->sample_distance) return std::nullopt;
  return place;
}

double Sublayer::resistance(double distance, double diffusivity) const {
  return scalar_plus(distance * friction_velocity / viscosity, viscosity / diffusivity) /
         friction_velocity;
}

std::optional<Sublayer> sublayer(const FlowSetup& setup, const SublayerPoint& place,
                                 const Vec3& sampled_velocity, double time) {
  const double ramp = ramp_at(time, setup.ramp_time);
  const Vec3 wall = ramp * evaluate(wall_velocity(setup, place.boundary_id), place.on_wall, time);
  const Vec3 across = dot(sampled_velocity - wall, place.normal) * place.normal;
  const Vec3 along = sampled_velocity - wall - across;
  const WallLayer<double> layer = wall_layer(norm(along), place.sample_distance, setup.viscosity);
  if (!(layer.eddy_viscosity > 0)) return std::nullopt;
  const double per_length = layer.friction_velocity / setup.viscosity;
  const double share = velocity_plus(place.distance * per_length) /
                       velocity_plus(place.sample_distance * per_length);
  return Sublayer{&place, layer.friction_velocity, setup.viscosity,
                  wall + share * along + place.distance / place.sample_distance * across};
}

}  // namespace millrace::lbm
