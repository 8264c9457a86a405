// How the state of a level's cells is kept: a layout, a reader, a bulk update, and pack and unpack.
// A storage holds no boundary values, measures nothing, and knows nothing of ranks.
#pragma once

#include <memory>
#include <millrace/algorithm/cell_numbers.hpp>
#include <millrace/lbm/boundary/link.hpp>
#include <millrace/lbm/measure/cell_state.hpp>
#include <millrace/lbm/model/physics_ref.hpp>
#include <millrace/lbm/setup/plan.hpp>
#include <millrace/lbm/storage/interface_kernels.hpp>
#include <millrace/math/half.hpp>
#include <optional>
#include <variant>

namespace millrace::lbm::detail {

template <class Real>
struct StepInputs {
  PhysicsRef<Real> physics;
  LinkTableRef<Real> links;
  StepClock clock;
  /// The physics of the next step, if that follows at once and so may be fused with this one.
  std::optional<PhysicsRef<Real>> next_physics;
  /// Gets the velocity after the step, unless it is empty; see Storage::writes_velocity.
  FieldRef<Real> velocity;
};

/// The fields that the MomentsRefs of a step's source and result are made from.
template <class Stored>
using MomentCopies = std::pair<FieldRef<Stored>, FieldRef<Stored>>;
using AnyMomentCopies = std::variant<MomentCopies<Half>, MomentCopies<float>, MomentCopies<double>>;

/// Real is the type that the storage computes in. Pointers in the arguments are to device memory.
template <class Real>
class Storage {
 public:
  Storage(const FlowPlan& plan, Device device)
      : grid_(plan.grid()), solid_(plan.scene().solid_cells(), device) {
    for (int axis = 0; axis < grid_.dimensions(); ++axis)
      closed_faces_ |= grid_.wraps(axis) ? 0 : axis_faces(axis);
  }
  virtual ~Storage() = default;

  /// A step is one call of begin_step, and then calls of update that cover the box. Together they
  /// apply the link rules, stream and collide, and leave what each link exchanged in the table.
  virtual void begin_step(const StepInputs<Real>& /*inputs*/) { odd_step_ = !odd_step_; }
  virtual void update(const StepInputs<Real>& inputs, const Box& cells, bool is_first_part) = 0;

  /// Lets the storage fuse steps from now on, if it can. Between two fused steps, only read_momenta
  /// and add_outflows work, and only for the cells in `sampled`.
  virtual void prepare_fused_steps(const FlowPlan& /*plan*/, const std::vector<Cell>& /*sampled*/) {
  }
  virtual bool fuses_steps() const { return false; }
  virtual bool writes_velocity() const { return false; }

  /// Sets the cells of a box from their post-collision moments.
  virtual void set_moments(const Box& box, const CellMoments<Real>& moments) = 0;
  /// Writes the state of the cells in `box` to a field; see Flow::write_lattice_state.
  virtual void read(const PhysicsRef<Real>& physics, const Box& box,
                    const FieldRef<Real>& state) const = 0;
  /// Past a periodic face cells wrap. A cell that is not stored here counts as solid.
  virtual void read(const PhysicsRef<Real>& physics, const CellList& cells,
                    CellState<Real>* states) const = 0;

  /// A quicker read, of the momentum alone. The cells must be fluid, and this rank's own.
  virtual void read_momenta(const Array<Cell>& cells, Vec<Real, 3>* momenta) const = 0;

  /// The next six serve the interfaces between levels; see interface_kernels.hpp. The first reads
  /// fluid cells of this rank.
  virtual void read_sources(const PhysicsRef<Real>& physics, const Array<Cell>& cells,
                            SourceValues which,
                            millrace::detail::AlignedVec<Real, 4>* values) const = 0;
  virtual void set_targets(const Array<millrace::detail::InterfaceTarget>& targets,
                           const CellMoments<Real>& moments) = 0;
  virtual void add_outflows(const OutflowsRef& outflows) const = 0;
  virtual void add_missing_mass(const Array<MassTaker>& takers, const Index* missing,
                                const StepClock& clock) = 0;
  virtual void sum_densities(MaskRef uncounted, const StepClock& clock, Index* sum) const = 0;
  virtual void shift_densities(const StepClock& clock, const double* shift) = 0;

  /// Those of the last single step. Only a storage of moments has them.
  virtual AnyMomentCopies moment_copies() const { return {}; }

  /// pack and unpack move a box's stored values to and from a contiguous buffer, for checkpoints
  /// and other ranks. In the buffer a cell's values are fastest, then x, y and z, on any device and
  /// at any step. `chosen` has a bit for each value of a cell.
  virtual void pack(const Box& box, unsigned chosen, void* values) const = 0;
  virtual void unpack(const Box& box, unsigned chosen, const void* values) = 0;

  /// The cells that have memory; null if all do.
  virtual const CellNumbers* stored_cells() const { return nullptr; }

  /// The parity of the step in progress, or else of the last one. The first step is odd. The parity
  /// decides where the values lie, so restore it before the values.
  bool is_odd_step() const { return odd_step_; }
  void set_odd_step(bool is_odd) { odd_step_ = is_odd; }
  /// From 0 to 3; see Schedule::Phase.
  virtual int phase() const { return odd_step_ ? 1 : 0; }

  const Grid& grid() const { return grid_; }
  Device device() const { return solid_.device(); }
  MaskRef solid() const { return solid_.ref(); }

  /// The faces of the stored box that do not wrap by index. A population that has no link there
  /// bounces back. At a cut between ranks, only the ghost layer meets such a face.
  unsigned closed_faces() const { return closed_faces_; }

 private:
  Grid grid_;
  DeviceMask solid_;
  unsigned closed_faces_ = 0;
  bool odd_step_ = false;
};

template <class Stored>
using StoragePtr = std::unique_ptr<Storage<RealOf<Stored>>>;

struct RestingWalls;
class LoadRecorder;

// Each lattice is compiled in a file of its own, for Half, float and double.
template <class Lattice, class Stored>
StoragePtr<Stored> make_moment_storage(const FlowPlan& plan, Device device);
template <class Lattice, class Stored>
StoragePtr<Stored> make_dense_storage(const FlowPlan& plan, Device device);
/// The storage applies `walls` itself, and adds their loads to `loads`.
template <class Lattice, class Stored>
StoragePtr<Stored> make_sparse_storage(const FlowPlan& plan, Device device,
                                       const RestingWalls& walls, LoadRecorder& loads);

}  // namespace millrace::lbm::detail
