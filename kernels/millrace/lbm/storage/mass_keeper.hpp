// Keeps the mass of a refined flow that has no inlet or outlet.
//
// Away from walls, which refluxing.hpp serves, the two levels at an interface still differ
// a little in the mass that crosses it. A closed domain has no outlet to take up the difference, so
// its pressure would creep. Every few steps the missing mass is therefore spread evenly over all
// cells. That leaves the velocity alone, since an incompressible flow does not feel a pressure that
// is the same everywhere.
#pragma once

#include <millrace/core/ranks.hpp>
#include <millrace/lbm/storage/storage.hpp>

namespace millrace::lbm::detail {

bool needs_mass_keeper(const FlowSetup& setup);

/// Real is float or double.
template <class Real>
class MassKeeper {
 public:
  /// MPI-collective. The plan is that of level 0.
  MassKeeper(const FlowPlan& plan, Device device);

  /// Call it for each box, in the plan's order. The arguments must outlive this object.
  void add_box(Storage<Real>& storage, MaskRef uncounted);
  /// The sum of the densities to keep, with each cell weighted by its volume in cells of level 0.
  void set_density_sum(double sum) { density_sum_ = sum; }
  /// MPI-collective. Call it once all boxes have finished a step of level 0.
  void launch(const StepClock& clock);

 private:
  Ranks ranks_;
  double fluid_volume_;  ///< in cells of level 0
  double density_sum_ = 0;
  std::vector<std::pair<Storage<Real>*, MaskRef>> boxes_;
  Array<double> cell_volumes_;  ///< for each box
  Array<Index> sums_;  ///< for each box, in fixed point so that their order does not matter
  Array<double> shift_;
};

}  // namespace millrace::lbm::detail
