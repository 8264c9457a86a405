// A rigid body's constants and state, and its equations of motion. All in lattice units, in which
// a cell's centre lies at its indices.
//
// The fluid answers a change of a wall's speed at once, with a force that is as large as the wall's
// area. Taken explicitly, that makes a light body unstable. So a step's velocity is solved for with
// this answer foreseen, as in the implicit update of Lowe, Frenkel & Masters (J. Chem. Phys. 103,
// 1995). The momentum itself only ever takes the forces that were really exchanged.
#pragma once

#include <millrace/domain/moving/body_motion.hpp>
#include <millrace/domain/moving/distance_field.hpp>
#include <millrace/math/matrix.hpp>

namespace millrace::detail {

/// A unit quaternion.
struct Orientation {
  double scalar = 1;
  Vec3 vector{};

  /// After a further turn about the direction of `turn`, by its length in radians.
  MILLRACE_FN Orientation turned(const Vec3& turn) const {
    const double angle = norm(turn);
    if (angle == 0) return *this;
    const double cosine = cos(angle / 2);
    const Vec3 sine = sin(angle / 2) / angle * turn;
    const Orientation next{cosine * scalar - dot(sine, vector),
                           cosine * vector + scalar * sine + cross(sine, vector)};
    const double length = sqrt(next.scalar * next.scalar + dot(next.vector, next.vector));
    return {next.scalar / length, next.vector / length};
  }
  MILLRACE_FN Vec3 to_world(const Vec3& own) const {
    return own + 2.0 * cross(vector, scalar * own + cross(vector, own));
  }
  MILLRACE_FN Matrix3 matrix() const {
    const Orientation back{scalar, -vector};
    return {back.to_world({1, 0, 0}), back.to_world({0, 1, 0}), back.to_world({0, 0, 1})};
  }
};

/// Checkpoints store this as an array of doubles, so its members must keep their type and order.
struct RigidBodyState {
  Vec3 position{};  ///< of the pivot; it does not wrap at periodic faces
  Orientation orientation;
  Vec3 angle{};  ///< the integral of the angular velocity
  // These two are those of the last step.
  Vec3 velocity{};
  Vec3 angular_velocity{};
  // These are a free body's. Each has a linear part and an angular one.
  Vec<Vec3, 2> momentum{};
  Vec<Vec3, 2> fluid_impulse{};    ///< in the last step
  Vec<Vec3, 2> earlier_impulse{};  ///< in the step before it
  Vec<Vec3, 2> foreseen{};  ///< what the fluid and the contacts add to the next step's momentum
  /// What the body has yet to get from the cells that it has covered and uncovered. Whole rows
  /// change sides at once, so their impulse is spread over the following steps.
  Vec<Vec3, 2> crossing_impulse{};
  double work = 0;  ///< that it has done on the fluid
  /// What the fluid has gained at the body so far, as it covers cells and slips along a staircase.
  /// The surface slowly takes this back by suction, so that the mass does not drift.
  double mass_surplus = 0;
  double suction = 0;
  /// The fluid's, over the surface. A free body's force is measured from this, which stands in for
  /// the pressure in a contact that has no cell of fluid.
  double mean_density = 0;
  double has_stopped = 0;  ///< 1 once a MotionProblem has halted it
};
static_assert(sizeof(RigidBodyState) == 51 * sizeof(double));

/// A vector from the pivot is in the body's own frame, which is the world's at the start.
struct RigidBody {
  int body;  ///< the index in the domain's setup
  bool is_free;
  bool is_ball;
  bool is_endless;  ///< it goes on past `lower` and `upper`
  Vec3 start;       ///< of the pivot, which for a free body is its centroid
  Vec3 to_center;
  Vec3 to_torque_center;
  Vec3 lower;
  Vec3 upper;
  Vec3 axis;  ///< of a prescribed turn

  double mass;
  double volume;
  double area;  ///< see MassProperties::stepped_area; it is enlarged by `lightness`
  /// From 0 for a body that outweighs the fluid within 0.75 cells of its surface, to 1 for none.
  /// The wall rule answers late where the wall is far from the cells, which would make a light,
  /// flat body ring. A larger area and a lead on the force's trend prevent that. Their factors come
  /// from the eigenvalues of a step, for a plate at any place between two rows of cells.
  double lightness;
  /// A thin body is thicker by this on each side in a contact. It could else slip through another
  /// thin solid, or rattle between the cells at a wall.
  double skin;
  Matrix3 inertia;
  double shell_share;  ///< the inertia of `area`, over `inertia`
  Vec3 weight;         ///< less the buoyancy
  // These two are 1 along a free axis, and 0 along a locked one.
  Vec3 moves;
  Vec3 turns;
  Vec3 spring;
  Vec3 damping;
  Vec3 torsion_spring;
  Vec3 torsion_damping;

  MILLRACE_FN Matrix3 inertia_in_world(const Orientation& orientation) const {
    const Matrix3 rotation = orientation.matrix();
    Matrix3 result;
    for (int a = 0; a < 3; ++a) result[a] = times(rotation, times(inertia, rotation[a]));
    return result;
  }

  /// How much of the coming step's impulse goes into its velocity. One half is the midpoint rule,
  /// which does not damp a spring. The rest makes up for the delay that the fluid's foreseen answer
  /// causes. `share` is that answer over the body's own inertia.
  static MILLRACE_FN double lead(double share) { return 0.5 + smaller(share, 0.5); }

  /// The inverse of the inertia with the shell, the springs and the dampers. It is zero along
  /// locked axes.
  MILLRACE_FN Matrix3 turning_mobility(const Orientation& orientation) const {
    Matrix3 m = inertia_in_world(orientation);
    for (int a = 0; a < 3; ++a) {
      m[a] = (1 + shell_share) * turns[a] * each_times(turns, m[a]);
      m[a][a] +=
          turns[a] == 0 ? 1 : lead(shell_share) * (torsion_damping[a] + torsion_spring[a] / 2);
    }
    Matrix3 inverse{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])};
    const double determinant = dot(m[0], inverse[0]);
    for (int a = 0; a < 3; ++a) inverse[a] *= turns[a] / determinant;
    return inverse;
  }

  /// Sets a free body's velocities for the coming step. The springs and dampers are implicit.
  MILLRACE_FN void foresee_velocities(RigidBodyState& state) const {
    const double ahead = lead(area / mass);
    const Vec3 pushed = state.momentum[0] + state.foreseen[0] + area * state.velocity +
                        ahead * (weight - each_times(spring, state.position - start));
    for (int a = 0; a < 3; ++a)
      state.velocity[a] =
          moves[a] * pushed[a] / (mass + area + ahead * (damping[a] + spring[a] / 2));
    // With the inertia at the step's start, a tumbling body would gain energy.
    const Orientation halfway = state.orientation.turned(0.5 * state.angular_velocity);
    state.angular_velocity =
        times(turning_mobility(halfway),
              state.momentum[1] + state.foreseen[1] +
                  shell_share * times(inertia_in_world(halfway), state.angular_velocity) -
                  lead(shell_share) * each_times(torsion_spring, state.angle));
  }

  /// Adds the impulses of the step that has just been made to those of a free body's weight,
  /// springs and dampers. The springs act halfway through the step.
  MILLRACE_FN void take_impulses(RigidBodyState& state, const Vec<Vec3, 2>& fluid,
                                 const Vec<Vec3, 2>& contact) const {
    state.momentum[0] +=
        each_times(moves, fluid[0] + contact[0] + weight - each_times(damping, state.velocity) -
                              each_times(spring, state.position - 0.5 * state.velocity - start));
    state.momentum[1] += each_times(
        turns, fluid[1] + contact[1] - each_times(torsion_damping, state.angular_velocity) -
                   each_times(torsion_spring, state.angle - 0.5 * state.angular_velocity));
    for (int part = 0; part < 2; ++part) {
      // With these shares, a force that changes its sign in each step does not move the body. If
      // it did, the body would feed the lattice's odd-even mode.
      const double ahead = lead(part == 0 ? area / mass : shell_share);
      state.foreseen[part] = ahead * (contact[part] + fluid[part]) +
                             (ahead / 2 + 0.25) * (state.fluid_impulse[part] - fluid[part]) +
                             lightness / 2 * (fluid[part] - state.earlier_impulse[part]);
    }
    state.earlier_impulse = state.fluid_impulse;
    state.fluid_impulse = fluid;
  }
};

}  // namespace millrace::detail
