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
#include <millrace/lbm/model/moments.hpp>
#include <millrace/math/rounding.hpp>

namespace millrace::lbm {

/// The offset from a cell's component 0 to its slot for each direction.
struct alignas(16) SlotOffsets : Vec<Index, D3Q27::size> {};

/// The offsets depend only on which faces of the box a cell lies beside, so kernels look them up in
/// a table with one entry for each set of faces.
inline constexpr int face_sets = 1 << face_count;

/// `closed_faces` are the box's faces that are not periodic, and `beside` those that the cell
/// touches.
template <class Stored>
SlotOffsets slot_offsets(const FieldRef<Stored>& values, unsigned closed_faces, bool odd_step,
                         unsigned beside) {
  SlotOffsets offsets{};
  for (int q = 0; q < values.components; ++q) {
    const unsigned crossed = beside & faces_ahead(q);
    if (!odd_step || (crossed & closed_faces) != 0) {
      offsets[q] = opposite(q) * values.component_stride;
      continue;
    }
    offsets[q] = q * values.component_stride;
    for (int axis = 0; axis < 3; ++axis) {
      const int cells = (crossed & axis_faces(axis)) != 0 ? 1 - values.box.extent(axis) : 1;
      offsets[q] += direction(q)[axis] * cells * values.stride(axis);
    }
  }
  return offsets;
}

template <class Lattice, class Stored, class Slots>
MILLRACE_FN Moments<RealOf<Stored>, Lattice::dimensions> moments_in_slots(const Slots& slots) {
  Populations<Lattice, RealOf<Stored>> f;
  MILLRACE_UNROLL
  for (int q = 0; q < Lattice::size; ++q) f[q] = load_as<RealOf<Stored>>(&slots[q]);
  return moments_of(f);
}

template <class Stored>
struct CellSlots {
  Stored* own;
  const SlotOffsets* offsets;

  MILLRACE_FN Stored& operator[](int q) const { return own[(*offsets)[q]]; }

  template <class Lattice>
  MILLRACE_FN Moments<RealOf<Stored>, Lattice::dimensions> moments() const {
    return moments_in_slots<Lattice, Stored>(*this);
  }
};

/// The slots of one step.
template <class Stored>
struct SlotsRef {
  using OfCell = CellSlots<Stored>;
  FieldRef<Stored> values;
  const SlotOffsets* table;  ///< indexed by the set of faces that a cell touches

  MILLRACE_FN CellSlots<Stored> at(const Cell& cell) const {
    return {&values(cell), table + faces_beside(values.box, cell)};
  }
};

/// The reader of dense and sparse populations; storage_with_reader.hpp describes readers.
template <class LatticeType, class Stored, class Slots = SlotsRef<Stored>>
struct PopulationReader {
  using Lattice = LatticeType;
  using Real = RealOf<Stored>;
  using StoredValue = Stored;
  static constexpr int value_count = Lattice::size;
  using SlotsOfCell = typename Slots::OfCell;
  Slots last_step;

  struct OneCell {
    SlotsOfCell slots;

    MILLRACE_FN Real population(int q) const { return load_as<Real>(&slots[q]); }
    MILLRACE_FN Populations<Lattice, Real> populations() const {
      Populations<Lattice, Real> f;
      MILLRACE_UNROLL_ON_GPU
      for (int q = 0; q < Lattice::size; ++q) f[q] = population(q);
      return f;
    }
    MILLRACE_FN Moments<Real, Lattice::dimensions> moments() const {
      return slots.template moments<Lattice>();
    }
  };

  MILLRACE_FN SlotsOfCell stored(const Cell& cell) const { return last_step.at(cell); }
  MILLRACE_FN OneCell at(const Cell& cell) const { return {last_step.at(cell)}; }
  MILLRACE_FN Real population(const Cell& cell, int q) const { return at(cell).population(q); }

  /// The populations get nothing above the second order.
  MILLRACE_FN void set(const Cell& cell, const Moments<Real, Lattice::dimensions>& m) const {
    const SlotsOfCell slots = stored(cell);
    SecondOrder<Lattice, Real>(m).for_each(
        [&](int q, Real value) { Rounding<Stored, Real>().store(value, &slots[q]); });
  }
  MILLRACE_FN void add_density(const Cell& cell, Real density,
                               const Rounding<Stored, Real>& rounding) const {
    const SlotsOfCell slots = stored(cell);
    for (int q = 0; q < Lattice::size; ++q)
      rounding.store(load_as<Real>(&slots[q]) + Lattice::template weight<Real>(q) * density,
                     &slots[q], q);
  }
};

}  // namespace millrace::lbm
