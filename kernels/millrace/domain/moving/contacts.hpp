// Keeps free bodies out of walls and out of each other.
//
// Two solids overlap where the sum of their distances from a cell is negative. Such cells share one
// damped spring for each body, so a contact is as stiff as a step allows, however large it is.
// Contacts hardly bounce, as in a liquid, and have Coulomb friction.
#pragma once

#include <millrace/domain/moving/moving_bodies_ref.hpp>

namespace millrace::detail {

/// The velocities that a unit of impulse gives; zero for a body that is not free.
struct Mobility {
  bool is_free;
  Vec3f moving;
  Vec<Vec3f, 3> turning;

  MILLRACE_FN float along(const Vec3f& direction, const Vec3f& arm) const {
    const Vec3f lever = cross(arm, direction);
    return dot(direction, each_times(moving, direction)) + dot(lever, times(turning, lever));
  }
};

MILLRACE_FN void report_problem(int* word, MotionProblem problem, int body) {
  atomic_combine(Max<int>{}, word, static_cast<int>(problem) << 16 | body);
}

/// The first launch sums the overlaps, and the second, with `pushes`, the forces.
struct ResolveContacts {
  MovingBodiesRef bodies;
  const Mobility* mobilities;
  DistanceFieldRef fixed_solids;  ///< its pointers are null if there are none
  unsigned wall_faces;
  bool pushes;
  Index* overlaps;
  Index* loads;  ///< a force and a torque for each body
  int* problem;

  MILLRACE_FN void operator()(Index i) const {
    if (!bodies.is_listed(i)) return;
    const NearCell entry = bodies.near_cells[i];
    const NearestBody own = entry.own();
    if (own.distance * own.distance > 2 || !bodies.grid.box().contains(entry.cell)) return;
    const NearestBody other = bodies.nearest(entry.cell);
    if (other.body != own.body && own.distance + other.distance < 0) {
      const Placement& placed = bodies.placements[other.body];
      touch(entry, other, placed.normal(bodies.arm_to(entry.cell, placed)));
    }
    if (!mobilities[own.body].is_free) return;
    const unsigned faces = faces_beside(bodies.grid.global_box(), entry.cell) & wall_faces;
    for (int face = 0; face < face_count && faces != 0 && own.distance < -0.5F; ++face) {
      if ((faces & face_bit(face)) == 0) continue;
      const float inward = is_upper(face) ? -1 : 1;
      const int axis = axis_of(face);
      touch(entry, {-1, 0.5F},
            {axis == 0 ? inward : 0, axis == 1 ? inward : 0, axis == 2 ? inward : 0});
    }
    if (fixed_solids.corner_values == nullptr) return;
    const Vec3f place = convert<float, 3>(entry.cell);
    const float distance = fixed_solids(place);
    if (own.distance + distance < 0) touch(entry, {-1, distance}, fixed_solids.normal(place));
  }

 private:
  static constexpr float frequency = 0.2F;  ///< of a contact's spring, in radians a step
  static constexpr float friction = 0.3F;

  /// `other.body` is -1 for a solid that stays in place, and `outward` is that solid's normal.
  MILLRACE_FN void touch(const NearCell& entry, const NearestBody& other,
                         const Vec3f& outward) const {
    const NearestBody own = entry.own();
    const Placement& first = bodies.placements[own.body];
    const Vec3f to_cell = bodies.arm_to(entry.cell, first);
    const Vec3f own_normal = first.normal(to_cell);
    // Surfaces that face the same way do not press on each other.
    if (dot(own_normal, outward) > -0.1F) return;
    const Vec3f normal = (outward - own_normal) / length_of(outward - own_normal);
    const Vec3f arm = to_cell - own.distance * own_normal;
    const bool has_second = other.body >= 0;
    const Placement& second = bodies.placements[has_second ? other.body : own.body];
    const Vec3f second_arm = bodies.arm_to(entry.cell, second) + (arm - to_cell);
    const auto mobility = [&](const Vec3f& direction) {
      return mobilities[own.body].along(direction, arm) +
             (has_second ? mobilities[other.body].along(direction, second_arm) : 0);
    };
    // A lock carries the contact if the bodies can hardly move apart.
    const Vec3f freest =
        mobilities[own.body].moving + mobilities[has_second ? other.body : own.body].moving;
    if (!(mobility(normal) > 0.02F * larger(larger(freest[0], freest[1]), freest[2]))) return;

    const float depth = -own.distance - other.distance;
    if (!pushes) {
      if (depth > 1.5F)
        report_problem(problem, MotionProblem::squeezed,
                       mobilities[own.body].is_free ? own.body : other.body);
      add_quantized(overlaps + own.body, depth);
      if (has_second) add_quantized(overlaps + other.body, depth);
      return;
    }
    const auto overlap_of = [&](int body) {
      return body >= 0 && mobilities[body].is_free ? overlaps[body] : 0;
    };
    const auto share =
        static_cast<float>(depth / load_quantum /
                           static_cast<double>(larger<Index>(
                               larger(overlap_of(own.body), overlap_of(other.body)), 1)));
    const Vec3f relative =
        first.velocity_at(arm) - (has_second ? second.velocity_at(second_arm) : Vec3f{});
    const float pressing = share * frequency / mobility(normal) *
                           larger(1.5F * frequency * depth - 1.4F * dot(relative, normal), 0.0F);
    Vec3f force = pressing * normal;
    const Vec3f sliding = relative - dot(relative, normal) * normal;
    if (const float speed = length_of(sliding); speed > 1e-12F) {
      const Vec3f heading = sliding / speed;
      force -= smaller(friction * pressing,
                       share * frequency * speed / larger(mobility(heading), 1e-20F)) *
               heading;
    }
    add(own.body, force, arm);
    if (has_second) add(other.body, -force, second_arm);
  }

  MILLRACE_FN void add(int body, const Vec3f& force, const Vec3f& arm) const {
    const Vec3f torque = cross(arm, force);
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      add_quantized(loads + 6 * Index{body} + axis, force[axis]);
      add_quantized(loads + 6 * Index{body} + 3 + axis, torque[axis]);
    }
  }
};

}  // namespace millrace::detail
