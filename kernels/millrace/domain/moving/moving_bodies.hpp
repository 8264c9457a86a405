// The moving bodies of one box on a device. A step never waits for the host, except to add up the
// ranks' loads.
//
// The grid knows nothing of them: the cells inside stay fluid cells, which move with the body. Each
// step lists the cells near the bodies, and the flow, fields and particles then treat those apart.
#pragma once

#include <millrace/core/ranks.hpp>
#include <millrace/domain/domain.hpp>
#include <millrace/domain/moving/body_steps.hpp>
#include <millrace/io/checkpoint/checkpoint.hpp>

namespace millrace::detail {

class MovingBodies {
 public:
  /// The domain must have moving bodies, and outlive this object. `is_modelled` says of each body
  /// of the setup whether it has the wall model; it may be empty.
  MovingBodies(const Domain& domain, const std::vector<bool>& is_modelled, Device device);

  const MovingBodiesRef& ref() const { return ref_; }

  /// MPI-collective. Moves the bodies, lists the cells near them, and works out their contacts.
  void begin_step(const StepClock& clock);
  /// MPI-collective, once the fluid has added its loads. For the arguments, see LoadBody.
  void finish_step(const void* fluid_force, Vec<Vec3, 2>* loads, const Index* load_places);

  /// These two wait for the device. The second is MPI-collective, and gives a sentence that says
  /// why the run cannot go on, if it cannot.
  std::vector<BodyMotion> motions() const;
  std::pair<MotionProblem, std::string> problem() const;

  void save(Checkpoint& checkpoint, const std::string& name) const;
  void restore(const CheckpointReader& checkpoint, const std::string& name);

 private:
  void make_windows(const std::vector<bool>& is_modelled);
  void place(const StepClock& clock, bool advances);

  const Domain& domain_;
  Device device_;
  Ranks ranks_;
  std::vector<DeviceDistanceField> fields_;
  std::optional<DeviceDistanceField> fixed_solids_;
  DeviceFormulas formulas_;
  bool has_free_body_ = false;
  Array<RigidBody> bodies_;
  Array<RigidBodyState> states_;
  Array<Placement> placements_;
  Array<Mobility> mobilities_;
  Array<Window> windows_;
  Array<Cell> first_cells_;
  Array<int> body_of_runs_;
  Index run_count_ = 0;
  Array<Box> finer_boxes_;
  Array<unsigned> keys_;
  Array<NearCell> near_cells_;
  Array<int> near_counts_;
  Array<Index> shards_;
  Array<Index> sums_;  ///< the fluid's loads, and then those of the contacts
  Array<Index> overlaps_;
  Array<int> problem_;
  MovingBodiesRef ref_;
};

}  // namespace millrace::detail
