// A link is a cell and a direction in which a boundary is in the way. Its rule gives the population
// that comes back. Freestanding.
#pragma once

#include <millrace/field/box.hpp>
#include <millrace/lbm/lattice.hpp>

namespace millrace::lbm {

enum class LinkRule : unsigned char {
  /// Bounce-back from a surface halfway along the link. The link's value is c . velocity.
  wall,
  /// The central linear rule of Ginzburg, Verhaeghe & d'Humieres (2008), for any wall distance.
  /// Unlike Bouzidi's, it keeps TRT's results independent of tau.
  curved_wall,
  /// The ghost cell beyond a face is a copy of the cell inside, mirrored across slip faces.
  copy,
  /// A copy, with the density that puts the link's value on the face.
  pressure,
  /// A copy, with the density carried on at the slope that it has inside.
  outflow,
};

struct alignas(4) Link {
  unsigned char direction = 0;  ///< from the cell towards the boundary
  LinkRule rule = LinkRule::wall;
  unsigned char faces = 0;   ///< the domain's faces that it crosses; none if a body stops it
  unsigned char source = 0;  ///< the direction that a copy takes from the cell inside
};

struct BoundaryCell {
  Cell cell;
  int first_link;  ///< its links end where those of the next cell begin
};

/// Brings a cell that is one step past a periodic face back into the box.
MILLRACE_FN Cell wrapped_once(Cell cell, const Box& box) {
  MILLRACE_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (cell[axis] < box.lower[axis]) cell[axis] += box.extent(axis);
    if (cell[axis] >= box.upper[axis]) cell[axis] -= box.extent(axis);
  }
  return cell;
}

/// The part of a link's step that runs along the faces it crosses.
MILLRACE_FN Cell step_along_faces(const Link& link) {
  Cell step = direction(link.direction);
  MILLRACE_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if ((link.faces & axis_faces(axis)) != 0) step[axis] = 0;
  }
  return step;
}

/// The step from a link's cell away from the open faces that the link crosses.
MILLRACE_FN Cell step_inward(const Link& link) {
  Cell step{};
  MILLRACE_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int heading = direction(link.direction)[axis];
    const bool mirrored = direction(link.source)[axis] == heading;
    if ((link.faces & axis_faces(axis)) != 0 && !mirrored) step[axis] = -heading;
  }
  return step;
}

template <class Real>
struct LinksRef {
  Box box;
  const BoundaryCell* cells;
  const Link* links;
  const Real* values;
  const Real* curvatures;  ///< (1 - 2 d) / (1 + 2 d), for a wall a fraction d along the link
  Real wall_share;         ///< how much of the walls' velocity applies in this step
  // What the rules give, for the step in progress.
  Real* outgoing;
  Real* incoming;
  Real* rest_gains;  ///< one a cell
};

/// Applies the rules of one cell's links, and calls deliver(q, population) with what comes back
/// against each direction q. It changes no population, since a neighbour behind a thin wall may
/// still need the old ones. Interpolation loses or makes mass: the result is what the cell's rest
/// population, which carries no momentum, must gain to make up for it.
template <class Reader, class Real, class Deliver>
MILLRACE_FN Real apply_link_rules(const Reader& state, const LinksRef<Real>& boundary, Index number,
                                  const Deliver& deliver) {
  const Cell cell = boundary.cells[number].cell;
  const auto neighbour = [&](const Cell& step) { return wrapped_once(cell + step, boundary.box); };
  const int end = boundary.cells[number + 1].first_link;
  const auto own = state.at(cell);
  Real leaked = 0;
  Real density = 0;
  bool has_density = false;
  for (int i = boundary.cells[number].first_link; i < end; ++i) {
    const Link link = boundary.links[i];
    const int q = link.direction;
    const Real w = Reader::Lattice::template weight<Real>(q);
    const Real outgoing = own.population(q);
    Real incoming = 0;
    if (link.rule <= LinkRule::curved_wall) {
      const Real pushed = 6 * w * boundary.wall_share * boundary.values[i];
      incoming = outgoing - pushed;
      if (link.rule == LinkRule::curved_wall) {
        const Real behind = state.population(neighbour(direction(opposite(q))), q);
        const Real correction =
            boundary.curvatures[i] * (behind - own.population(opposite(q)) - pushed);
        incoming += correction;
        leaked -= correction;
      }
    } else {
      incoming = state.population(neighbour(step_along_faces(link)), link.source);
    }
    if (link.rule >= LinkRule::pressure) {
      if (!has_density) density = own.moments().density;
      has_density = true;
      incoming += link.rule == LinkRule::pressure
                      ? 2 * w * (boundary.values[i] - density)
                      : w * (density - state.at(cell + step_inward(link)).moments().density);
    }
    boundary.outgoing[i] = outgoing;
    boundary.incoming[i] = incoming;
    deliver(q, incoming);
  }
  return leaked;
}

/// Leaves what the rules give in the buffers of `boundary`.
template <class Reader>
struct ApplyLinkRules {
  using Real = typename Reader::Real;
  Reader state;
  LinksRef<Real> boundary;

  MILLRACE_FN void operator()(Index number) const {
    boundary.rest_gains[number] = apply_link_rules(state, boundary, number, [](int, Real) {});
  }
};

}  // namespace millrace::lbm
