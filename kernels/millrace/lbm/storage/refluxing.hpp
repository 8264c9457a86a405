// Keeps the mass that crosses an interface between levels, by the refluxing of Berger & Colella
// (J. Comput. Phys. 82, 1989).
//
// Each level streams its own populations through the interface, and the two sums differ by their
// truncation errors. After each coarse step, the difference goes to finer cells near the place
// where it arose. In open fluid those differences are of second order and cancel along the
// interface, so only the parts near walls are corrected. That includes every narrow gap.
#pragma once

#include <millrace/core/ranks.hpp>
#include <millrace/domain/rank_sums.hpp>
#include <millrace/lbm/storage/interface_kernels.hpp>
#include <millrace/lbm/storage/interface_patches.hpp>

namespace millrace::lbm::detail {

class Refluxing {
 public:
  /// MPI-collective.
  Refluxing(const FlowPlan& parent, const FlowPlan& finer, Device device);

  /// Pass these to Storage::add_outflows before each step of their level.
  OutflowsRef of_parent() { return ref_of(parent_); }
  OutflowsRef of_finer() { return ref_of(finer_); }
  /// The cells that of_finer() reads.
  std::vector<Cell> finer_cells() const { return finer_.cells.download(); }

  /// MPI-collective, once both levels have reached the same time. add(takers, missing) launches
  /// AddMissingMass.
  template <class Add>
  void settle(const Add& add) {
    if (missing_.size() == 0) return;
    millrace::detail::sum_over_ranks(ranks_, missing_);
    add(takers_, missing_.data());
    clear();
  }

 private:
  struct Outflows {
    Array<Cell> cells;
    Array<int> first_shares;
    Array<PatchShare> shares;
  };

  /// `places` has each patch's index in missing_, or -1. `volume` is a cell's, in finer cells.
  static Outflows outflows_of(const std::vector<Crossing>& crossings,
                              const std::vector<int>& places, float volume, Device device);
  OutflowsRef ref_of(const Outflows& own) {
    return {own.cells.size(), own.cells.data(), own.first_shares.data(), own.shares.data(),
            missing_.data()};
  }
  void clear();

  Ranks ranks_;
  Outflows parent_;
  Outflows finer_;
  Array<MassTaker> takers_;
  Array<Index> missing_;  ///< in mass_quantum, for each patch that is corrected
};

}  // namespace millrace::lbm::detail
