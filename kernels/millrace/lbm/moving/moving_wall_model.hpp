// The wall model on a moving body; see WallModel for the model itself. It samples the flow among a
// cell's own neighbours, so it needs no lists and no further ghost cells.
#pragma once

#include <millrace/lbm/moving/moving_links.hpp>
#include <millrace/lbm/storage/moment_layout.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>

namespace millrace::lbm::detail {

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

/// Gives the cells near modelled bodies their eddy viscosity, and adds the slip to their links.
template <class Stored, int D>
struct ModelMovingWalls {
  MovingBatch batch;
  MomentsRef<Stored, D> from;
  float viscosity;
  MaskRef solid;
  Box box;  ///< see LinkTableRef

  MILLRACE_FN void operator()(Index i) const {
    if (!batch.is_redone(i)) return;
    const MovingBodiesRef& bodies = batch.bodies;
    const Cell cell = batch.entry(i).cell;
    const NearestBody nearest = batch.entry(i).own();
    const Placement& body = bodies.placements[nearest.body];
    if (!body.is_modelled) return;
    const MovingCell own = batch.cells[i];
    const auto velocity_at = [&](const Cell& step, Vec3f& found) {
      const Cell next = wrapped_once(cell + step, box);
      for (int axis = 0; axis < D; ++axis) {
        if (step[axis] != 0 && (own.faces & face_bit(face_of(axis, step[axis] > 0))) != 0)
          return false;
      }
      if (solid(next) || bodies.nearest(next).covers()) return false;
      found = convert<float, 3>(from.template load<RealOf<Stored>>(from.offset_of(next)).momentum);
      return true;
    };
    const auto [slip, eddy_viscosity] =
        model_moving_wall(bodies, cell, nearest, own.moving != 0, viscosity, velocity_at);
    batch.cells[i].eddy_viscosity = eddy_viscosity;
    for (unsigned left = dot(slip, slip) > 0 ? own.moving : 0; left != 0;) {
      const int q = take_direction(left);
      MovingLink& link = batch.link(i, q);
      if (link.hit.body != nearest.body) continue;
      // On a curved wall, the slip turns with the surface.
      const Vec3f c = convert<float, 3>(own.step(q));
      const Vec3f normal = body.normal(bodies.arm_to(cell, body) + link.hit.fraction * c);
      link.wall_term +=
          batch.wall_speed_factor * batch.weight(q) * dot(c, slip - dot(slip, normal) * normal);
    }
  }
};

}  // namespace millrace::lbm::detail
