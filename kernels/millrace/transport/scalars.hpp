// Scalar transport by advection and diffusion, with optional buoyancy. scalar_step.hpp has the
// method.
#pragma once

#include <millrace/lbm/flow.hpp>
#include <millrace/transport/scalar_setup.hpp>

namespace millrace::transport {

/// The clock outside a schedule's steps. `on_device` holds `step`, and `time` replaces step x
/// time_step if it is given.
inline StepClock clock_at(const Array<Index>& on_device, Index step, double time_step,
                          std::optional<double> time) {
  return {on_device.data(), 0, time_step, time ? *time - static_cast<double>(step) * time_step : 0};
}

/// Statistics over the fluid cells.
struct ScalarStatistics {
  double min = 0;
  double max = 0;
  double mean = 0;  ///< weighted by the fluid that each cell holds; this mean is conserved
};

/// On a distributed grid, the constructor and the measurements are MPI-collective. The fields hold
/// double if the domain's precision is fp64, and otherwise float.
class Scalars {
 public:
  /// Throws InputError. The domain need not outlive this object.
  Scalars(const Domain& domain, std::vector<ScalarSetup> setups, Device device = default_device());
  ~Scalars();
  Scalars(const Scalars&) = delete;
  Scalars& operator=(const Scalars&) = delete;

  const std::vector<ScalarSetup>& setups() const { return setups_; }
  /// The buoyant acceleration, to add to Domain::cell_acceleration(). It is empty if no scalar is
  /// buoyant.
  RealField buoyancy() const;
  /// A bit for each axis along which it acts.
  unsigned buoyant_axes() const;
  bool is_buoyant() const { return buoyancy().index() != 0; }
  /// Recomputes the buoyancy. A later stage that changes the scalars must call it.
  void update_buoyancy();

  /// Call this just before the flow's add_to. `flow` may be null if no scalar has `advect`.
  void add_to(Schedule& schedule, const lbm::Flow* flow);

  /// The scalar's field. Solid cells keep their initial values.
  RealField values(int scalar) const;
  ScalarStatistics statistics(int scalar) const;
  /// The mean diffusive flux per unit area into the fluid, through a face, a body or an opening.
  double flux(int scalar, const std::string& boundary) const;
  /// Each scalar's L2 change since the last call, relative to the largest spread that it has had.
  /// The first call allocates one more field for each scalar, and compares with zero.
  std::vector<double> measure_changes();

  void save(Checkpoint& checkpoint) const;
  /// `step` is the checkpoint's step count, and `time` is needed if the step adapts. Restore the
  /// scalars before the flow, whose velocity depends on their buoyancy.
  void restore(const CheckpointReader& checkpoint, Index step, std::optional<double> time = {});

 private:
  class State;
  template <class Real>
  class StateIn;

  std::vector<ScalarSetup> setups_;
  std::vector<std::string> boundary_names_;
  Grid grid_;
  Device device_;
  double time_step_;
  std::unique_ptr<State> state_;
};

}  // namespace millrace::transport
