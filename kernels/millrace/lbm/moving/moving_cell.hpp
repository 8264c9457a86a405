// Makes a step again for the cells near moving bodies, which the bulk update took for plain fluid.
//
// A fluid cell's links are found anew in each step. They take the rule of Yu, Mei & Shyy, as those
// of a sliding wall do, and the force is the Galilean-invariant one of Wen, Zhang, Tu, Wang & Fang
// (J. Comput. Phys. 266, 2014). A covered cell moves with its body. Just below the surface it has
// the pressure and the stress of the fluid outside, and so is ready when the body uncovers it.
#pragma once

#include <millrace/domain/moving/moving_bodies_ref.hpp>
#include <millrace/lbm/boundary/link.hpp>
#include <millrace/lbm/moving/moving_wall_model.hpp>
#include <millrace/lbm/storage/moment_layout.hpp>

namespace millrace::lbm::detail {

template <class Lattice, class Stored, class Collision>
struct UpdateMovingCell {
  using Real = RealOf<Stored>;
  static constexpr int D = Lattice::dimensions;
  using Sums = MomentSums<Real, D>;
  using Reader = MomentReader<Lattice, Stored, Collision>;
  using OneCell = typename Reader::OneCell;

  Reader from;
  MomentsRef<Stored, D> to;
  PhysicsRef<Real> physics;
  LinkTableRef<Real> table;  ///< of the boundaries that stay in place
  FieldRef<Real> velocity;   ///< see StepInputs
  MovingBodiesRef bodies;
  const Vec3f* disturbances;  ///< for each body; see DisturbingMotion
  MaskRef solid;
  MaskRef linked;  ///< the cells of the table
  unsigned closed_faces;

  MILLRACE_FN void operator()(Index i) const {
    if (!bodies.is_own_entry(i)) return;
    const NearCell entry = bodies.near_cells[i];
    if (solid(entry.cell)) return;
    entry.own().covers() ? fill(entry.cell, entry.own()) : update_fluid(i, entry.cell, entry.own());
  }

 private:
  /// A cell's links, as a bit for each direction.
  struct Links {
    int number = -1;      ///< in the table
    unsigned faces = 0;   ///< the closed faces beside the cell
    unsigned fixed = 0;   ///< to boundaries that stay in place
    unsigned moving = 0;  ///< these take the place of fixed ones
    MovingHit hits[Lattice::size];

    /// Whether a moving body leaves the cell a gap of only its own width.
    MILLRACE_FN bool are_in_gap() const {
      bool found = false;
      MILLRACE_UNROLL
      for (int q = 1; q < Lattice::size; q += 2) {
        const bool is_along_axis = dot(direction(q), direction(q)) == 1;
        found |= is_along_axis && ((fixed | moving) >> q & 3U) == 3 && (moving >> q & 3U) != 0;
      }
      return found;
    }
  };

  MILLRACE_FN Cell beside(const Cell& cell, const Cell& step) const {
    return wrapped_once(cell + step, table.box);
  }

  MILLRACE_FN void store(const Cell& cell, const Moments<Real, D>& m,
                         const CellPhysics<Real, D>& own) const {
    const Rounding<Stored, Real> rounding(bodies.grid.global_box().number_of(cell),
                                          table.clock.step());
    to.store(to.offset_of(cell), m, rounding);
    if (!velocity) return;
    const Vec<Real, D> u = own.velocity_after(to.as_stored(m, rounding).momentum);
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) velocity(cell, a) = u[a];
  }

  MILLRACE_FN void fill(const Cell& cell, const NearestBody& nearest) const {
    const Placement& body = bodies.placements[nearest.body];
    const Vec3f arm = bodies.arm_to(cell, body);
    Moments<Real, D> m{};
    if (nearest.distance > -0.5F) {
      const Vec3f normal = body.normal(arm);
      const unsigned faces = faces_beside(table.box, cell) & closed_faces;
      Real total = 0;
      for (int q = 1; q < Lattice::size; ++q) {
        const Cell c = direction(q);
        const float outward = dot(convert<float, 3>(c), normal);
        const Real weight = outward * outward / static_cast<float>(dot(c, c)) - 0.3F;
        if (outward <= 0 || weight <= 0 || (faces & faces_ahead(q)) != 0) continue;
        const Cell next = beside(cell, c);
        if (solid(next) || bodies.nearest(next).covers()) continue;
        const Moments<Real, D> outside = from.at(next).moments();
        total += weight;
        m.density += weight * outside.density;
        for_axis_pairs<D>(
            [&](int a, int b) { m.flux(a, b) += weight * excess_flux(outside, a, b); });
      }
      m.density = total > 0 ? m.density / total : from.at(cell).moments().density;
      if (total > 0) m.second *= 1 / total;
    }
    const CellPhysics<Real, D> own = physics.template at<D>(cell);
    m.momentum = convert<Real, D>(body.velocity_at(arm)) + Real(0.5) * own.force;
    for_axis_pairs<D>([&](int a, int b) { m.flux(a, b) += m.momentum[a] * m.momentum[b]; });
    settle_trace(m);
    if (physics.zones.forces) {
      for (int a = 0; a < D; ++a) physics.zones.forces(cell, a) = 0;
    }
    store(cell, m, own);
  }

  /// The cell's index in the table, whose cells are in the order of the box.
  MILLRACE_FN int number_in_table(const Cell& cell) const {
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

  /// A link into a wall belongs to a body that reaches into that wall, so a piston is tight.
  MILLRACE_FN void find_links(const Cell& cell, const NearestBody& nearest, Links& links) const {
    links.faces = faces_beside(table.box, cell) & closed_faces;
    if (linked(cell)) {
      links.number = number_in_table(cell);
      for (int i = table.cells[links.number].first_link;
           i < table.cells[links.number + 1].first_link; ++i)
        links.fixed |= 1U << table.links[i].direction;
    }
    for (int q = 1; q < Lattice::size; ++q) {
      const unsigned crossed = links.faces & faces_ahead(q);
      const Cell step = step_along(direction(q), crossed);
      const bool is_hidden =
          (links.fixed >> q & 1U) != 0 && crossed == 0 && !solid(beside(cell, step));
      if (crossed != 0) links.fixed |= 1U << q;
      if (is_hidden || nearest.distance * nearest.distance > static_cast<float>(dot(step, step)))
        continue;
      links.hits[q] = bodies.first_hit(cell, nearest, step);
      if (links.hits[q].body >= 0) links.moving |= 1U << q;
    }
  }

  /// Adds what the table's rules gave, beyond plain bounce-back.
  MILLRACE_FN void add_fixed_links(const Cell& cell, const OneCell& own, const Links& links,
                                   Sums& sums) const {
    for (int i = table.cells[links.number].first_link; i < table.cells[links.number + 1].first_link;
         ++i) {
      const Link link = table.links[i];
      const int q = link.direction;
      if ((links.moving >> q & 1U) != 0) continue;
      const Real outgoing = own.population(q);
      if (link.rule < LinkRule::bounce_back) {
        const Cell copied = beside(cell, step_along(direction(q), link.faces));
        sums.add(opposite(q),
                 (link.rule == LinkRule::copy ? from.population(copied, link.copied_direction)
                                              : table.incoming[i]) -
                     outgoing);
        continue;
      }
      const Real wall_term = 6 * Lattice::template weight<Real>(q) *
                             (table.share_of_value(link.timing(), table.ramp()) * table.values[i] +
                              table.slip_value(links.number, link));
      // A wall rule needs fluid behind the cell, and a moving body may have taken its place.
      const bool has_fluid_behind = (links.moving >> opposite(q) & 1U) == 0;
      const Real added = has_fluid_behind ? table.incoming[i] - outgoing + wall_term : 0;
      sums.add(opposite(q), added - wall_term);
      sums.add(0, -added);
    }
  }

  /// What the wall rule adds to plain bounce-back; see YuLinear and NarrowGap.
  MILLRACE_FN Real correction(const Cell& cell, const OneCell& own, const Links& links, int q,
                              Real outgoing, Real wall_term) const {
    if ((links.fixed >> q & 1U) != 0) return 0;
    const Real away = own.population(opposite(q));
    if (((links.fixed | links.moving) >> opposite(q) & 1U) != 0) {
      return dot(direction(q), direction(q)) == 1 ? (away - outgoing + wall_term) / 2 : 0;
    }
    const Real behind = from.population(beside(cell, direction(opposite(q))), q);
    const Real fraction = links.hits[q].fraction;
    return behind - outgoing +
           fraction / (1 + fraction) * (outgoing + away + wall_term - 2 * behind);
  }

  MILLRACE_FN void add_moving_links(Index entry, const Cell& cell, const OneCell& own,
                                    const Links& links, int slipping_body, const Vec3f& slip,
                                    Sums& sums) const {
    const auto disturbance = static_cast<float>(table.share_of_value(LinkTiming::disturbance, 1));
    // The cells of such a gap may be cut off from all others, so they cannot take displaced fluid.
    const bool keeps_mass = links.are_in_gap();
    FluidLoad load;
    int loaded = -1;
    for (int q = 1; q < Lattice::size; ++q) {
      if ((links.moving >> q & 1U) == 0) continue;
      const MovingHit hit = links.hits[q];
      if (loaded >= 0 && loaded != hit.body) {
        bodies.add_load(loaded, entry, load);
        load = {};
      }
      loaded = hit.body;
      const Placement& body = bodies.placements[hit.body];
      const Vec3f c = convert<float, 3>(step_along(direction(q), links.faces & faces_ahead(q)));
      const Vec3f arm = bodies.arm_to(cell, body) + hit.fraction * c;
      Vec3f wall = static_cast<float>(table.wall_speed_factor) * body.velocity_at(arm);
      if (disturbance != 0)
        wall += disturbance / larger(length_of(arm), 1.0F) * cross(disturbances[hit.body], arm);
      const float weight = 6 * Lattice::template weight<float>(q);
      // The wall displaces fluid of the cell's density, which keeps the mass as it covers cells.
      Real wall_term = weight * dot(c, wall) * (1 + own.moments().density);
      if (hit.body == slipping_body) {
        // On a curved wall, the slip turns with the surface.
        const Vec3f normal = body.normal(arm);
        const float along_link = dot(c, slip - dot(slip, normal) * normal);
        load.slip_leak += weight * along_link;
        load.slip_square += weight * dot(slip, slip);
        wall_term += weight * (along_link - body.slip_offset * dot(slip, slip));
      }
      const Real outgoing = own.population(q);
      const Real added = correction(cell, own, links, q, outgoing, wall_term);
      sums.add(opposite(q), added - wall_term);
      sums.add(0, keeps_mass ? wall_term - added : -added);
      const Vec3f force =
          (static_cast<float>(2 * outgoing + added - wall_term) - weight / 3 * body.mean_density) *
              c -
          static_cast<float>(wall_term) * wall;
      load.force += force;
      load.wet_area += body.is_free ? weight : 0;
      load.wet_density += body.is_free ? weight * static_cast<float>(own.moments().density) : 0;
      load.torque += cross(arm, force);
    }
    if (loaded >= 0) bodies.add_load(loaded, entry, load);
  }

  MILLRACE_FN void update_fluid(Index entry, const Cell& cell, const NearestBody& nearest) const {
    Links links;
    find_links(cell, nearest, links);
    const bool is_modelled = bodies.placements[nearest.body].is_modelled;
    if (links.moving == 0 && !is_modelled) return;
    const OneCell own = from.at(cell);
    const Populations<Lattice, Real> leaving = own.populations();
    const unsigned stopped = links.fixed | links.moving;
    Sums sums;
    sums.template add_all<Lattice>([&](int q) MILLRACE_INLINED_LAMBDA {
      const int back = opposite(q);
      if (q == 0 || (stopped >> back & 1U) != 0) return leaving[back];
      return outgoing_population<Lattice>(from.collision,
                                          from.at(beside(cell, direction(back))).moments(), q);
    });
    if (links.number >= 0) add_fixed_links(cell, own, links, sums);

    ModelledWall wall{};
    if (is_modelled) {
      const auto velocity_at = [&](const Cell& step, Vec3f& found) {
        const Cell next = beside(cell, step);
        for (int axis = 0; axis < D; ++axis) {
          if (step[axis] != 0 && (links.faces & face_bit(face_of(axis, step[axis] > 0))) != 0)
            return false;
        }
        if (solid(next) || bodies.nearest(next).covers()) return false;
        found = convert<float, 3>(from.at(next).moments().momentum);
        return true;
      };
      wall =
          model_moving_wall(bodies, cell, nearest, links.moving != 0,
                            static_cast<float>((1 / physics.omega - Real(0.5)) / 3), velocity_at);
    }
    add_moving_links(entry, cell, own, links, is_modelled ? nearest.body : -1, wall.slip, sums);

    const Real* const of_fixed_walls = physics.viscosity_model.near_walls.find(cell);
    const Real eddy_viscosity =
        larger<Real>(wall.eddy_viscosity, of_fixed_walls != nullptr ? *of_fixed_walls : 0);
    Moments<Real, D> m = sums.total();
    const CellPhysics<Real, D> applied =
        collide_with<false>(from.collision, m, physics, cell, [&] { return &eddy_viscosity; });
    store(cell, m, applied);
  }
};

}  // namespace millrace::lbm::detail
