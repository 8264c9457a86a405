// An incompressible flow, solved by the lattice-Boltzmann method.
#pragma once

#include <memory>
#include <millrace/core/schedule.hpp>
#include <millrace/domain/moving/body_motion.hpp>
#include <millrace/io/checkpoint/checkpoint.hpp>
#include <millrace/lbm/kept_velocity.hpp>
#include <millrace/lbm/measure/cell_state.hpp>
#include <millrace/lbm/measure/results.hpp>
#include <millrace/lbm/setup/plan.hpp>
#include <millrace/lbm/wall_model/wall_state.hpp>
#include <optional>
#include <vector>

namespace millrace::detail {
struct MovingBodiesRef;
}

namespace millrace::lbm {

namespace detail {
class Level;
struct Totals;
}  // namespace detail

/// Add a flow to a Schedule to advance it. Every measurement waits for the device, so measure in
/// tasks, not in stages. On a distributed grid the constructor and all measurements are
/// MPI-collective, and each rank gets the result for the whole domain.
///
/// On a refined grid, statistics, loads, flow rates and checkpoints cover all boxes. Whatever takes
/// or gives cells is of one box; see box().
class Flow {
 public:
  /// recent_loads reaches back this many steps.
  static constexpr int load_steps_kept = 512;

  /// Throws InputError for a setup that cannot run, and ResourceError if it does not fit.
  explicit Flow(const FlowSetup& setup, Device device = default_device());
  explicit Flow(FlowPlan plan, Device device = default_device());
  ~Flow();
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  const FlowPlan& plan() const { return plan_; }
  const Grid& grid() const { return plan_.setup().grid; }
  double time_step() const { return plan_.setup().time_step; }
  Device device() const { return device_; }
  /// The flow in each box of the plan. Box 0 is this one, in which covered cells count as solid.
  int box_count() const { return static_cast<int>(finer_.size()) + 1; }
  const Flow& box(int number) const { return number == 0 ? *this : *finer_.at(number - 1); }
  /// Whether it fuses its steps in pairs while it is a schedule's only stage. add_to decides that.
  bool fuses_steps() const;
  /// The sum of the plan's cell_acceleration() terms that the last step applied; empty with none.
  RealField cell_acceleration() const;
  /// The viscosity of each cell in the last step, without what depends on the shear rate alone.
  RealField cell_viscosity() const;
  /// The pressure that forces are measured from. It is constant, unless Windkessels move it.
  double base_pressure() const;

  /// Makes a step of the flow the schedule's next stage. The flow must outlive the schedule's runs.
  void add_to(Schedule& schedule);

  /// Samples the cells of a box, x fastest. Cells past a periodic face wrap around, and cells past
  /// any other face are solid.
  std::vector<FlowSample> sample(const Box& box) const;
  std::vector<FlowSample> sample(const std::vector<Cell>& cells) const;

  /// Samples cells of this rank's box and its ghost layer, without the other ranks.
  std::vector<FlowSample> sample_own(const std::vector<Cell>& cells) const;
  const FlowStatistics& statistics() const;
  /// The flow through a velocity, pressure or outflow face, without the openings in it.
  FaceFlow face_flow(int face) const;
  FaceFlow opening_flow(int opening) const;
  /// The force and torque on each body during the last step.
  std::vector<Load> loads() const;
  /// Each body's loads during the last `steps` steps, oldest first.
  std::vector<std::vector<Load>> recent_loads(int steps) const;
  /// Where the moving bodies are, in the order of the setup. The second gives only this box's.
  std::vector<BodyMotion> motions() const;
  std::vector<BodyMotion> own_motions() const;
  /// Whether a body has had to stop, and a sentence that says why. DivergenceCheck asks this.
  std::pair<MotionProblem, std::string> motion_problem() const;
  /// The larger of the relative L2 changes of velocity and of pressure since the last call.
  /// The first call allocates four values for each cell, and compares with the fluid at rest.
  double measure_change();

  /// Adds entries under `name`. The cells are read later, when the checkpoint is written.
  void save(Checkpoint& checkpoint, const std::string& name = "flow") const;
  /// Restores the state of a flow with the same setup, saved on any device and number of ranks. The
  /// caller restores the cell fields first, and sets the schedule's step. The flow keeps its
  /// storage: moments and populations are converted into each other, to round-off.
  void restore(const CheckpointReader& checkpoint, const std::string& name = "flow");

  // Stages and output read the flow through the next three methods. The first two do not wait for
  // the device.

  /// Writes the state of this rank's cells in `box` to a field, in lattice units and as 0 in
  /// solids. The field holds double for FP64, and otherwise float. It gets as many of these as it
  /// has components for: the velocity along each axis; the density minus 1; and the stress of
  /// CellState, which in 2-D is xx, yy and xy.
  void write_lattice_state(const Box& box, const RealRef& state) const;
  /// From now on, steps write the velocity to `kept`, and to no field that was given before.
  void keep_velocity(std::shared_ptr<KeptVelocity> kept) const;
  /// Writes a CellState for each of this rank's listed cells to device memory. They are of double
  /// for FP64, and otherwise of float.
  void read_cell_states(const CellList& cells, void* states) const;
  /// MPI-collective. Fills the ghost layer, so that read_cell_states can also read the cells just
  /// beyond this rank's box.
  void update_ghost_layer() const;

  /// MPI-collective. Launches the wall model on the flow's present state, which a step also does
  /// before it begins. It changes nothing but what wall_model() points to.
  void update_wall_model(const StepClock& clock) const;
  /// It holds double for FP64, and otherwise float.
  AnyWallModelRef wall_model() const;
  /// For kernels of this box. It converts to false if no body moves here.
  millrace::detail::MovingBodiesRef moving_bodies() const;

 private:
  Flow(FlowPlan plan, const Flow& parent);
  /// The sums over all boxes and ranks, in the cells of level 0; and where the flow is fastest.
  std::pair<detail::Totals, Vec3> totals() const;
  /// `port` is a face, or face_count plus the index of an opening.
  Vec3 face_sums(int port) const;
  FaceFlow flow_through(int port) const;
  void forget_measurements();

  FlowPlan plan_;
  Device device_;
  std::unique_ptr<detail::Level> level_;
  std::vector<std::unique_ptr<Flow>> finer_;  ///< held by box 0, parents first
  double fluid_volume_ = 0;                   ///< in cells of level 0
  double initial_density_sum_ = 0;
  mutable std::optional<FlowStatistics> statistics_;  ///< cached until the next step
  std::vector<Vec3> restored_face_sums_;  ///< from a checkpoint; valid until the next step
};

/// The storage with which a flow of this setup continues the one saved under `name` bit for bit.
/// Throws InputError if the setup does not allow it.
StorageKind storage_to_resume(const FlowSetup& setup, const CheckpointReader& checkpoint,
                              const std::string& name = "flow");

}  // namespace millrace::lbm
