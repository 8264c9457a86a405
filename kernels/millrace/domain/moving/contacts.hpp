// Keeps free bodies out of walls and out of each other.
//
// Two solids overlap where the sum of their distances from a cell is negative. Such cells share one
// damped spring for each body, so a contact is as stiff as a step allows, however large it is.
// Contacts hardly bounce, as in a liquid, and have Coulomb friction.
#pragma once

#include <millrace/domain/moving/body_motion.hpp>
#include <millrace/domain/moving/moving_bodies_ref.hpp>

namespace millrace::detail {

/// The velocities that a unit of impulse gives; zero for a body that is not free.
struct Mobility {
  bool is_endless;  ///< see RigidBody
  float skin;       ///< see RigidBody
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
    if (!bodies.grid.box().contains(entry.cell)) return;
    const unsigned faces = faces_beside(bodies.grid.global_box(), entry.cell) & wall_faces;
    if (faces != 0 && own.distance < -1.75F) check_depth_in_faces(own.body, faces);
    if (own.distance * own.distance > 2) return;
    const float skin = mobilities[own.body].skin;
    const NearestBody other = bodies.nearest(entry.cell);
    if (other.body != own.body) {
      const Placement& placed = bodies.placements[other.body];
      const float depth = skin + mobilities[other.body].skin - own.distance - other.distance;
      if (depth > 0)
        meet(entry, other.body, depth, placed.normal(bodies.arm_to(entry.cell, placed)));
    }
    if (!bodies.placements[own.body].is_free) return;
    for (int face = 0; face < face_count && faces != 0; ++face) {
      if ((faces & face_bit(face)) != 0) meet_face(entry, face);
    }
    if (fixed_solids.corner_values == nullptr) return;
    const Vec3f place = convert<float, 3>(entry.cell);
    const float depth = skin - own.distance - fixed_solids(place);
    if (depth > 0) meet(entry, -1, depth, fixed_solids.normal(place));
  }

 private:
  static constexpr float frequency = 0.2F;  ///< of a contact's spring, in radians a step
  static constexpr float friction = 0.3F;

  /// A cell beside these faces lies deep in the body. A locked body may go through them.
  MILLRACE_FN void check_depth_in_faces(int body, unsigned faces) const {
    for (int face = 0; face < face_count && !mobilities[body].is_endless; ++face) {
      if ((faces & face_bit(face)) != 0 && mobilities[body].moving[axis_of(face)] > 0)
        report_problem(problem, MotionProblem::squeezed, body);
    }
  }

  /// `other` is -1 for a solid that stays in place, and `outward` is that solid's normal.
  MILLRACE_FN void meet(const NearCell& entry, int other, float depth, const Vec3f& outward) const {
    const Placement& body = bodies.placements[entry.own().body];
    const Vec3f to_cell = bodies.arm_to(entry.cell, body);
    const Vec3f own_normal = body.normal(to_cell);
    // Surfaces that face the same way do not press on each other.
    if (dot(own_normal, outward) > -0.1F) return;
    press(entry, other, depth, (outward - own_normal) / length_of(outward - own_normal),
          to_cell - entry.own().distance * own_normal);
  }

  /// No cell lies behind a face. So the contact is the body's nearest point to a place behind it.
  MILLRACE_FN void meet_face(const NearCell& entry, int face) const {
    const Placement& body = bodies.placements[entry.own().body];
    const float sign = is_upper(face) ? -1 : 1;
    const int axis = axis_of(face);
    const Vec3f inward{axis == 0 ? sign : 0, axis == 1 ? sign : 0, axis == 2 ? sign : 0};
    const Vec3f on_face = bodies.arm_to(entry.cell, body) - 0.5F * inward;
    const Vec3f behind = on_face - inward;
    const Vec3f arm = behind - body.distance(behind) * body.normal(behind);
    const float depth = dot(on_face - arm, inward) + mobilities[entry.own().body].skin;
    if (depth > 0) press(entry, -1, depth, inward, arm);
  }

  /// `normal` points into the entry's own body, and `arm` leads from its pivot to the contact.
  MILLRACE_FN void press(const NearCell& entry, int other, float depth, const Vec3f& normal,
                         const Vec3f& arm) const {
    const NearestBody own = entry.own();
    const Placement& first = bodies.placements[own.body];
    const bool has_second = other >= 0;
    const Placement& second = bodies.placements[has_second ? other : own.body];
    const Vec3f second_arm =
        bodies.arm_to(entry.cell, second) + arm - bodies.arm_to(entry.cell, first);
    const auto mobility = [&](const Vec3f& direction) {
      return mobilities[own.body].along(direction, arm) +
             (has_second ? mobilities[other].along(direction, second_arm) : 0);
    };
    // A lock carries the contact if the bodies can hardly move apart.
    const Vec3f freest =
        mobilities[own.body].moving + mobilities[has_second ? other : own.body].moving;
    if (!(mobility(normal) > 0.02F * larger(larger(freest[0], freest[1]), freest[2]))) return;

    if (!pushes) {
      if (depth > 1.5F + mobilities[own.body].skin + (has_second ? mobilities[other].skin : 0))
        report_problem(problem, MotionProblem::squeezed,
                       bodies.placements[own.body].is_free ? own.body : other);
      add_quantized(overlaps + own.body, depth);
      if (has_second) add_quantized(overlaps + other, depth);
      return;
    }
    const auto overlap_of = [&](int body) {
      return body >= 0 && bodies.placements[body].is_free ? overlaps[body] : 0;
    };
    const auto share = static_cast<float>(
        depth / load_quantum /
        static_cast<double>(larger<Index>(larger(overlap_of(own.body), overlap_of(other)), 1)));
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
    if (has_second) add(other, -force, second_arm);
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
