// Owns the device data that sets the force and the viscosity in a level's cells.
#pragma once

#include <millrace/core/step_clock.hpp>
#include <millrace/domain/term_sum.hpp>
#include <millrace/lbm/model/physics_ref.hpp>
#include <millrace/lbm/model/zone_forces.hpp>
#include <optional>

namespace millrace::lbm::detail {

template <class Real>
class Physics {
 public:
  Physics(const FlowPlan& plan, Device device);

  /// Launches the evaluation of whatever changes in time, for the step that begins.
  void update(const StepClock& clock);
  /// Launches the sums of the fields that other stages contribute to. update() includes it.
  void sum_terms();

  /// The force that all cells shared in the last step, in lattice units.
  Vec3 force() const { return convert<double, 3>(force_.download().front()); }
  void set_force(const Vec3& force);
  void set_wall_viscosity(const WallViscosityRef<Real>& values) {
    viscosity_model_.near_walls = values;
  }
  RealField cell_acceleration() const { return cell_acceleration_.field(); }
  /// MPI-collective. The velocity of a cell in the ghost layer depends on its acceleration.
  void update_ghost_layer() const {
    cell_acceleration_.exchange_ghosts();
    if (zones_) zones_->update_ghost_layer();
  }
  RealField cell_viscosity() const { return cell_viscosity_.field(); }
  void set_density_level(const Real* level) { density_level_ = level; }
  /// Null if the flow has no zones.
  ZoneForces<Real>* zones() { return zones_ ? &*zones_ : nullptr; }

  PhysicsRef<Real> ref() const;
  /// The physics of the step after this one, if no other stage changes a field before then.
  /// It is empty if it cannot be known in advance.
  std::optional<PhysicsRef<Real>> next_ref() const;
  /// Whether recorded launches still point at the right fields; see TermSum::is_in_place.
  bool is_in_place() const {
    return cell_viscosity_.is_in_place() && cell_acceleration_.is_in_place();
  }

 private:
  Units units_;
  double tau_;
  TermSum<Real> cell_viscosity_;
  TermSum<Real> cell_acceleration_;
  unsigned accelerated_axes_;
  DeviceFormulas acceleration_;
  bool acceleration_varies_;
  Vec<Real, 3> first_force_;
  Array<Vec<Real, 3>> force_;  ///< in this step, and in the next
  ViscosityModel<Real> viscosity_model_;
  std::array<Array<Real>, 3> sponges_;
  Array<typename ShearTableRef<Real>::Line> shear_table_;
  std::optional<ZoneForces<Real>> zones_;
  const Real* density_level_ = nullptr;
};

}  // namespace millrace::lbm::detail
