// A symmetric multigrid V-cycle for -div(k grad x) = b, as a preconditioner for conjugate
// gradients.
//
// Each level joins two cells along each axis, down to a single cell, so a grid of any size works.
// The smoother is Jacobi's with Chebyshev weights. Unlike Gauss-Seidel, it needs no colouring, and
// gives the same result on any number of ranks.
#pragma once

#include <millrace/fd/multigrid_kernels.hpp>
#include <millrace/field/ghost_exchange.hpp>
#include <millrace/field/whole_field.hpp>
#include <millrace/sweep/sweep.hpp>

namespace millrace::fd::detail {
inline namespace MILLRACE_LAUNCH_ABI {

template <class T>
class Multigrid {
  using Access = millrace::detail::FieldAccess;

 public:
  Multigrid(const Grid& grid, Device device) {
    levels_.emplace_back(grid, device);
    while (levels_.back().x.grid().global_box().size() > 1)
      levels_.emplace_back(coarser(levels_.back().x.grid()), device);
  }

  /// Builds all levels' matrices, with lengths in cells. The coefficient needs a ghost layer.
  void set_up(const Field<T>& coefficient, const FaceDepths& depths) {
    const Grid& finest = coefficient.grid();
    const Device device = coefficient.device();
    millrace::detail::exchange_ghosts(coefficient, 1);
    for_each("multigrid.matrix", device, finest.box(),
             FinestMatrix<T>{finest, depths, coefficient.ref(), Access::ref(levels_[0].matrix)});
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      const Field<T>& matrix = levels_[i].matrix;
      const Grid& grid = matrix.grid();
      millrace::detail::exchange_ghosts(matrix, 1);
      for_each("multigrid.diagonal", device, grid.box(),
               InvertDiagonal<T>{grid, Access::ref(matrix)});
      if (i + 1 == levels_.size()) break;
      Field<T>& coarse = levels_[i + 1].matrix;
      fill_parents(grid, coarse,
                   CoarseMatrix<T>{finest.cells(), grid.dimensions(), 1 << i, depths, grid.cells(),
                                   matrix.ref(), Access::ref(coarse)});
    }
  }

  const Field<T>& matrix() const { return levels_[0].matrix; }
  Field<T>& right_side() { return levels_[0].b; }
  /// An approximate solution for right_side(), which stays as it is.
  const Field<T>& cycle() {
    cycle(0);
    return levels_[0].x;
  }

 private:
  struct Level {
    Level(const Grid& grid, Device device)
        : matrix(grid, "matrix", {grid.dimensions() + 2, 1}, device),
          x(grid, "correction", {}, device),
          b(grid, "residual", {}, device),
          work(grid, "work", {}, device) {}

    Field<T> matrix;
    Field<T> x;
    Field<T> b;
    Field<T> work;
  };

  /// Once a level is small, messages would cost more than its cells, so every rank holds all of it.
  static Grid coarser(const Grid& fine) {
    std::vector<int> cells(fine.dimensions());
    bool is_thick = true;
    for (int axis = 0; axis < fine.dimensions(); ++axis) {
      cells[axis] = (fine.cells()[axis] + 1) / 2;
      is_thick &= fine.blocks()[axis] == 1 || cells[axis] / fine.blocks()[axis] >= 2;
    }
    const Grid whole(cells, fine.periodic());
    const bool is_cut = fine.is_distributed() && is_thick && whole.box().size() > 4096;
    return is_cut ? whole.distributed(fine.blocks()) : whole;
  }

  /// Runs a kernel that reads the children of a coarse cell. They lie within one ghost layer.
  template <class Kernel>
  static void fill_parents(const Grid& fine, Field<T>& coarse, const Kernel& kernel) {
    const bool gathers = fine.is_distributed() && !coarse.grid().is_distributed();
    const Cell one{1, 1, 1};
    const Box own = gathers
                        ? Box{parent_of(fine.box().lower + one), parent_of(fine.box().upper + one)}
                        : coarse.grid().box();
    for_each("multigrid.restrict", coarse.device(), own, kernel);
    if (gathers) millrace::detail::sum_over_ranks(coarse, own, coarse);
  }

  static void apply(Level& level, double weight) {
    auto inputs = reads(level.x, level.b, level.matrix);
    inputs.exchanged_layers = {1, 0, 0};
    sweep<Direct>(RelaxOrResidual<T>{static_cast<T>(weight)}, inputs, writes(level.work));
  }
  static void relax(Level& level, double weight) {
    apply(level, weight);
    level.x.swap(level.work);
  }

  void cycle(std::size_t number) {
    // The inverse roots of Chebyshev's polynomial on [1/3, 2]. Those are the eigenvalues of
    // Jacobi's matrix whose waves a coarser 3-D level cannot hold.
    constexpr double short_step = 0.5695;
    constexpr double long_step = 1.7319;
    Level& level = levels_[number];
    const bool is_coarsest = number + 1 == levels_.size();
    sweep(RelaxFromZero<T>{static_cast<T>(is_coarsest ? 1 : short_step)},
          reads(level.b, level.matrix), writes(level.x));
    if (is_coarsest) return;
    relax(level, long_step);

    const Grid& grid = level.x.grid();
    Level& coarse = levels_[number + 1];
    apply(level, 0);
    millrace::detail::exchange_ghosts(level.work, 1);
    fill_parents(grid, coarse.b,
                 Restrict<T>{std::as_const(level.work).ref(), grid.cells(), Access::ref(coarse.b)});
    cycle(number + 1);
    millrace::detail::exchange_ghosts(coarse.x, 1);
    for_each("multigrid.prolong", level.x.device(), grid.box(),
             Prolong<T>{std::as_const(coarse.x).ref(), Access::ref(level.x)});
    relax(level, long_step);
    relax(level, short_step);
  }

  std::vector<Level> levels_;  ///< the finest first
};

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::fd::detail
