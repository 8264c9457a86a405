// Gives walls the friction of a turbulent boundary layer that the grid cannot resolve.
//
// The flow's speed two cells from the wall gives the friction velocity, by the law of the wall.
// Below that height the true profile is replaced by its tangent, which the grid can resolve
// (Tamaki, Harada & Imamura, AIAA J. 55, 2017). So the wall slips at the speed of the tangent's
// foot, and the cells there get the eddy viscosity at which the tangent's slope carries the wall's
// stress. That viscosity fades out over the next few cells. Just behind a sharp edge the wall does
// not slip, so that the flow separates there.
//
// Everything follows from the flow's present state, so a checkpoint needs nothing of the model.
#pragma once

#include <millrace/core/ranks.hpp>
#include <millrace/lbm/storage/storage.hpp>
#include <millrace/lbm/wall_model/wall_sites.hpp>
#include <millrace/lbm/wall_model/wall_state.hpp>

namespace millrace::lbm::detail {

/// Where a wall's velocity is evaluated.
struct WallPoint {
  Vec3 point;
  int boundary_id;
};

template <class Real>
class WallModel {
 public:
  /// MPI-collective. `links` is the level's link table.
  WallModel(const FlowPlan& plan, const LinkSet& links, Device device);

  /// MPI-collective: launches the update of the slips and the viscosities for the coming step.
  /// The slips take the same share of their speed as the walls do; see LinkTableRef.
  void update(const Storage<Real>& storage, const StepClock& clock, Real wall_speed_factor);

  /// This rank's cells whose momentum update() reads. Only they get an eddy viscosity.
  std::vector<Cell> sampled_cells() const { return samples_->own_cells().download(); }
  /// The slip velocity at each cell of the link table.
  const Vec<Real, 3>* slips() const { return slips_.data(); }
  /// On a curved wall, the slips let fluid out of some cells and into others, and these amounts do
  /// not cancel exactly. Each slipping link subtracts this offset times the square of its slip, so
  /// that the mass is kept, and still fluid in a closed cavity is left alone.
  const Real* slip_offset() const { return slip_offset_.data(); }
  WallModelRef<Real> ref() const { return {{viscosity_rows_.data(), stored_box_}, states_.data()}; }

 private:
  void make_band(const WallBand& band, Device device);
  void make_wall_velocities(const std::vector<WallFoot>& feet, Device device);

  const FlowPlan& plan_;
  Ranks ranks_;
  Box stored_box_;
  std::unique_ptr<millrace::detail::CellSamples<Vec<Real, 3>>> samples_;
  Array<ModelledCell<Real>> cells_;
  Array<WallState<Real>> states_;
  Array<SampledRay<Real>> rays_;
  Array<OuterLayer<Real>> outer_layers_;
  Array<BandCell> band_;  ///< a ModelledCell, which sets its own viscosity, has a height of 0 here
  Array<Real> viscosities_;
  Array<Real*> viscosity_rows_;
  Array<Vec<Real, 3>> wall_velocities_;  ///< one for each foot; empty if all walls rest
  Array<WallPoint> wall_points_;         ///< likewise, but empty unless the velocities change
  DeviceFormulas formulas_;
  Array<Vec<Real, 3>> slips_;
  Array<Real> slip_offset_;
  /// The mass that the slips would lose in a step, and the mass that an offset of 1 would return.
  /// They are sums of integers, which are the same in any order and on any number of ranks.
  Array<Index> leak_;
  double leak_unit_;
};

}  // namespace millrace::lbm::detail
