// The wall model on a moving body; see WallModel for the model itself. It samples the flow among a
// cell's own neighbours, so it needs no lists and no further ghost cells.
#pragma once

#include <millrace/domain/moving/moving_bodies_ref.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>

namespace millrace::lbm::detail {

using millrace::detail::FluidLoad;
using millrace::detail::length_of;
using millrace::detail::MovingBodiesRef;
using millrace::detail::MovingHit;
using millrace::detail::NearCell;
using millrace::detail::NearestBody;
using millrace::detail::Placement;
using millrace::detail::Vec3f;

struct ModelledWall {
  Vec3f slip;  ///< relative to the body
  float eddy_viscosity;
};

/// The velocity at `offset` from a cell, which is at most one cell along each axis. It is false
/// unless all the cells around that point are fluid.
template <class Read>
MILLRACE_FN bool sample_beside(const Vec3f& offset, const Read& velocity_at, Vec3f& velocity) {
  velocity = {};
  for (int corner = 0; corner < 8; ++corner) {
    Cell step{};
    float weight = 1;
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_far = (corner >> axis & 1) != 0;
      step[axis] = is_far ? (offset[axis] > 0 ? 1 : -1) : 0;
      weight *= is_far ? fabsf(offset[axis]) : 1 - fabsf(offset[axis]);
    }
    if (weight < 1e-4F) continue;
    Vec3f own{};
    if (!velocity_at(step, own)) return false;
    velocity += weight * own;
  }
  return true;
}

/// velocity_at(step, velocity) reads a neighbour of the cell, and returns whether that is fluid.
template <class Read>
MILLRACE_FN ModelledWall model_moving_wall(const MovingBodiesRef& bodies, const Cell& cell,
                                           const NearestBody& nearest, bool has_links,
                                           float viscosity, const Read& velocity_at) {
  const Placement& body = bodies.placements[nearest.body];
  const Vec3f arm = bodies.arm_to(cell, body);
  Vec3f velocity{};
  if (!has_links) {
    velocity_at(Cell{}, velocity);
    const float height = larger(nearest.distance, 2.0F);
    const float fade = expf(-(height - 2) * (height - 2) / 4);
    return {{},
            fade * wall_layer(length_of(velocity - body.velocity_at(arm)), height, viscosity)
                       .eddy_viscosity};
  }
  const Vec3f normal = body.normal(arm);
  const float longest =
      larger(larger(fabsf(normal[0]), fabsf(normal[1])), larger(fabsf(normal[2]), 0.5F));
  float height = nearest.distance + 1 / longest;
  if (!sample_beside(normal / longest, velocity_at, velocity)) {
    velocity_at(Cell{}, velocity);
    height = larger(nearest.distance, 0.5F);
  }
  // Fluid that turns with the body has no shear, so the body's velocity is taken at the sample.
  const Vec3f foot = arm - nearest.distance * normal;
  velocity -= body.velocity_at(foot + height * normal);
  velocity -= dot(velocity, normal) * normal;
  const float speed = length_of(velocity);
  const WallLayer<float> layer = wall_layer(speed, height, viscosity);
  if (layer.eddy_viscosity == 0) return {};
  // The cells up to two from the wall share the viscosity of that height.
  const float eddy_viscosity = layer.eddy_viscosity * larger(2 / height, 1.0F);
  const Vec3f heading = velocity / speed;
  constexpr float cosine_of_sharp_edge = 0.92F;
  const Vec3f upstream = foot + 0.5F * normal - 3 * heading;
  const Vec3f upstream_normal = body.normal(upstream);
  const bool is_bent_sharply = dot(upstream_normal, normal) < cosine_of_sharp_edge;
  if (is_bent_sharply && body.distance(upstream) > 0.5F) return {{}, eddy_viscosity};
  const float convexity = is_bent_sharply ? 0 : -dot(upstream_normal, heading) / 3;
  const float slope =
      layer.friction_velocity * layer.friction_velocity / (viscosity + eddy_viscosity);
  const float fall =
      fall_on_curved_wall(height * slope, speed, 1 / (1 + height * convexity),
                          height * fabsf(dot(cross(body.angular_velocity, normal), heading)));
  return {larger(speed - fall, 0.0F) * heading, eddy_viscosity};
}

}  // namespace millrace::lbm::detail
