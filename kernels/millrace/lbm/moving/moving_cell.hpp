// Makes a step again for the fluid cells near moving bodies, which the bulk update took for plain
// fluid. Their links take the rule of Yu, Mei & Shyy, as those of a sliding wall do.
#pragma once

#include <millrace/lbm/boundary/narrow_gap.hpp>
#include <millrace/lbm/boundary/yu_linear.hpp>
#include <millrace/lbm/moving/covered_cells.hpp>

namespace millrace::lbm::detail {

template <class Lattice, class Stored, class Collision>
struct UpdateMovingCell {
  using Real = RealOf<Stored>;
  static constexpr int D = Lattice::dimensions;
  using Sums = MomentSums<Real, D>;
  using Reader = MomentReader<Lattice, Stored, Collision>;
  using OneCell = typename Reader::OneCell;

  MovingBatch batch;
  Reader from;
  CellRewriter<Stored, D> rewrite;
  PhysicsRef<Real> physics;
  LinkTableRef<Real> table;  ///< of the boundaries that stay in place

  MILLRACE_FN void operator()(Index i) const {
    if (!batch.is_redone(i)) return;
    const Cell cell = batch.entry(i).cell;
    const MovingCell links = batch.cells[i];
    const OneCell own = from.at(cell);
    batch.cells[i].density = static_cast<float>(own.moments().density);
    const Populations<Lattice, Real> leaving = own.populations();
    const unsigned stopped = links.fixed | links.moving;
    Sums sums;
    Real rest = leaving[0];
    MILLRACE_UNROLL_ON_GPU
    for (int q = 1; q < Lattice::size; ++q) {
      const int back = opposite(q);
      const Real arriving = (stopped >> back & 1U) != 0
                                ? leaving[back]
                                : from.population(beside(cell, direction(back)), q);
      sums.add(q, arriving);
      if ((links.moving >> q & 1U) == 0) continue;
      MovingLink& link = batch.link(i, q);
      const Real wall_term = link.wall_term;
      const Real added = correction(links, q, link, leaving[q], leaving[back], arriving);
      sums.add(back, added - wall_term);
      rest += links.is_in_gap ? wall_term - added : -added;
      link.exchanged = static_cast<float>(2 * leaving[q] + added - wall_term);
    }
    sums.add(0, rest);
    if (links.number >= 0) add_fixed_links(i, own, links, sums);

    const Real* const of_fixed_walls = physics.viscosity_model.near_walls.find(cell);
    const Real eddy_viscosity =
        larger<Real>(links.eddy_viscosity, of_fixed_walls != nullptr ? *of_fixed_walls : 0);
    Moments<Real, D> m = sums.total();
    const CellPhysics<Real, D> applied =
        collide_with<false>(from.collision, m, physics, cell, [&] { return &eddy_viscosity; });
    rewrite(cell, m, applied);
  }

 private:
  MILLRACE_FN Cell beside(const Cell& cell, const Cell& step) const {
    return wrapped_once(cell + step, table.box);
  }

  /// What the wall rule adds to plain bounce-back; see YuLinear.
  static MILLRACE_FN Real correction(const MovingCell& links, int q, const MovingLink& link,
                                     Real outgoing, Real away, Real behind) {
    if ((links.fixed >> q & 1U) != 0) return 0;
    const Real coefficient = link.hit.fraction / (1 + link.hit.fraction);
    const WallLink<Real> wall{q, outgoing, link.wall_term, coefficient};
    if (((links.fixed | links.moving) >> opposite(q) & 1U) != 0)
      return dot(direction(q), direction(q)) == 1 ? NarrowGap::correction_of(wall, away) : 0;
    return YuLinear::correction_of(wall, away, behind);
  }

  /// Adds what the table's rules gave, beyond plain bounce-back.
  MILLRACE_FN void add_fixed_links(Index entry, const OneCell& own, const MovingCell& links,
                                   Sums& sums) const {
    const Cell cell = batch.entry(entry).cell;
    for (int i = table.cells[links.number].first_link; i < table.cells[links.number + 1].first_link;
         ++i) {
      const Link link = table.links[i];
      const int q = link.direction;
      if ((links.moving >> q & 1U) != 0) {
        take_load_off(table, i, batch.bodies.placements[batch.link(entry, q).hit.body],
                      batch.weights);
        continue;
      }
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
      if (!has_fluid_behind) table.incoming[i] = table.outgoing[i] - wall_term;
      sums.add(opposite(q), added - wall_term);
      sums.add(0, -added);
    }
  }
};

}  // namespace millrace::lbm::detail
