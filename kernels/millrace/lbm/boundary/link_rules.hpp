// Applies the rules of a cell's links, for every storage and device. Freestanding.
#pragma once

#include <millrace/lbm/boundary/open_face_rules.hpp>
#include <millrace/lbm/boundary/wall_rules.hpp>

namespace millrace::lbm {

/// Which of a cell's links a thread takes. Only one thread may take the links
/// of a non-reflecting face, since they change the cell's running mean.
struct LinkShare {
  int first = 0;
  int stride = 1;
  /// A caller may mirror the populations at slip faces itself. Nothing reads those links' records.
  bool takes_slip_faces = true;
};

/// Calls deliver(q, population) with what comes back from each direction q in which the boundary
/// cell `number` has a link. It changes no population, because a neighbour behind a thin wall may
/// still need the old ones.
///
/// The corrections to bounce-back lose or make mass. The result is what the cell's rest population,
/// which carries no momentum, must gain to make up for that.
///
/// With `Reflecting`, the caller promises that no face is non-reflecting, which saves GPU
/// registers.
template <bool Reflecting = false, class Reader, class Real, class Deliver>
MILLRACE_FN Real apply_link_rules(const Reader& state, const LinkTableRef<Real>& table,
                                  Index number, const Deliver& deliver,
                                  const LinkShare& share = {}) {
  const Cell cell = table.cells[number].cell;
  const int end = table.cells[number + 1].first_link;
  const LinkedCell<Reader> at{state, table, number, cell, state.at(cell), table.ramp()};
  if (number == 0 && table.ramp_rate > 0) *table.last_ramp = at.ramp;
  OpenFaceRules<Reader> open_face(at);
  Real lost_mass = 0;
  for (int i = table.cells[number].first_link + share.first; i < end; i += share.stride) {
    const Link link = table.links[i];
    if (!share.takes_slip_faces && link.rule == LinkRule::copy) continue;
    const int q = link.direction;
    const Real outgoing = at.outgoing(q);
    Real incoming = 0;
    Real at_outlet = 0;
    if (link.rule >= LinkRule::bounce_back) {
      const Real value = table.share_of_value(link.timing(), at.ramp) * table.values[i] +
                         table.slip_value(number, link);
      const Real wall_term = 6 * Reader::Lattice::template weight<Real>(q) * value;
      const Real correction = WallRules::correction(
          link.rule, at, WallLink<Real>{q, outgoing, wall_term, table.coefficients[i]});
      incoming = outgoing - wall_term + correction;
      if (link.rule == LinkRule::bounce_back && table.coefficients[i] != 0)
        at_outlet = link.faces != 0 ? open_face.outlet_correction(incoming, link)
                                    : open_face.disc_outlet_correction(incoming, i, link);
      lost_mass -= correction + at_outlet;
    } else if (link.rule == LinkRule::disc_pressure) {
      incoming = open_face.through_disc(i, link);
    } else {
      incoming = at.population_at(step_along(direction(q), link.faces), link.copied_direction);
      if (link.rule != LinkRule::copy) open_face.template correct<Reflecting>(incoming, i, link);
    }
    // The outlet's correction carries no fluid through the face, so both records get it.
    table.outgoing[i] = outgoing + at_outlet;
    table.incoming[i] = incoming + at_outlet;
    deliver(q, incoming + at_outlet);
  }
  return lost_mass;
}

}  // namespace millrace::lbm
