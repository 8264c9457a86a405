// Finds where the steps from a fluid cell to its neighbours meet moving bodies.
#pragma once

#include <millrace/domain/moving/moving_bodies_ref.hpp>

namespace millrace::detail {

/// `body` is -1 if the step meets none.
struct MovingHit {
  int body = -1;
  float fraction = 0;
};

/// The NearestBody of the cells that lie one step from a cell, across periodic faces too.
struct BodiesAround {
  const unsigned* own_key;
  // For each axis, how far the next cell's key lies from it.
  Vec<Index, 3> below;
  Vec<Index, 3> above;

  MILLRACE_FN BodiesAround(const MovingBodiesRef& bodies, const Cell& cell)
      : own_key(bodies.nearest.keys + bodies.nearest.box.number_of(cell)) {
    const Box& box = bodies.nearest.box;
    Index stride = 1;
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Index across = bodies.grid.wraps(axis) ? (box.extent(axis) - 1) * stride : 0;
      below[axis] = cell[axis] == box.lower[axis] ? across : -stride;
      above[axis] = cell[axis] == box.upper[axis] - 1 ? -across : stride;
      stride *= box.extent(axis);
    }
  }

  /// A step does not go past a face that is not periodic.
  MILLRACE_FN NearestBody operator()(const Cell& step) const {
    Index offset = 0;
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      offset += step[axis] == 0 ? 0 : (step[axis] > 0 ? above[axis] : below[axis]);
    return NearestBody::of_key(own_key[offset]);
  }
};

class StepsFromCell {
 public:
  /// The entry is a cell of this rank with its nearest body, which must not cover it.
  MILLRACE_FN StepsFromCell(const MovingBodiesRef& bodies, const NearCell& entry)
      : bodies_(bodies),
        cell_(entry.cell),
        own_(entry.own()),
        own_arm_(bodies.arm_to(cell_, bodies.placements[own_.body])),
        around_(bodies, cell_) {}

  /// From a body's pivot to the cell.
  MILLRACE_FN Vec3f arm_from(int body) const {
    return body == own_.body ? own_arm_ : bodies_.arm_to(cell_, bodies_.placements[body]);
  }

  /// False if the step surely meets no body.
  MILLRACE_FN bool may_hit(const Cell& step) const {
    const auto square = static_cast<float>(dot(step, step));
    if (own_.distance * own_.distance > square) return false;
    const float beyond = around_(step).distance;
    return beyond < 0 || (own_.distance + beyond) * (own_.distance + beyond) < square;
  }

  MILLRACE_FN MovingHit first_hit(const Cell& step) const {
    float inside = 0;
    const MovingHit far = point_inside(step, inside);
    if (far.body < 0) return far;
    // The method of false position closes in on the surface.
    const Placement& placed = bodies_.placements[far.body];
    const Vec3f arm = arm_from(far.body);
    Vec<float, 2> low{0, own_.distance};
    Vec<float, 2> high{far.fraction, inside};
    for (int round = 0;; ++round) {
      const float fraction = low[0] + (high[0] - low[0]) * low[1] / (low[1] - high[1]);
      if (round == 2) return {far.body, fraction};
      const float distance = placed.distance(arm + fraction * convert<float, 3>(step));
      if (distance * distance < 1e-5F) return {far.body, fraction};
      if (distance > 0) low = {fraction, distance};
      if (distance < 0) high = {fraction, distance};
    }
  }

 private:
  /// A point of the step that is inside a body, and the body's distance there. A step between two
  /// fluid cells may pass through a blade, whose middle lies where their distances meet.
  MILLRACE_FN MovingHit point_inside(const Cell& step, float& distance) const {
    const NearestBody next = around_(step);
    distance = next.distance;
    if (next.covers()) return {next.body, 1};
    const float both = own_.distance + next.distance;
    if (both * both >= static_cast<float>(dot(step, step))) return {};
    const float fraction = own_.distance / both;
    for (int body = own_.body;; body = next.body) {
      distance =
          bodies_.placements[body].distance(arm_from(body) + fraction * convert<float, 3>(step));
      if (distance < 0) return {body, fraction};
      if (body == next.body) return {};
    }
  }

  const MovingBodiesRef& bodies_;
  Cell cell_;
  NearestBody own_;
  Vec3f own_arm_;
  BodiesAround around_;
};

}  // namespace millrace::detail
