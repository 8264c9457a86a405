// The kernels that move each body at the start of a step, and give it the step's loads at the end.
#pragma once

#include <millrace/core/step_clock.hpp>
#include <millrace/domain/moving/contacts.hpp>
#include <millrace/domain/moving/near_cells.hpp>
#include <millrace/domain/moving/rigid_body.hpp>
#include <millrace/domain/units.hpp>

namespace millrace::detail {

/// Where bodies may be, in the cells of their box.
struct Room {
  Box owned;
  unsigned interfaces;
  const Box* finer_boxes;
  Index finer_count;
};

struct MoveBody {
  const RigidBody* bodies;
  RigidBodyState* states;
  const formula::Program* programs;  ///< for each body, its translation and then its angle
  const Window* windows;
  Units units;
  Grid grid;
  Box stored;
  Room room;
  StepClock clock;
  bool advances;  ///< false to only place the bodies where their states say
  Placement* placements;
  Mobility* mobilities;
  Cell* first_cells;
  int* near_counts;
  int* problem;

  MILLRACE_FN void operator()(Index i) const {
    if (i == 0) near_counts[0] = near_counts[1] = 0;
    RigidBodyState state = states[i];
    if (advances && state.has_stopped == 0) {
      bodies[i].is_free ? advance_free(bodies[i], state) : advance_prescribed(i, state);
      const MotionProblem found = problem_of(bodies[i], state);
      if (found != MotionProblem::none) report_problem(problem, found, static_cast<int>(i));
      // The run goes on until the host looks. A body on its way out of the domain does no harm.
      if (found != MotionProblem::none && found != MotionProblem::left_domain) {
        state = states[i];
        state.velocity = state.angular_velocity = {};
        state.has_stopped = 1;
      }
      states[i] = state;
    }
    place(i, state);
  }

 private:
  static MILLRACE_FN void advance_free(const RigidBody& body, RigidBodyState& state) {
    body.foresee_velocities(state);
    state.position += state.velocity;
    state.angle += state.angular_velocity;
    state.orientation = state.orientation.turned(state.angular_velocity);
  }

  MILLRACE_FN void advance_prescribed(Index i, RigidBodyState& state) const {
    const auto value = [&](int entry) {
      return formula::evaluate(programs[4 * i + entry], {.time = clock.time(1)});
    };
    const Vec3 position = bodies[i].start + Vec3{value(0), value(1), value(2)} / units.spacing;
    // The formula may wrap at 360 degrees.
    const double given = M_PI / 180 * value(3);
    const double wraps = rint((given - dot(state.angle, bodies[i].axis)) / (2 * M_PI));
    const Vec3 angle = (given - 2 * M_PI * wraps) * bodies[i].axis;
    state.velocity = position - state.position;
    state.angular_velocity = angle - state.angle;
    state.position = position;
    state.angle = angle;
    state.orientation = Orientation{}.turned(angle);
  }

  MILLRACE_FN MotionProblem problem_of(const RigidBody& body, const RigidBodyState& state) const {
    const Matrix3 rotation = state.orientation.matrix();
    const Vec3 half = 0.5 * (body.upper - body.lower);
    const Vec3 arm = times(rotation, body.lower + half);
    const double speed = norm(state.velocity) + norm(cross(state.angular_velocity, arm));
    if (speed - speed != 0)
      return body.is_free ? MotionProblem::too_fast : MotionProblem::not_finite;
    if (norm(state.velocity) > 0.4 || norm(state.angular_velocity) > 0.4)
      return MotionProblem::too_fast;
    // The cells that the body's bounds reach, with a margin for the interfaces.
    Box near;
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3& row = rotation[axis];
      const double reach =
          body.is_ball ? half[0] : dot({fabs(row[0]), fabs(row[1]), fabs(row[2])}, half);
      const double middle = state.position[axis] + arm[axis];
      const double beyond =
          fabs(middle + 0.5 - grid.cells()[axis] / 2.0) - grid.cells()[axis] / 2.0;
      const bool may_leave =
          !grid.is_periodic(axis) && axis < grid.dimensions() && !body.is_endless;
      if (may_leave && beyond > (body.is_free ? 0 : reach)) return MotionProblem::left_domain;
      const double wrapped_middle = in_period(middle, axis);
      near.lower[axis] = static_cast<int>(floor(wrapped_middle - reach)) - 1;
      near.upper[axis] = static_cast<int>(ceil(wrapped_middle + reach)) + 2;
      if (((room.interfaces & face_bit(face_of(axis, false))) != 0 &&
           near.lower[axis] < room.owned.lower[axis]) ||
          ((room.interfaces & face_bit(face_of(axis, true))) != 0 &&
           near.upper[axis] > room.owned.upper[axis]))
        return MotionProblem::left_box;
    }
    for (Index box = 0; box < room.finer_count; ++box) {
      if (intersection(near, room.finer_boxes[box]).size() > 0) return MotionProblem::left_box;
    }
    return MotionProblem::none;
  }

  MILLRACE_FN double in_period(double place, int axis) const {
    const double period = grid.cells()[axis];
    return grid.is_periodic(axis) ? place - period * floor(place / period) : place;
  }

  MILLRACE_FN void place(Index i, const RigidBodyState& state) const {
    const RigidBody& body = bodies[i];
    const Orientation halfway = state.orientation.turned(-0.5 * state.angular_velocity);
    const Matrix3 rotation = halfway.matrix();
    const Matrix3 turning = body.is_free ? body.turning_mobility(halfway) : Matrix3{};
    Placement& placed = placements[i];
    mobilities[i].is_endless = body.is_endless;
    mobilities[i].skin = static_cast<float>(body.skin);
    for (int axis = 0; axis < 3; ++axis) {
      placed.pivot[axis] = in_period(state.position[axis] - state.velocity[axis] / 2, axis);
      placed.rotation[axis] = convert<float, 3>(rotation[axis]);
      mobilities[i].turning[axis] = convert<float, 3>(turning[axis]);
      mobilities[i].moving[axis] =
          body.is_free ? static_cast<float>(body.moves[axis] / (body.mass + body.area)) : 0;
    }
    placed.velocity = convert<float, 3>(state.velocity);
    placed.angular_velocity = convert<float, 3>(state.angular_velocity);
    placed.suction = static_cast<float>(state.suction);
    placed.mean_density = static_cast<float>(state.mean_density);
    placed.is_free = body.is_free;
    first_cells[i] = windows[i].first_cell(placed.pivot, grid, stored);
  }
};

/// Adds up the copies of each sum, and clears them.
struct GatherShards {
  Index* shards;
  int count;
  Index* sums;

  MILLRACE_FN void operator()(Index i) const {
    Index sum = 0;
    for (int k = 0; k < count; ++k) sum += shards[i * count + k];
    for (int k = 0; k < count; ++k) shards[i * count + k] = 0;
    sums[i] = sum;
  }
};

/// Gives each body the step's loads from the fluid and the contacts, and clears the contacts' sums.
struct LoadBody {
  const RigidBody* bodies;
  RigidBodyState* states;
  const Index* fluid_sums;
  Index* contact_sums;
  Index* overlaps;
  const void* fluid_force;  ///< a Vec of float or double: the acceleration that all cells share
  bool is_double;
  /// Gets the fluid's force and its torque about the torque's centre, unless it is null. The
  /// torque's lever is in the user's units.
  Vec<Vec3, 2>* loads;
  const Index* load_places;
  double spacing;

  MILLRACE_FN void operator()(Index i) const {
    const auto sum = [&](int value) {
      return load_quantum * static_cast<double>(fluid_sums[i * FluidLoad::values + value]);
    };
    RigidBodyState& state = states[i];
    const auto with_crossings = [&](int part) {
      constexpr double steps_to_spread_over = 32;
      const int first = 3 * part;
      Vec3& waiting = state.crossing_impulse[part];
      waiting += Vec3{sum(first + 9), sum(first + 10), sum(first + 11)};
      const Vec3 share = waiting / steps_to_spread_over;
      waiting -= share;
      return Vec3{sum(first), sum(first + 1), sum(first + 2)} + share;
    };
    const Vec3 force = with_crossings(0);
    const Vec3 torque = with_crossings(1);
    state.work -= dot(force, state.velocity) + dot(torque, state.angular_velocity);
    Vec<Vec3, 2> contact{};
    MILLRACE_UNROLL
    for (int k = 0; k < 6; ++k) {
      contact[k / 3][k % 3] = load_quantum * static_cast<double>(contact_sums[6 * i + k]);
      contact_sums[6 * i + k] = 0;
    }
    overlaps[i] = 0;
    const RigidBody& body = bodies[i];
    if (loads != nullptr) {
      const Vec3 arm = state.orientation.to_world(body.to_torque_center);
      loads[load_places[i]] = {force, spacing * (torque - cross(arm, force))};
    }
    constexpr double steps_to_take_back = 256;
    const double per_area = sum(6) > 0 ? 1 / sum(6) : 0;
    state.mean_density = sum(7) * per_area;
    state.mass_surplus += sum(8);
    state.suction = state.mass_surplus * per_area / steps_to_take_back;
    if (!body.is_free) return;
    // The fluid's acceleration stands for a pressure gradient, which acts on the body too.
    const Vec3 acceleration = is_double
                                  ? *static_cast<const Vec3*>(fluid_force)
                                  : convert<double, 3>(*static_cast<const Vec3f*>(fluid_force));
    body.take_impulses(state, {force + body.volume * acceleration, torque}, contact);
  }
};

}  // namespace millrace::detail
