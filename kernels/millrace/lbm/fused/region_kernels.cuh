// The kernels that work on a compact copy of the boundary region, beside a GPU's fused steps.
#pragma once

#include <millrace/algorithm/cell_numbers.hpp>
#include <millrace/core/launch.hpp>
#include <millrace/lbm/storage/moment_boundary.cuh>

namespace millrace::lbm::detail {

/// Reads moments that lie in the order of the region's numbers.
template <class LatticeType, class Stored, class Collision>
struct RegionReader {
  using Lattice = LatticeType;
  using Real = RealOf<Stored>;
  using OneCell = typename MomentReader<Lattice, Stored, Collision>::OneCell;
  MomentsRef<Stored, Lattice::dimensions> values;
  Collision collision;
  CellNumbersRef region;

  MILLRACE_FN OneCell at(const Cell& cell) const {
    // The box starts at cell 0, and 32 bits hold the index of any word.
    const unsigned x = cell[0];
    const int row = cell[2] * region.box.upper[1] + cell[1];
    const unsigned word = row * region.layout().words_per_row() + x / MaskRef::word_bits;
    return {values.template load<Real>(region.words[word].number(x % MaskRef::word_bits)),
            collision};
  }
  MILLRACE_FN Real population(const Cell& cell, int q) const { return at(cell).population(q); }
};

/// The cells of an x face are a whole row apart in the grid. Side by side, they are read faster.
template <class Stored, int D>
struct GatherRegion {
  MomentsRef<Stored, D> from;
  const Cell* cells;
  MomentsRef<Stored, D> to;
  WallViscosityRef<RealOf<Stored>> near_walls;
  RealOf<Stored>* wall_viscosities;  ///< null without the wall model

  MILLRACE_FN void operator()(Index i) const {
    to.store(i, from.template load<RealOf<Stored>>(from.offset_of(cells[i])), {});
    if (wall_viscosities == nullptr) return;
    const auto* const viscosity = near_walls.find(cells[i]);
    wall_viscosities[i] = viscosity != nullptr ? *viscosity : 0;
  }
};

/// Makes the second collision of the cells whose viscosity the wall model has only now set.
template <class Lattice, class Stored, class Collision>
struct CollideRegion {
  using Real = RealOf<Stored>;
  MomentStep<Lattice, Stored, Collision> step;
  bool is_plain;
  const Cell* cells;
  const Real* last_fluxes;

  MILLRACE_FN void operator()(Index i) const {
    constexpr int last = Lattice::dimensions - 1;
    const Cell cell = cells[i];
    if (step.skipped(cell)) return;
    const Index offset = step.to.offset_of(cell);
    auto m = step.to.template load<Real>(offset);
    m.flux(last, last) = last_fluxes[i];
    is_plain ? collide_cell<true>(step.collide, m, step.physics, cell)
             : collide_cell<false>(step.collide, m, step.physics, cell);
    step.to.store(offset, m, {});
  }
};

inline constexpr int linked_cell_threads = 128;

/// Updates the cells that have links. `to_region` says that step.to is in the region's order.
template <class Lattice, class Stored, class Collision>
__global__ void __launch_bounds__(linked_cell_threads,
                                  sizeof(Stored) == 8 ? 3 : (Lattice::size == 27 ? 4 : 6))
    linked_cell_kernel(const __grid_constant__ MomentStep<Lattice, Stored, Collision> step,
                       const __grid_constant__ RegionReader<Lattice, Stored, Collision> state,
                       const bool is_plain, const CellNumbersRef to_region) {
  const Index number = Index{blockIdx.x} * linked_cell_threads + threadIdx.x;
  if (number >= *step.links.cell_count) return;
  const Cell cell = step.links.cells[number].cell;
  __shared__ RealOf<Stored> arriving[(Lattice::size - 1) * linked_cell_threads];
  auto m = stream_to_boundary_cell<false, linked_cell_threads>(step, state, number,
                                                               arriving + threadIdx.x, 1);
  is_plain ? collide_cell<true>(step.collide, m, step.physics, cell)
           : collide_cell<false>(step.collide, m, step.physics, cell);
  step.to.store(to_region.words ? to_region(cell) : step.to.offset_of(cell), m, {});
}

template <class Lattice, class Stored, class Collision>
void update_linked_cells(Device device, const MomentStep<Lattice, Stored, Collision>& step,
                         const RegionReader<Lattice, Stored, Collision>& state,
                         const CellNumbersRef& to_region) {
  if (step.links.cell_capacity == 0) return;
  const char* const name = "lbm.linked_cells";
  millrace::detail::cuda::begin_launch(device.cuda_index(), name);
  linked_cell_kernel<<<ceil_div(step.links.cell_capacity, linked_cell_threads), linked_cell_threads,
                       0, cudaStreamPerThread>>>(step, state, step.is_plain(), to_region);
  millrace::detail::cuda::end_launch(name);
}

}  // namespace millrace::lbm::detail
