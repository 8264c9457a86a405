// The kernels that release particles and move them.
//
// The fluid's velocity along a path is carried on in a line from its last two values, as in the
// Adams-Bashforth rule. That is of second order with one read of the flow, and lets the particles
// go before it in a step, so that it takes their push in the same one.
#pragma once

#include <millrace/algorithm/scatter.hpp>
#include <millrace/geometry/shape.hpp>
#include <millrace/math/distributions.hpp>
#include <millrace/particles/walls_ref.hpp>

namespace millrace::particles::detail {

/// A particle between two ranks.
struct Traveller {
  Particle particle;
  Journey journey;
};

/// Draws a place in the source for each id. Each rank keeps those that fall in its own fluid.
struct Candidates {
  WallsRef walls;
  Bounds source;  ///< in cells, from the domain's corner
  RandomKey key;  ///< with the first id
  bool is_within_step;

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
    const bool is_kept =
        grid.box().contains(particle.cell) && walls.allows(particle.cell, particle.offset);
    particle.state = is_kept ? State::fresh : State::gone;
    particle.id = key.id + i;
    particle.born = static_cast<double>(key.step) + (is_within_step ? random.uniform() : 0);
    return particle;
  }
};

/// Takes a particle through its journey, and books how that ends.
struct Traffic {
  WallsRef walls;
  WallResponse response;
  Particle* particles;
  Index* endings;  ///< by owner
  int* was_too_fast;
  // On a distributed grid.
  Journey* journeys;
  int* leaving;  ///< their count, and then their slots in no order

  MILLRACE_FN void operator()(Index slot, Particle& particle, Journey journey) const {
    int owner = -1;
    const Outcome outcome = walls.follow(particle, journey, response, owner);
    if (outcome == Outcome::left_block) {
      journeys[slot] = journey;
      leaving[1 + atomic_combine(Sum<int>{}, leaving, 1)] = static_cast<int>(slot);
    } else if (outcome != Outcome::arrived) {
      atomic_combine(Sum<Index>{}, endings + owner, 1);
      particle.state = outcome == Outcome::hit_wall ? State::stuck : State::gone;
      particle.velocity = {};
    }
    particles[slot] = particle;
  }
};

/// What a particle's drag did to its velocity, and where.
struct Push {
  Cell cell;
  bool applies;
  Vec3 gain;
};

/// How the particles of a kind move.
struct Rules {
  Dynamics dynamics;
  double jump;  ///< the standard deviation of a step's Brownian motion along an axis
  bool has_first_velocity;
  Vec3 first_velocity;
};

template <class Fluid>
struct Move {
  Fluid fluid_at;
  Traffic traffic;
  Rules rules;
  RandomKey key;
  double end;    ///< of the step; 0 only gives fresh particles their velocity
  Push* pushes;  ///< null with no coupling

  MILLRACE_FN void operator()(Index slot) const {
    Particle particle = traffic.particles[slot];
    if (particle.state != State::fresh && (particle.state != State::moving || end == 0)) {
      if (pushes != nullptr) pushes[slot].applies = false;
      return;
    }
    const Vec3 fluid = fluid_at(traffic.walls, particle.cell, particle.offset);
    if (particle.state == State::fresh) {
      particle.state = State::moving;
      particle.fluid = fluid;
      particle.velocity = rules.has_first_velocity ? rules.first_velocity : fluid;
    }
    const double time = smaller(end - particle.born, 1.0);
    const Motion motion = rules.dynamics(particle.velocity, fluid, fluid - particle.fluid, time);
    if (pushes != nullptr)
      pushes[slot] = {particle.cell, true,
                      motion.velocity - particle.velocity - time * rules.dynamics.gravity};
    particle.fluid = fluid;
    particle.velocity = motion.velocity;
    if (dot(motion.displacement, motion.displacement) > longest_move * longest_move)
      *traffic.was_too_fast = 1;
    Journey journey{motion.displacement};
    if (rules.jump > 0) {
      RandomSequence random({key.seed, key.stream, key.step, particle.id});
      MILLRACE_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (axis < traffic.walls.faces.grid.dimensions())
          journey.rest[axis] += rules.jump * std::sqrt(time) * random.normal();
      }
    }
    traffic(slot, particle, journey);
  }
};

}  // namespace millrace::particles::detail
