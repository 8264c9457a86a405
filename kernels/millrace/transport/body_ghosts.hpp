// Lets text kernels see a field's conditions on bodies and discs. The solid cells beside the fluid
// get the values that continue the field through the wall, as ghost cells do at a face.
#pragma once

#include <millrace/algorithm/range.hpp>
#include <millrace/core/step_clock.hpp>
#include <millrace/field/field.hpp>
#include <millrace/transport/scalar_setup.hpp>

namespace millrace::transport::detail {

/// One part of a ghost's value: of_source x the value at `source`, plus of_amount x the condition.
struct GhostTerm {
  Cell ghost;
  Cell source;
  double of_source;
  double of_amount;
  int boundary_id;
  Vec3 point;
};

/// Real is float or double. The methods are MPI-collective.
template <class Real>
class BodyGhosts {
 public:
  BodyGhosts(const ScalarSetup& scalar, const Domain& domain, Field<Real>& value);

  /// Whether the field has a condition on any body or disc.
  static bool are_needed(const ScalarSetup& scalar, const Domain& domain);
  void fill(const StepClock& clock);

 private:
  /// A ghost takes the mean of its terms. For a flux, the total over its neighbours is then exact.
  struct Layer {
    Array<GhostTerm> terms;
    Array<Range> by_ghost;
  };
  void add_layer(std::vector<GhostTerm> terms);

  Field<Real>& value_;
  DeviceFormulas amounts_;  ///< by boundary id
  /// The cells that share a side with the fluid, and then those behind them.
  std::vector<Layer> layers_;
};

}  // namespace millrace::transport::detail
