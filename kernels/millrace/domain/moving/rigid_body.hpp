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

namespace millrace::detail {

using Matrix3 = Vec<Vec3, 3>;

template <class T>
MILLRACE_FN Vec<T, 3> times(const Vec<Vec<T, 3>, 3>& matrix, const Vec<T, 3>& vector) {
  return {dot(matrix[0], vector), dot(matrix[1], vector), dot(matrix[2], vector)};
}
template <class T>
MILLRACE_FN Vec<T, 3> transposed_times(const Vec<Vec<T, 3>, 3>& matrix, const Vec<T, 3>& vector) {
  return vector[0] * matrix[0] + vector[1] * matrix[1] + vector[2] * matrix[2];
}
template <class T>
MILLRACE_FN Vec<T, 3> each_times(const Vec<T, 3>& a, const Vec<T, 3>& b) {
  return {a[0] * b[0], a[1] * b[1], a[2] * b[2]};
}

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

struct RigidBodyState {
  Vec3 position{};  ///< of the pivot; it does not wrap at periodic faces
  Orientation orientation;
  Vec3 angle{};  ///< the integral of the angular velocity
  // These two are those of the last step.
  Vec3 velocity{};
  Vec3 angular_velocity{};
  // The rest is for a free body. The impulses are those of all forces in the last step.
  Vec3 momentum{};
  Vec3 angular_momentum{};
  Vec3 impulse{};
  Vec3 angular_impulse{};
  double slip_offset = 0;  ///< keeps the mass at a wall that has the wall model; see WallModel
  /// The fluid's, over a free body's surface. Its force is measured from this, which stands in for
  /// the pressure in a contact that has no cell of fluid.
  double mean_density = 0;
  double has_stopped = 0;  ///< 1 after a MotionProblem
};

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
  double area;  ///< see MassProperties::stepped_area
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

  /// The inverse of the inertia with the shell and the dampers. It is zero along locked axes.
  MILLRACE_FN Matrix3 turning_mobility(const Orientation& orientation) const {
    Matrix3 m = inertia_in_world(orientation);
    for (int a = 0; a < 3; ++a) {
      m[a] = (1 + shell_share) * turns[a] * each_times(turns, m[a]);
      m[a][a] += turns[a] == 0 ? 1 : torsion_damping[a];
    }
    Matrix3 inverse{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])};
    const double determinant = dot(m[0], inverse[0]);
    for (int a = 0; a < 3; ++a) inverse[a] *= turns[a] / determinant;
    return inverse;
  }

  /// Sets a free body's velocities for the coming step.
  MILLRACE_FN void foresee_velocities(RigidBodyState& state) const {
    for (int a = 0; a < 3; ++a) {
      const double answer = area + damping[a];
      state.velocity[a] = moves[a] / (mass + answer) *
                          (state.momentum[a] + state.impulse[a] + answer * state.velocity[a]);
    }
    const Vec3 answer =
        shell_share * times(inertia_in_world(state.orientation), state.angular_velocity) +
        each_times(torsion_damping, state.angular_velocity);
    state.angular_velocity = times(turning_mobility(state.orientation),
                                   state.angular_momentum + state.angular_impulse + answer);
  }

  /// Adds the impulses of the step that has just been made to those of a free body's weight,
  /// springs and dampers. The springs act halfway through the step.
  MILLRACE_FN void take_impulses(RigidBodyState& state, const Vec3& force,
                                 const Vec3& torque) const {
    state.impulse =
        each_times(moves, force + weight - each_times(damping, state.velocity) -
                              each_times(spring, state.position - 0.5 * state.velocity - start));
    state.angular_impulse = each_times(
        turns, torque - each_times(torsion_damping, state.angular_velocity) -
                   each_times(torsion_spring, state.angle - 0.5 * state.angular_velocity));
    state.momentum += state.impulse;
    state.angular_momentum += state.angular_impulse;
  }
};

}  // namespace millrace::detail
