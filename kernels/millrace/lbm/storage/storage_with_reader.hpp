// The part of a Storage that follows from its reader alone: reading, packing and unpacking.
//
// A reader gives the post-collision state that the last step left. It has the types Lattice, Real,
// StoredValue and OneCell, the constant value_count, and these functions:
//
//   at(cell)                 a OneCell, which has population(q), populations() and moments()
//   population(cell, q)      a single population
//   stored(cell)             the cell's values as they are stored, by index
//   set(cell, moments)       replaces the cell's state
//   add_density(cell, ...)   adds fluid at rest
#pragma once

#include <bit>
#include <millrace/algorithm/reduce.hpp>
#include <millrace/core/launch.hpp>
#include <millrace/lbm/storage/storage.hpp>

namespace millrace::lbm::detail {

/// The cell must be fluid. The compiler drops the parts of the result that the caller does not use.
template <class Reader, class Real>
MILLRACE_FN CellState<Real> read_cell(const Reader& reader, const PhysicsRef<Real>& physics,
                                      const Cell& cell) {
  constexpr int D = Reader::Lattice::dimensions;
  const Moments<Real, D> m = reader.at(cell).moments();
  CellPhysics<Real, D> own = physics.template at<D>(cell);
  if (physics.zones.forces) {
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) own.force[a] += physics.zones.forces(cell, a);
  }
  const Vec<Real, D> u = own.velocity_after(m.momentum);
  CellState<Real> state{m.density, convert<Real, 3>(u)};
  if (physics.density_level != nullptr) state.density += *physics.density_level;
  for_axis_pairs<D>([&](int a, int b) {
    state.stress[pair_index<3>(a, b)] = m.flux(a, b) - inviscid_flux(u, own.force, a, b);
  });
  return state;
}

template <class Reader, bool WithStress>
struct ReadBox {
  using Real = typename Reader::Real;
  Reader reader;
  PhysicsRef<Real> physics;
  MaskRef solid;
  FieldRef<Real> state;

  MILLRACE_FN void operator()(const Cell& cell) const {
    constexpr int D = Reader::Lattice::dimensions;
    const CellState<Real> own = solid(cell) ? CellState<Real>{} : read_cell(reader, physics, cell);
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) state(cell, a) = own.velocity[a];
    if (state.components > D) state(cell, D) = own.density;
    if constexpr (WithStress) {
      for_axis_pairs<D>([&](int a, int b) {
        state(cell, D + 1 + pair_index<D>(a, b)) = own.stress[pair_index<3>(a, b)];
      });
    }
  }
};

template <class Reader>
struct ReadList {
  using Real = typename Reader::Real;
  Reader reader;
  PhysicsRef<Real> physics;
  MaskRef solid;
  Grid grid;
  Box stored;
  CellList cells;
  CellState<Real>* states;

  MILLRACE_FN void operator()(Index i) const {
    const Cell cell = grid.wrap_in_box(cells[i]);
    states[i] = stored.contains(cell) && !solid(cell) ? read_cell(reader, physics, cell)
                                                      : CellState<Real>{0, {}, {}, true};
  }
};

template <class Reader>
struct ReadMomenta {
  using Real = typename Reader::Real;
  Reader reader;
  const Cell* cells;
  Vec<Real, 3>* momenta;

  MILLRACE_FN void operator()(Index i) const {
    momenta[i] = convert<Real, 3>(reader.at(cells[i]).moments().momentum);
  }
};

template <class Reader>
struct ReadSources {
  using Real = typename Reader::Real;
  Reader reader;
  PhysicsRef<Real> physics;
  const Cell* cells;
  SourceValues which;
  millrace::detail::AlignedVec<Real, 4>* values;

  MILLRACE_FN void operator()(Index i) const {
    const CellState<Real> state = read_cell(reader, physics, cells[i]);
    if (which == SourceValues::motion) {
      values[i] = {{state.velocity[0], state.velocity[1], state.velocity[2], state.density}};
    } else if (which == SourceValues::first_stresses) {
      values[i] = {{state.stress[0], state.stress[1], state.stress[2], state.stress[3]}};
    } else {
      values[i] = {{state.stress[4], state.stress[5], 0, 0}};
    }
  }
};

template <class Reader>
struct MoveStoredValues {
  using Stored = typename Reader::StoredValue;
  Reader reader;
  MaskRef solid;
  Box box;
  unsigned chosen;
  int chosen_count;
  Stored* packed;
  bool packs;  ///< false to unpack

  MILLRACE_FN void operator()(const Cell& cell) const {
    Stored* next = packed + box.number_of(cell) * chosen_count;
    const auto values = reader.stored(cell);
    // A solid cell's values mean nothing and differ between devices, so zero is packed for them.
    const bool is_blank = packs && solid(cell);
    MILLRACE_UNROLL_ON_GPU
    for (int i = 0; i < Reader::value_count; ++i) {
      if ((chosen >> i & 1U) == 0) continue;
      Stored& value = values[i];
      if (packs) {
        *next++ = is_blank ? Stored{} : value;
      } else {
        value = *next++;
      }
    }
  }
};

inline namespace MILLRACE_LAUNCH_ABI {

template <class Reader>
class StorageWithReader : public Storage<typename Reader::Real> {
 public:
  using Real = typename Reader::Real;
  using Storage<Real>::Storage;

  void read(const PhysicsRef<Real>& physics, const Box& box,
            const FieldRef<Real>& state) const final {
    if (state.components < components_with_stress(Reader::Lattice::dimensions)) {
      for_each("lbm.read_box", this->device(), box,
               ReadBox<Reader, false>{reader(), physics, this->solid(), state});
    } else {
      for_each("lbm.read_box_with_stress", this->device(), box,
               ReadBox<Reader, true>{reader(), physics, this->solid(), state});
    }
  }

  void read(const PhysicsRef<Real>& physics, const CellList& cells,
            CellState<Real>* states) const final {
    for_each("lbm.read_list", this->device(), cells.count,
             ReadList<Reader>{reader(), physics, this->solid(), this->grid(),
                              this->grid().with_ghost_layer().box(), cells, states});
  }

  void read_momenta(const Array<Cell>& cells, Vec<Real, 3>* momenta) const override {
    for_each("lbm.read_momenta", this->device(), cells.size(),
             ReadMomenta<Reader>{reader(), cells.data(), momenta});
  }

  void read_sources(const PhysicsRef<Real>& physics, const Array<Cell>& cells, SourceValues which,
                    millrace::detail::AlignedVec<Real, 4>* values) const final {
    for_each("lbm.read_sources", this->device(), cells.size(),
             ReadSources<Reader>{reader(), physics, cells.data(), which, values});
  }
  void set_targets(const Array<millrace::detail::InterfaceTarget>& targets,
                   const CellMoments<Real>& moments) final {
    for_each("lbm.set_targets", this->device(), targets.size(),
             SetTargets<Reader>{reader(), targets.data(), moments});
  }
  void add_outflows(const OutflowsRef& outflows) const override {
    for_each("lbm.add_outflows", this->device(), outflows.count,
             AddOutflows<Reader>{reader(), outflows}, 10);
  }
  void add_missing_mass(const Array<MassTaker>& takers, const Index* missing,
                        const StepClock& clock) final {
    for_each("lbm.add_missing_mass", this->device(), takers.size(),
             AddMissingMass<Reader>{reader(), takers.data(), takers.size(), missing,
                                    this->grid().global_box(), clock});
  }
  void sum_densities(MaskRef uncounted, const StepClock& clock, Index* sum) const final {
    const Box& cells = this->grid().box();
    reduce_groups("lbm.sum_densities", this->device(), ceil_div(cells.size(), cells_per_mass_group),
                  cells_per_mass_group, Sum<Index>{},
                  SumDensities<Reader>{reader(), cells, uncounted, clock, sum});
  }
  void shift_densities(const StepClock& clock, const double* shift) final {
    for_each("lbm.shift_densities", this->device(), this->grid().box(),
             ShiftDensities<Reader>{reader(), this->solid(), clock, shift});
  }

  void pack(const Box& box, unsigned chosen, void* values) const final {
    move_values(box, chosen, values, true);
  }
  void unpack(const Box& box, unsigned chosen, const void* values) final {
    move_values(box, chosen, const_cast<void*>(values), false);
  }

 protected:
  virtual Reader reader() const = 0;

 private:
  void move_values(const Box& box, unsigned chosen, void* values, bool packs) const {
    if (chosen == 0) return;
    for_each("lbm.move_values", this->device(), box,
             MoveStoredValues<Reader>{reader(), this->solid(), box, chosen, std::popcount(chosen),
                                      static_cast<typename Reader::StoredValue*>(values), packs});
  }
};

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::lbm::detail
