// Owns the device data of a level's porous zones and fans.
#pragma once

#include <millrace/core/step_clock.hpp>
#include <millrace/field/field.hpp>
#include <millrace/io/checkpoint/checkpoint.hpp>
#include <millrace/lbm/model/zones_ref.hpp>
#include <millrace/lbm/setup/plan.hpp>

namespace millrace::lbm::detail {

/// Real is float or double.
template <class Real>
class ZoneForces {
 public:
  ZoneForces(const FlowPlan& plan, Device device);

  /// Launches the evaluation of the accelerations, if they change in time.
  void update(const StepClock& clock);
  bool varies_in_time() const { return varies_in_time_; }
  const ZonesRef<Real>& ref() const { return ref_; }
  /// MPI-collective.
  void update_ghost_layer() const;

  void save(Checkpoint& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  void evaluate_accelerations(const StepClock& clock);

  Grid grid_;
  Units units_;
  Field<Real> forces_;
  Array<int> kinds_;
  Array<ZoneDrag<Real>> drags_;
  Array<Vec<Real, 3>> accelerations_;
  std::vector<Array<ZoneCell>> driven_cells_;  ///< of each zone that has an acceleration
  std::vector<DeviceFormulas> formulas_;       ///< likewise
  bool varies_in_time_ = false;
  ZonesRef<Real> ref_;
};

}  // namespace millrace::lbm::detail
