// The kernels that release particles and move them.
//
// The fluid's velocity along a path is extrapolated linearly from its last two values, as in the
// Adams-Bashforth method. That is second-order accurate with one read of the flow. It also lets the
// particles move before the flow does, so that the flow feels their drag in the same step.
#pragma once

#include <millrace/algorithm/scatter.hpp>
#include <millrace/domain/moving/moving_bodies_ref.hpp>
#include <millrace/geometry/shape.hpp>
#include <millrace/math/distributions.hpp>
#include <millrace/particles/walls_ref.hpp>

namespace millrace::particles::detail {

using millrace::detail::MovingBodiesRef;

/// The signed distance from a position to the nearest moving body; large if none is near.
MILLRACE_FN float distance_to_moving(const MovingBodiesRef& bodies, const Cell& cell,
                                     const Vec3& offset) {
  const millrace::detail::NearestBody nearest = bodies.nearest(cell);
  if (nearest.body < 0) return nearest.distance;
  const millrace::detail::Placement& body = bodies.placements[nearest.body];
  return body.distance(bodies.arm_to(cell, body) + convert<float, 3>(offset));
}

/// A particle that is passed to another rank, with the rest of its move.
struct Migrant {
  Particle particle;
  Track track;
};

/// Draws a random position in the source for each id. All ranks draw the same positions, and each
/// keeps the particles that fall in its own fluid.
struct Candidates {
  WallsRef walls;
  Bounds source;        ///< in cells, from the grid's corner
  RandomKey key;        ///< key.id is the id of the first candidate
  bool is_within_step;  ///< whether the release times are spread over the step
  /// Whether to undo WallsRef::squeeze, so that a tracer appears exactly where it was drawn.
  bool unsqueezes;
  MaskRef foreign;  ///< the cells that other boxes of a refined domain own
  MovingBodiesRef moving;

  MILLRACE_FN Particle operator()(Index i) const {
    RandomSequence random({key.seed, key.stream, 0, key.id + i});
    const Grid& grid = walls.faces.grid;
    Particle particle{};
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == grid.dimensions()) continue;
      const double place =
          source.lower[axis] + random.uniform() * (source.upper[axis] - source.lower[axis]);
      particle.cell[axis] = smaller(static_cast<int>(larger(place, 0.0)), grid.cells()[axis] - 1);
      particle.offset[axis] = smaller(larger(place - particle.cell[axis] - 0.5, -0.5), 0.5);
    }
    const bool is_kept = grid.box().contains(particle.cell) && !foreign(particle.cell) &&
                         walls.allows(particle.cell, particle.offset) &&
                         distance_to_moving(moving, particle.cell, particle.offset) > 0;
    if (is_kept && unsqueezes)
      particle.offset *= 1 / larger(walls.squeeze(particle.cell, particle.offset), 1e-6);
    particle.state = is_kept ? State::fresh : State::gone;
    particle.id = key.id + i;
    particle.born = static_cast<double>(key.step) + (is_within_step ? random.uniform() : 0);
    return particle;
  }
};

/// Moves a particle along its track, and records whether it stuck, left the domain or left the
/// rank.
struct Tracker {
  WallsRef walls;
  WallResponse response;
  Particle* particles;
  Index* endings;  ///< by boundary id, how many particles stuck there or left there
  int* was_too_fast;
  // The last two are used only on a distributed grid.
  Track* tracks;
  int* leaving;  ///< the number of particles that left the rank, and then their slots in any order

  MILLRACE_FN void operator()(Index slot, Particle& particle, Track track) const {
    int boundary_id = -1;
    const Outcome outcome = walls.follow(particle, track, response, boundary_id);
    if (outcome == Outcome::left_block) {
      tracks[slot] = track;
      leaving[1 + atomic_combine(Sum<int>{}, leaving, 1)] = static_cast<int>(slot);
    } else if (outcome != Outcome::arrived) {
      atomic_combine(Sum<Index>{}, endings + boundary_id, 1);
      particle.state = outcome == Outcome::hit_wall ? State::stuck : State::gone;
      particle.velocity = {};
    }
    particles[slot] = particle;
  }
};

/// The velocity that a particle gained from drag in a step, and the cell that gets the reaction.
struct DragImpulse {
  Cell cell;
  bool applies;
  Vec3 gain;
};

/// How the particles of a kind move.
struct MotionModel {
  Dynamics dynamics;
  double jump;  ///< the standard deviation of a step's Brownian motion along an axis
  bool has_first_velocity;
  Vec3 first_velocity;
  double longest;  ///< the longest move in a step that can be followed
};

template <class Fluid>
struct Move {
  Fluid fluid_at;
  Tracker tracker;
  MotionModel model;
  RandomKey key;
  double end;  ///< the time at which the step ends; 0 only gives fresh particles their velocity
  DragImpulse* drag_impulses;  ///< null without two-way coupling
  MovingBodiesRef moving;

  MILLRACE_FN void operator()(Index slot) const {
    Particle particle = tracker.particles[slot];
    if (particle.state != State::fresh && (particle.state != State::moving || end == 0)) {
      if (drag_impulses != nullptr) drag_impulses[slot].applies = false;
      return;
    }
    const Vec3 fluid = fluid_at(tracker.walls, particle.cell, particle.offset);
    if (particle.state == State::fresh) {
      particle.state = State::moving;
      particle.fluid = fluid;
      particle.velocity = model.has_first_velocity ? model.first_velocity : fluid;
    }
    const double time = smaller(end - particle.born, 1.0);
    const Motion motion = model.dynamics(particle.velocity, fluid, fluid - particle.fluid, time);
    if (drag_impulses != nullptr)
      drag_impulses[slot] = {particle.cell, true,
                             motion.velocity - particle.velocity - time * model.dynamics.gravity};
    particle.fluid = fluid;
    particle.velocity = motion.velocity;
    if (dot(motion.displacement, motion.displacement) > model.longest * model.longest)
      *tracker.was_too_fast = 1;
    Track track{motion.displacement};
    if (model.jump > 0) {
      RandomSequence random({key.seed, key.stream, key.step, particle.id});
      MILLRACE_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (axis < tracker.walls.faces.grid.dimensions())
          track.remaining[axis] += model.jump * std::sqrt(time) * random.normal();
      }
    }
    if (moving && end > 0 && meet_moving_body(particle, track)) {
      tracker.particles[slot] = particle;
      return;
    }
    tracker(slot, particle, track);
  }

 private:
  /// Ends the track on the surface of a moving body that it would enter. If the particle sticks, it
  /// is counted and removed, and the result is true.
  MILLRACE_FN bool meet_moving_body(Particle& particle, Track& track) const {
    const int nearest = moving.nearest(particle.cell).body;
    if (nearest < 0) return false;
    const millrace::detail::Placement& body = moving.placements[nearest];
    // The body is placed half a step before the start of this one.
    Vec<float, 3> arm =
        moving.arm_to(particle.cell, body) + convert<float, 3>(particle.offset + track.remaining);
    const Vec<float, 3> wall = body.velocity_at(arm);
    arm -= 1.5F * wall;
    const float distance = body.distance(arm);
    if (distance >= 0) return false;
    if (tracker.response.sticks) {
      atomic_combine(Sum<Index>{}, tracker.endings + id_of_body(body.body), 1);
      particle.state = State::gone;
      return true;
    }
    const Vec3 normal = convert<double, 3>(body.normal(arm));
    // A tracer only drifts in by the error of its velocity, and so stays on the surface.
    const double rebound = model.dynamics.drag_rate > 0 || model.jump > 0 ? 2 : 1;
    track.remaining -= rebound * distance * normal;
    particle.velocity -=
        rebound * smaller(dot(particle.velocity - convert<double, 3>(wall), normal), 0.0) * normal;
    return false;
  }
};

}  // namespace millrace::particles::detail
