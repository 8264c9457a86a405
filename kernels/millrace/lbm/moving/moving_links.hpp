// The links from fluid cells into moving bodies, which are found anew in each step, and the loads
// that pass along them. Neither kernel reads the flow, so all lattices and collisions share them.
#pragma once

#include <millrace/domain/moving/steps_from_cell.hpp>
#include <millrace/field/mask_ref.hpp>
#include <millrace/lbm/boundary/link.hpp>

namespace millrace::lbm::detail {

using millrace::detail::FluidLoad;
using millrace::detail::length_of;
using millrace::detail::MovingBodiesRef;
using millrace::detail::MovingHit;
using millrace::detail::NearCell;
using millrace::detail::NearestBody;
using millrace::detail::Placement;
using millrace::detail::StepsFromCell;
using millrace::detail::Vec3f;

struct alignas(16) MovingLink {
  MovingHit hit;
  float wall_term;  ///< what the wall's velocity takes from the population that it sends back
  float exchanged;  ///< the sum of the populations that went out and came back
};

struct alignas(16) MovingCell {
  // These two have a bit for each direction. A moving link takes the place of a fixed one.
  unsigned fixed = 0;
  unsigned moving = 0;
  int number = -1;  ///< in the table of the boundaries that stay in place
  float eddy_viscosity = 0;
  float density = 0;
  unsigned char faces = 0;  ///< the closed faces beside the cell
  bool is_redone = false;   ///< whether the bulk update was wrong for this cell
  /// Whether a moving body leaves the cell a gap of only its own width. Such a cell may be cut off
  /// from all others, so it cannot take displaced fluid.
  bool is_in_gap = false;

  /// The part of the step q that stays in the domain.
  MILLRACE_FN Cell step(int q) const { return step_along(direction(q), faces & faces_ahead(q)); }
};

/// Removes the lowest bit from `directions`, and returns its number.
MILLRACE_FN int take_direction(unsigned& directions) {
#if defined(__CUDA_ARCH__)
  const int q = __ffs(static_cast<int>(directions)) - 1;
#else
  const int q = __builtin_ctz(directions);
#endif
  directions &= directions - 1;
  return q;
}

/// The kernels take the list of near cells a batch at a time, which bounds the links' memory.
struct MovingBatch {
  MovingBodiesRef bodies;
  Index first;  ///< in the list
  Index size;
  MovingCell* cells;
  MovingLink* links;
  int directions;
  Vec<float, 4> weights;  ///< six times the lattice's, by a direction's squared length
  float wall_speed_factor;

  MILLRACE_FN NearCell entry(Index i) const { return bodies.near_cells[first + i]; }
  MILLRACE_FN bool is_redone(Index i) const {
    return first + i < bodies.near_counts[0] && cells[i].is_redone;
  }
  MILLRACE_FN MovingLink& link(Index i, int q) const { return links[(q - 1) * size + i]; }
  MILLRACE_FN float weight(int q) const { return weights[dot(direction(q), direction(q))]; }
};

constexpr Index moving_batch_size(Index listed) {
  return smaller(listed, larger(Index{1} << 19, listed / 16));
}

/// The table's cells are in the order of the box.
template <class Real>
MILLRACE_FN int number_in_table(const LinkTableRef<Real>& table, const Cell& cell) {
  const Index wanted = table.box.number_of(cell);
  int low = 0;
  for (int high = *table.cell_count - 1; low < high;) {
    const int middle = (low + high) / 2;
    if (table.box.number_of(table.cells[middle].cell) < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// No fluid touches a wall where a moving body overlaps it. So the link's load becomes that of the
/// pressure from which the body's own force is measured.
template <class Real>
MILLRACE_FN void take_load_off(const LinkTableRef<Real>& table, int link, const Placement& body,
                               const Vec<float, 4>& weights) {
  if (table.links[link].rule < LinkRule::bounce_back) return;
  const Cell c = direction(table.links[link].direction);
  table.outgoing[link] = table.incoming[link] = weights[dot(c, c)] / 6 * body.density_level();
}

template <class Real>
struct FindMovingLinks {
  MovingBatch batch;
  LinkTableRef<Real> table;
  const Vec3f* disturbances;  ///< for each body; see DisturbingMotion
  MaskRef solid;
  MaskRef linked;  ///< the cells of the table
  unsigned closed_faces;

  MILLRACE_FN void operator()(Index i) const {
    const MovingBodiesRef& bodies = batch.bodies;
    if (batch.first + i >= bodies.near_counts[0]) return;
    const NearCell entry = batch.entry(i);
    const NearestBody nearest = entry.own();
    MovingCell found;
    if (!nearest.covers() && bodies.is_own_entry(batch.first + i) && !solid(entry.cell)) {
      find_links(i, entry, found);
      found.is_redone = found.moving != 0 || bodies.placements[nearest.body].is_modelled;
    }
    batch.cells[i] = found;
  }

 private:
  /// A link into a wall belongs to a body that reaches into that wall, so a piston is tight.
  MILLRACE_FN void find_links(Index i, const NearCell& entry, MovingCell& found) const {
    const Cell& cell = entry.cell;
    found.faces = faces_beside(table.box, cell) & closed_faces;
    if (linked(cell)) {
      found.number = number_in_table(table, cell);
      for (int k = table.cells[found.number].first_link;
           k < table.cells[found.number + 1].first_link; ++k)
        found.fixed |= 1U << table.links[k].direction;
    }
    // The cheap test comes first, so that a GPU's threads then work on their own links together.
    const StepsFromCell steps(batch.bodies, entry);
    unsigned candidates = 0;
    unsigned through_faces = 0;
    MILLRACE_UNROLL_ON_GPU
    for (int q = 1; q < D3Q27::size; ++q) {
      if (q >= batch.directions) break;
      if ((found.faces & faces_ahead(q)) != 0) {
        through_faces |= 1U << q;
      } else if (steps.may_hit(direction(q))) {
        candidates |= 1U << q;
      }
    }
    const unsigned into_solids = found.fixed & ~through_faces;
    found.fixed |= through_faces;
    const auto disturbance = static_cast<float>(table.share_of_value(LinkTiming::disturbance, 1));
    for (candidates |= through_faces; candidates != 0;) {
      const int q = take_direction(candidates);
      const Cell step = found.step(q);
      const bool is_hidden =
          (into_solids >> q & 1U) != 0 && !solid(wrapped_once(cell + step, table.box));
      if (is_hidden) continue;
      const MovingHit hit = steps.first_hit(step);
      if (hit.body < 0) continue;
      found.moving |= 1U << q;
      const float speed = speed_along(convert<float, 3>(step), steps, hit, disturbance);
      batch.link(i, q) = {hit, batch.weight(q) * speed, 0};
    }
    for (int axis = 0; axis < 3; ++axis) {
      const int q = axis == 2 ? 9 : 1 + 2 * axis;
      found.is_in_gap |=
          ((found.fixed | found.moving) >> q & 3U) == 3 && (found.moving >> q & 3U) != 0;
    }
  }

  MILLRACE_FN float speed_along(const Vec3f& c, const StepsFromCell& steps, const MovingHit& hit,
                                float disturbance) const {
    const Placement& body = batch.bodies.placements[hit.body];
    const Vec3f arm = steps.arm_from(hit.body) + hit.fraction * c;
    Vec3f wall = batch.wall_speed_factor * body.velocity_at(arm);
    if (disturbance != 0)
      wall += disturbance / larger(length_of(arm), 1.0F) * cross(disturbances[hit.body], arm);
    return dot(c, wall) + body.suction;
  }
};

/// The force is the Galilean-invariant one of Wen, Zhang, Tu, Wang & Fang (J. Comput. Phys. 266,
/// 2014).
struct SumMovingLoads {
  MovingBatch batch;

  MILLRACE_FN void operator()(Index i) const {
    if (!batch.is_redone(i)) return;
    const MovingCell own = batch.cells[i];
    FluidLoad load;
    int loaded = -1;
    Vec3f to_cell{};
    for (unsigned left = own.moving; left != 0;) {
      const int q = take_direction(left);
      const MovingLink link = batch.link(i, q);
      const Placement& body = batch.bodies.placements[link.hit.body];
      if (loaded != link.hit.body) {
        if (loaded >= 0) batch.bodies.add_load(loaded, i, load);
        load = {};
        loaded = link.hit.body;
        to_cell = batch.bodies.arm_to(batch.entry(i).cell, body);
      }
      const Vec3f c = convert<float, 3>(own.step(q));
      const Vec3f arm = to_cell + link.hit.fraction * c;
      const Vec3f wall = batch.wall_speed_factor * body.velocity_at(arm);
      const float weight = batch.weight(q);
      // The volume that the wall sweeps will be covered, and its fluid goes with it.
      const float swept = weight * dot(c, wall);
      const Vec3f force = (link.exchanged - weight / 3 * body.density_level()) * c - swept * wall;
      load.force += force;
      load.torque += cross(arm, force);
      load.wet_area += weight;
      load.wet_density += weight * own.density;
      load.mass_gain += swept - (own.is_in_gap ? 0 : link.wall_term);
    }
    if (loaded >= 0) batch.bodies.add_load(loaded, i, load);
  }
};

}  // namespace millrace::lbm::detail
