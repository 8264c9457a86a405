// A level is a storage and its boundaries on one box of cells. A Flow has one for each of its
// boxes.
#pragma once

#include <memory>
#include <millrace/core/step_clock.hpp>
#include <millrace/io/checkpoint/checkpoint.hpp>
#include <millrace/lbm/kept_velocity.hpp>
#include <millrace/lbm/measure/cell_state.hpp>
#include <millrace/lbm/measure/results.hpp>
#include <millrace/lbm/measure/sums.hpp>
#include <millrace/lbm/setup/plan.hpp>
#include <millrace/lbm/wall_model/wall_state.hpp>

namespace millrace::detail {
class MovingBodies;
}

namespace millrace::lbm::detail {

class LoadRecorder;

/// This interface hides the precision. Sums and samples are of this rank's cells.
class Level {
 public:
  /// MPI-collective. The level starts in the plan's initial state. The plan must outlive it, and so
  /// must the level of its parent box, if it has one.
  static std::unique_ptr<Level> make(const FlowPlan& plan, Device device, Level* parent);
  virtual ~Level() = default;

  /// MPI-collective: launches a step. For `steps_to_follow`, see Schedule::steps_to_follow.
  virtual void advance(const StepClock& clock, int steps_to_follow) = 0;
  /// MPI-collective. Once the level has caught up with its parent, each sets the other's cells at
  /// the interfaces.
  virtual void join_parent(const StepClock& clock) = 0;
  /// MPI-collective. For level 0, once all boxes have made its step.
  virtual void finish_step(const StepClock& clock) = 0;
  /// For level 0; see MassKeeper::set_density_sum.
  virtual void keep_mass_at(double density_sum) = 0;
  /// Takes the memory for fused steps, if the level gains from them.
  virtual void prepare_fused_steps() = 0;
  /// See Schedule::Phase.
  virtual std::optional<int> phase() const = 0;

  // These serve the methods of Flow that have the same names.
  virtual bool fuses_steps() const = 0;
  virtual void keep_velocity(std::shared_ptr<KeptVelocity> kept) = 0;
  virtual void update_ghost_layer() = 0;
  virtual void write_lattice_state(const Box& box, const RealRef& state) const = 0;
  virtual void read_cell_states(const CellList& cells, void* states) const = 0;
  virtual RealField cell_acceleration() const = 0;
  virtual RealField cell_viscosity() const = 0;
  virtual double density_level() = 0;
  virtual void update_wall_model(const StepClock& clock) = 0;
  virtual AnyWallModelRef wall_model() const = 0;
  virtual const millrace::detail::MovingBodies* moving_bodies() const = 0;

  /// The list of cells and the samples are in host memory, unlike in read_cell_states.
  virtual void sample(const CellList& cells, FlowSample* samples) const = 0;
  // See Observers.
  virtual Totals totals() = 0;
  virtual FaceSums face_sums(int face, int opening) = 0;
  virtual ChangeSums change() = 0;
  virtual LoadRecorder& loads() = 0;

  /// MPI-collective. The entries go under `name`; docs/restart.md lists them.
  virtual void save(Checkpoint& checkpoint, const std::string& name) = 0;
  /// MPI-collective. `saved_by` is the kind of storage that the entries come from.
  virtual void restore(const CheckpointReader& checkpoint, const std::string& name,
                       StorageKind saved_by) = 0;
};

}  // namespace millrace::lbm::detail
