// Conducts a scalar through bodies, on a device. The solid cells keep their values in the scalar's
// own field.
#pragma once

#include <millrace/field/field.hpp>
#include <millrace/io/checkpoint/checkpoint.hpp>
#include <millrace/transport/scalar_measures.hpp>
#include <millrace/transport/solid_cells.hpp>

namespace millrace::transport::detail {

/// Real is float or double. All methods but exchanges() are MPI-collective.
template <class Real>
class SolidConduction {
 public:
  /// `value` is the scalar's field.
  SolidConduction(const ScalarSetup& scalar, const Domain& domain, const SolidCells& solids,
                  const Field<Real>& value);

  /// Where the fluid leaves what it takes from the solids in a substep; see ScalarPatch::slot.
  Real* exchanges() { return taken_.data(); }
  /// Follows a substep of the fluid, which lasted `length` steps and ended at `fraction` of the
  /// clock's step.
  void advance(Field<Real>& value, Field<Real>& remainder, const StepClock& clock, double fraction,
               double length);

  /// Over one body, or with -1 over all of them.
  ScalarSums sums(const Field<Real>& value, int body) const;
  /// What a body's source adds in a step.
  double supply(int body) const;
  /// What enters the solids through a boundary in a step, and the area that it passes.
  Vec<double, 2> inflow(const Field<Real>& value, const Field<Real>& remainder,
                        int boundary_id) const;
  /// See CompareCell.
  Vec<double, 2> compare(const CompareCell<Real>& comparison) const;

  void save(Checkpoint& checkpoint) const;
  /// `clock` must be at the first step after the checkpoint.
  void restore(const CheckpointReader& checkpoint, const StepClock& clock);

 private:
  void evaluate_formulas(const StepClock& clock, double fraction);
  void share_exchanges();
  Index count() const { return cells_.size() - 1; }
  Device device() const { return change_.device(); }

  Field<Real> change_;  ///< in the last substep
  Array<SolidCell<Real>> cells_;
  Array<SolidVolume> volumes_;
  Array<Real> supplies_;
  Array<int> exchanges_;
  Array<Real> taken_;
  Range shared_;
  Range sent_;
  Array<ScalarPatch> patches_;
  Array<Real> patch_conductances_;
  Array<Real> amounts_;
  std::vector<double> areas_;
  DeviceFormulas conditions_;  ///< by boundary id
  DeviceFormulas sources_;     ///< by body
  bool varies_in_time_;
  double supply_unit_;
  double momentum_;
  int substeps_in_step_;
};

}  // namespace millrace::transport::detail
