// The cells that moving bodies cover. Such a cell moves with its body. Just below the surface it
// has the pressure and the stress of the fluid outside, and so is ready when the body uncovers it.
// On a modelled wall, it takes the wall's slip just before then.
#pragma once

#include <millrace/lbm/moving/moving_links.hpp>
#include <millrace/lbm/storage/moment_layout.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>

namespace millrace::lbm::detail {

/// Replaces what the bulk update has stored for a cell.
template <class Stored, int D>
struct CellRewriter {
  using Real = RealOf<Stored>;

  MomentsRef<Stored, D> to;
  FieldRef<Real> velocity;  ///< see StepInputs
  Box global_box;
  StepClock clock;

  MILLRACE_FN void operator()(const Cell& cell, const Moments<Real, D>& m,
                              const CellPhysics<Real, D>& own) const {
    const Rounding<Stored, Real> rounding(global_box.number_of(cell), clock.step());
    to.store(to.offset_of(cell), m, rounding);
    if (!velocity) return;
    const Vec<Real, D> u = own.velocity_after(to.as_stored(m, rounding).momentum);
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) velocity(cell, a) = u[a];
  }
};

struct NoteCoveredCells {
  MovingBodiesRef bodies;
  bool* was_covered;

  MILLRACE_FN void operator()(const Cell& cell) const {
    was_covered[bodies.grid.box().number_of(cell)] = bodies.nearest(cell).covers();
  }
};

/// Gives covered cells their body's velocity, and counts the mass and the momentum that the fluid
/// gains and loses as cells change sides.
template <class Stored, int D>
struct FillCoveredCells {
  using Real = RealOf<Stored>;

  MovingBodiesRef bodies;
  MomentsRef<Stored, D> from;
  CellRewriter<Stored, D> rewrite;
  PhysicsRef<Real> physics;
  bool* was_covered;  ///< for each cell of the box
  MaskRef solid;
  MaskRef linked;  ///< the cells of the table
  LinkTableRef<Real> table;
  Vec<float, 4> weights;  ///< see MovingBatch
  unsigned closed_faces;

  MILLRACE_FN void operator()(Index i) const {
    if (!bodies.is_own_entry(i)) return;
    const Cell cell = bodies.near_cells[i].cell;
    const NearestBody nearest = bodies.near_cells[i].own();
    if (solid(cell)) return;
    const Placement& body = bodies.placements[nearest.body];
    if (bool& was = was_covered[bodies.grid.box().number_of(cell)]; was != nearest.covers()) {
      bodies.add_load(nearest.body, i, load_of_crossing(cell, body, was ? -1 : 1));
      was = nearest.covers();
    }
    if (!nearest.covers()) return;
    if (linked(cell)) {
      const BoundaryCell* const listed = table.cells + number_in_table(table, cell);
      for (int link = listed[0].first_link; link < listed[1].first_link; ++link)
        take_load_off(table, link, body, weights);
    }
    const Vec3f arm = bodies.arm_to(cell, body);
    Moments<Real, D> m{};
    Vec3f velocity = body.velocity_at(arm);
    if (nearest.distance > -0.5F) {
      const Vec3f normal = body.normal(arm);
      m = state_outside(cell, normal);
      const bool is_soon_uncovered = nearest.distance > 2 * dot(velocity, normal);
      if (body.is_modelled && is_soon_uncovered)
        velocity +=
            slip_at_wall(convert<float, 3>(m.momentum) - body.velocity_at(arm + normal), normal);
    }
    const CellPhysics<Real, D> own = physics.template at<D>(cell);
    m.momentum = convert<Real, D>(velocity) + Real(0.5) * own.force;
    for_axis_pairs<D>([&](int a, int b) { m.flux(a, b) += m.momentum[a] * m.momentum[b]; });
    settle_trace(m);
    if (physics.zones.forces) {
      for (int a = 0; a < D; ++a) physics.zones.forces(cell, a) = 0;
    }
    rewrite(cell, m, own);
  }

 private:
  MILLRACE_FN Moments<Real, D> moments(const Cell& cell) const {
    return from.template load<Real>(from.offset_of(cell));
  }

  /// `sign` is 1 if the body covers the cell, and -1 if it uncovers it. The links' force already
  /// holds the momentum of fluid that moves with the wall. But in a boundary layer that the grid
  /// does not resolve, the cell has another velocity, and the body takes the difference.
  MILLRACE_FN FluidLoad load_of_crossing(const Cell& cell, const Placement& body,
                                         float sign) const {
    const Moments<Real, D> m = moments(cell);
    const Vec3f arm = bodies.arm_to(cell, body);
    // In the first step, the cells inside still have the fluid's initial velocity.
    const bool counts = sign > 0 || rewrite.clock.step() > 0;
    const Vec3f force =
        (counts ? sign : 0) * (convert<float, 3>(m.momentum) - body.velocity_at(arm));
    return {.mass_gain = -sign * static_cast<float>(m.density),
            .crossing_force = force,
            .crossing_torque = cross(arm, force)};
  }

  /// The cells at a modelled wall move almost as fast as those beyond, so an uncovered cell with
  /// the wall's velocity would act as a false friction. The slip follows the tangent to the law of
  /// the wall, down from the relative velocity at a height of one cell.
  MILLRACE_FN Vec3f slip_at_wall(Vec3f outside, const Vec3f& normal) const {
    outside -= dot(outside, normal) * normal;
    const float speed = length_of(outside);
    const auto viscosity = static_cast<float>((1 / physics.omega - Real(0.5)) / 3);
    const WallLayer<float> layer = wall_layer(speed, 1.0F, viscosity);
    if (layer.eddy_viscosity == 0) return {};
    const float fall =
        layer.friction_velocity * layer.friction_velocity / (viscosity + layer.eddy_viscosity);
    return larger(1 - fall / speed, 0.0F) * outside;
  }

  /// The mean density, momentum and stress of the fluid cells that lie towards `normal`.
  MILLRACE_FN Moments<Real, D> state_outside(const Cell& cell, const Vec3f& normal) const {
    const auto weight_of = [&](int q) {
      const float outward = dot(convert<float, 3>(direction(q)), normal);
      return outward * fabsf(outward) / static_cast<float>(dot(direction(q), direction(q))) - 0.3F;
    };
    unsigned outward = 0;
    MILLRACE_UNROLL_ON_GPU
    for (int q = 1; q < (D == 2 ? D2Q9::size : D3Q19::size); ++q)
      outward |= weight_of(q) > 0 ? 1U << q : 0;
    const unsigned faces = faces_beside(table.box, cell) & closed_faces;
    Moments<Real, D> m{};
    Real total = 0;
    while (outward != 0) {
      const int q = take_direction(outward);
      const Cell next = wrapped_once(cell + direction(q), table.box);
      if ((faces & faces_ahead(q)) != 0 || solid(next) || bodies.nearest(next).covers()) continue;
      const Moments<Real, D> outside = moments(next);
      const Real weight = weight_of(q);
      total += weight;
      m.density += weight * outside.density;
      m.momentum += weight * outside.momentum;
      for_axis_pairs<D>([&](int a, int b) { m.flux(a, b) += weight * excess_flux(outside, a, b); });
    }
    if (total == 0) return {.density = moments(cell).density, .momentum = moments(cell).momentum};
    m.density /= total;
    m.momentum *= 1 / total;
    m.second *= 1 / total;
    return m;
  }
};

}  // namespace millrace::lbm::detail
