// Couples a level's flow to the bodies that move through it.
#pragma once

#include <millrace/domain/moving/moving_bodies.hpp>
#include <millrace/lbm/boundary/load_recorder.hpp>
#include <millrace/lbm/moving/moving_links.hpp>
#include <millrace/lbm/storage/storage.hpp>

namespace millrace::lbm::detail {

/// Real is float or double. The storage must be of moments.
template <class Real>
class MovingWalls {
 public:
  /// The plan must have moving bodies. It and `loads` must outlive this object.
  MovingWalls(const FlowPlan& plan, LoadRecorder& loads, Device device);

  millrace::detail::MovingBodies& bodies() { return bodies_; }
  const millrace::detail::MovingBodies& bodies() const { return bodies_; }

  /// MPI-collective, once the storage has updated all its cells. It updates those near the bodies
  /// again, and gives the loads to the bodies and to the recorder.
  void update(const Storage<Real>& storage, const StepInputs<Real>& inputs);
  /// Adds NearestBody::covers to each of the states.
  void mark_covered(const CellList& cells, CellState<Real>* states) const;

  void restore(const CheckpointReader& checkpoint, const std::string& name);

 private:
  void note_covered_cells();
  template <class Stored>
  void update_cells(const Storage<Real>& storage, const StepInputs<Real>& inputs);
  template <class Lattice, class Stored>
  void update_cells(const Storage<Real>& storage, const StepInputs<Real>& inputs);

  const FlowPlan& plan_;
  LoadRecorder& loads_;
  millrace::detail::MovingBodies bodies_;
  DeviceMask linked_;
  bool has_wall_model_ = false;
  Array<millrace::detail::Vec3f> disturbances_;
  Array<Index> load_places_;
  Array<MovingCell> cells_;
  Array<MovingLink> links_;
  Array<bool> was_covered_;
};

}  // namespace millrace::lbm::detail
