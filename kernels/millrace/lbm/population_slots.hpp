// One copy of the populations, streamed in place by the AA pattern (Bailey, Myre, Walsh, Lilja &
// Saar, ICPP 2009). Freestanding.
//
// In a step, each cell owns one slot for each direction q. It finds there the population that
// arrives against q, and leaves there the one that departs along q:
//   on an even step, component opposite(q) of the cell itself;
//   on an odd step, component q of the neighbour along q.
// Where there is no neighbour, because the box ends, the odd step uses the even step's slot. The
// population then comes back reversed, which is exactly a resting wall. So the box's walls, like
// its periodic faces, cost no ghost cells and no second pass.
#pragma once

#include <millrace/field/field_ref.hpp>
#include <millrace/lbm/moments.hpp>

namespace millrace::lbm {

template <class Real>
struct CellSlots {
  Real* own;
  Index component_stride;
  Vec<Index, 3> to_lower;  ///< offsets to the neighbours along each axis
  Vec<Index, 3> to_upper;
  unsigned turned_back;  ///< the faces of the cell that populations do not pass in this step

  MILLRACE_FN Real& operator[](int q) const {
    const Cell c = direction(q);
    Index neighbour = q * component_stride;
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (c[axis] != 0) neighbour += c[axis] > 0 ? to_upper[axis] : to_lower[axis];
    }
    return own[(turned_back & faces_ahead(q)) != 0 ? opposite(q) * component_stride : neighbour];
  }
};

template <class Real>
struct SlotsRef {
  FieldRef<Real> values;
  unsigned closed_faces;  ///< those of the box that are not periodic
  bool odd_step;

  /// With `first_axis` 1, the slots that the cell would have in the middle of an endless row.
  MILLRACE_FN CellSlots<Real> at(const Cell& cell, int first_axis = 0) const {
    CellSlots<Real> slots{&values(cell), values.component_stride, {}, {}, odd_step ? 0U : ~0U};
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Index stride = values.stride(axis);
      const Index across = (values.box.extent(axis) - 1) * stride;
      const bool first = axis >= first_axis && cell[axis] == values.box.lower[axis];
      const bool last = axis >= first_axis && cell[axis] == values.box.upper[axis] - 1;
      slots.to_lower[axis] = first ? across : -stride;
      slots.to_upper[axis] = last ? -across : stride;
      if (first) slots.turned_back |= closed_faces & face_bit(face_of(axis, false));
      if (last) slots.turned_back |= closed_faces & face_bit(face_of(axis, true));
    }
    return slots;
  }

  /// The same as at(cell)[q], and quicker for a single slot.
  MILLRACE_FN Real& operator()(const Cell& cell, int q) const {
    if (odd_step) {
      const Cell neighbour = cell + direction(q);
      return values.box.contains(neighbour) ? values(neighbour, q) : at(cell)[q];
    }
    return values(cell, opposite(q));
  }
};

/// The post-collision populations that the last step left. Every storage has a class like this,
/// and link rules and output read through it alone.
template <class LatticeType, class RealType>
struct PopulationReader {
  using Lattice = LatticeType;
  using Real = RealType;
  SlotsRef<Real> last_step;

  struct OneCell {
    CellSlots<Real> slots;

    MILLRACE_FN Real population(int q) const { return slots[q]; }
    MILLRACE_FN Moments<Real, Lattice::dimensions> moments() const {
      Populations<Lattice, Real> f;
      MILLRACE_UNROLL
      for (int q = 0; q < Lattice::size; ++q) f[q] = slots[q];
      return moments_of(f);
    }
  };

  MILLRACE_FN OneCell at(const Cell& cell) const { return {last_step.at(cell)}; }
  MILLRACE_FN Real population(const Cell& cell, int q) const { return last_step(cell, q); }
};

}  // namespace millrace::lbm
