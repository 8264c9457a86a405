// Makes moving bodies walls for the scalars, by changing the field of closed sides in each step.
//
// A cell that a body covers gives its fluid and its content to a partner, which is the neighbour
// along the body's normal. A cell that a body uncovers takes an equal share of its partner's. So
// the scalar is conserved, no value leaves its range, and nothing passes through a blade.
#pragma once

#include <millrace/domain/moving/steps_from_cell.hpp>
#include <millrace/transport/held_cells.hpp>
#include <millrace/transport/scalar_step.hpp>

namespace millrace::transport::detail {

using millrace::detail::MovingBodiesRef;
using millrace::detail::Vec3f;

/// The closed sides of the cells near moving bodies. While they change, a cell that has a partner
/// also holds one more than that partner's side, in the bits above solid_bit.
template <class Real>
struct MovingSidesRef {
  static constexpr int partner_unit = 2 * solid_bit;

  MovingBodiesRef bodies;
  FieldRef<Real> closed;
  const unsigned char* fixed;  ///< for each cell of the box, the bits of what stays in place

  MILLRACE_FN int bits(const Cell& cell) const { return static_cast<int>(closed(cell)); }
  MILLRACE_FN int fixed_bits(const Cell& cell) const {
    return fixed[bodies.grid.box().number_of(cell)];
  }
  MILLRACE_FN bool was_solid(const Cell& cell) const { return (bits(cell) & solid_bit) != 0; }
  MILLRACE_FN int partner_side(const Cell& cell) const { return bits(cell) / partner_unit - 1; }
  MILLRACE_FN Cell beyond(const Cell& cell, int side) const {
    return bodies.grid.wrap_in_box(cell + step_through(side));
  }
  /// Whether the entry is a cell of this rank, and no solid that stays in place.
  MILLRACE_FN bool counts(Index i) const {
    return bodies.is_own_entry(i) && (fixed_bits(bodies.near_cells[i].cell) & solid_bit) == 0;
  }
  MILLRACE_FN millrace::detail::MovingHit hit_through(const millrace::detail::NearCell& entry,
                                                      int side) const {
    if ((fixed_bits(entry.cell) & face_bit(side)) != 0 || entry.own().distance > 1) return {};
    return millrace::detail::StepsFromCell(bodies, entry).first_hit(step_through(side));
  }
};

template <class Real>
struct ChoosePartners {
  MovingSidesRef<Real> sides;

  MILLRACE_FN void operator()(Index i) const {
    if (!sides.counts(i)) return;
    const millrace::detail::NearCell entry = sides.bodies.near_cells[i];
    if (entry.own().covers() == sides.was_solid(entry.cell)) return;
    const millrace::detail::Placement& body = sides.bodies.placements[entry.own().body];
    const Vec3f normal = body.normal(sides.bodies.arm_to(entry.cell, body));
    int best = -1;
    float most = -0.01F;
    for (int side = 0; side < 2 * sides.bodies.grid.dimensions(); ++side) {
      const float outward = dot(normal, convert<float, 3>(step_through(side)));
      if (outward <= most || (sides.fixed_bits(entry.cell) & face_bit(side)) != 0) continue;
      const Cell next = sides.beyond(entry.cell, side);
      if (sides.was_solid(next) || sides.bodies.nearest(next).covers()) continue;
      best = side;
      most = outward;
    }
    sides.closed(entry.cell) += static_cast<Real>((best + 1) * sides.partner_unit);
  }
};

/// Each partner takes in what its covered neighbours held, and sets aside the uncovered ones'
/// shares.
template <class Real>
struct PoolWithPartners {
  MovingSidesRef<Real> sides;
  ScalarRefs<Real> fields;

  MILLRACE_FN void operator()(Index i) const {
    if (!sides.counts(i)) return;
    const millrace::detail::NearCell entry = sides.bodies.near_cells[i];
    if (entry.own().covers() || sides.was_solid(entry.cell)) return;
    const Vec<Real, 2> own = fields.at(entry.cell);
    Real fill = 0;
    Real gain = 0;
    int shares = 1;
    for (int side = 0; side < 2 * sides.bodies.grid.dimensions(); ++side) {
      if ((sides.fixed_bits(entry.cell) & face_bit(side)) != 0) continue;
      const Cell next = sides.beyond(entry.cell, side);
      if (sides.partner_side(next) != (side ^ 1)) continue;
      if (sides.was_solid(next)) {
        ++shares;
      } else {
        const Vec<Real, 2> given = fields.at(next);
        fill += 1 + given[1];
        gain += (1 + given[1]) * (given[0] - own[0]);
      }
    }
    if (fill == 0 && shares == 1) return;
    fill += 1 + own[1];
    fields.value(entry.cell) = compensated_add(own[0], gain / fill, fields.remainder(entry.cell));
    fields.surplus(entry.cell) = fill / static_cast<Real>(shares) - 1;
  }
};

template <class Real>
struct CopyFromPartners {
  MovingSidesRef<Real> sides;
  ScalarRefs<Real> fields;

  MILLRACE_FN void operator()(Index i) const {
    if (!sides.counts(i)) return;
    const Cell cell = sides.bodies.near_cells[i].cell;
    if (sides.was_solid(cell) && sides.partner_side(cell) >= 0)
      fields.set(cell, fields.at(sides.beyond(cell, sides.partner_side(cell))));
  }
};

template <class Real>
struct CloseMovingSides {
  MovingSidesRef<Real> sides;

  MILLRACE_FN void operator()(Index i) const {
    if (!sides.counts(i)) return;
    const millrace::detail::NearCell entry = sides.bodies.near_cells[i];
    int bits = entry.own().covers() ? 2 * solid_bit - 1 : sides.fixed_bits(entry.cell);
    for (int side = 0; side < 2 * sides.bodies.grid.dimensions() && !entry.own().covers(); ++side)
      bits |= sides.hit_through(entry, side).body >= 0 ? static_cast<int>(face_bit(side)) : 0;
    sides.closed(entry.cell) = static_cast<Real>(bits);
  }
};

template <class Real>
struct NoteFixedSides {
  FieldRef<const Real> closed;
  Box box;
  unsigned char* fixed;

  MILLRACE_FN void operator()(const Cell& cell) const {
    fixed[box.number_of(cell)] = static_cast<unsigned char>(closed(cell));
  }
};

}  // namespace millrace::transport::detail
