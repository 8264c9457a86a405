// The kernels with which a storage serves the interfaces between levels of refinement.
#pragma once

#include <millrace/algorithm/atomic.hpp>
#include <millrace/algorithm/range.hpp>
#include <millrace/core/step_clock.hpp>
#include <millrace/domain/interpolation.hpp>
#include <millrace/lbm/storage/cell_moments.hpp>
#include <millrace/math/rounding.hpp>

namespace millrace::lbm::detail {

/// Four of a cell's values: its velocity and its density, or a part of CellState::stress.
enum class SourceValues { motion, first_stresses, last_stresses };

/// Masses are summed as whole multiples of this, so that the order of a sum does not matter.
inline constexpr double mass_quantum = 0x1p-52;

/// What some populations of a cell add to the mass that a patch of an interface lacks.
struct PatchShare {
  int patch;
  unsigned directions;  ///< a bit for each population
  float weight;
};

/// The populations that cross an interface, on one level; see Refluxing.
struct OutflowsRef {
  Index count;
  const Cell* cells;
  const int* first_shares;  ///< for each cell, and then the end
  const PatchShare* shares;
  Index* missing;  ///< for each patch
};

template <class Reader>
struct AddOutflows {
  using Real = typename Reader::Real;
  Reader reader;
  OutflowsRef outflows;

  MILLRACE_FN void operator()(Index i) const {
    const auto leaving = reader.at(outflows.cells[i]).populations();
    for (int k = outflows.first_shares[i]; k < outflows.first_shares[i + 1]; ++k) {
      const PatchShare share = outflows.shares[k];
      Real sum = 0;
      MILLRACE_UNROLL
      for (int q = 1; q < Reader::Lattice::size; ++q)
        sum += (share.directions >> q & 1U) != 0 ? leaving[q] : 0;
      // The sum of a flow that has diverged may not fit into an integer.
      if (!(sum > -4 && sum < 4)) continue;
      atomic_combine(Sum<Index>{}, outflows.missing + share.patch,
                     static_cast<Index>(share.weight * sum * Real(1 / mass_quantum)));
    }
  }
};

/// One part of what a patch lacks, and the finer cell that takes it. A cell's parts follow each
/// other.
struct MassTaker {
  Cell cell;
  int patch;
  int parts;
};

template <class Reader>
struct AddMissingMass {
  using Real = typename Reader::Real;
  Reader reader;
  const MassTaker* takers;
  Index count;
  const Index* missing;
  Box domain;
  StepClock clock;

  MILLRACE_FN void operator()(Index i) const {
    const Cell cell = takers[i].cell;
    if (i > 0 && takers[i - 1].cell == cell) return;
    double mass = 0;
    for (; i < count && takers[i].cell == cell; ++i)
      mass += static_cast<double>(missing[takers[i].patch]) * mass_quantum / takers[i].parts;
    // The negative step gives other random numbers than the collision's.
    reader.add_density(cell, static_cast<Real>(mass), {domain.number_of(cell), -1 - clock.step()});
  }
};

// The rest of the mass's kernels are those of MassKeeper.
inline constexpr double density_unit = 0x1p-32;
inline constexpr Index cells_per_mass_group = 8192;

MILLRACE_FN bool is_mass_due(const StepClock& clock) { return clock.step() % 4 == 3; }

template <class Reader>
struct SumDensities {
  Reader reader;
  Box box;
  MaskRef uncounted;
  StepClock clock;
  Index* sum;

  MILLRACE_FN Range range(Index group) const {
    if (!is_mass_due(clock)) return {};
    return {group * cells_per_mass_group, smaller((group + 1) * cells_per_mass_group, box.size())};
  }
  MILLRACE_FN Index value(Index number) const {
    const Cell cell = box.cell_at(number);
    if (uncounted(cell)) return 0;
    const double density = reader.at(cell).moments().density;
    return density > -1 && density < 1 ? static_cast<Index>(density / density_unit) : 0;
  }
  MILLRACE_FN void store(Index /*group*/, Index total) const {
    if (total != 0) atomic_combine(Sum<Index>{}, sum, total);
  }
};

template <class Reader>
struct ShiftDensities {
  Reader reader;
  MaskRef solid;
  StepClock clock;
  const double* shift;

  MILLRACE_FN void operator()(const Cell& cell) const {
    if (is_mass_due(clock) && !solid(cell))
      reader.add_density(cell, static_cast<typename Reader::Real>(*shift), {});
  }
};

template <class Reader>
struct SetTargets {
  Reader reader;
  const millrace::detail::InterfaceTarget* targets;
  CellMoments<typename Reader::Real> from;

  MILLRACE_FN void operator()(Index i) const {
    reader.set(targets[i].cell, from.template at<Reader::Lattice::dimensions>(i));
  }
};

}  // namespace millrace::lbm::detail
