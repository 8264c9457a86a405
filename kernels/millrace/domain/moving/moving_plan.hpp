// The moving bodies of one box, worked out on the host.
#pragma once

#include <millrace/domain/domain_setup.hpp>
#include <millrace/domain/moving/rigid_body.hpp>
#include <millrace/domain/units.hpp>

namespace millrace::detail {

struct PlannedBody {
  RigidBody rigid;
  RigidBodyState first_state;
  DistanceField field;  ///< about the pivot
  Bounds envelope;      ///< from the pivot, in cells
};

struct MovingPlan {
  /// Takes those of the setup's moving bodies that this box holds. Throws InputError.
  MovingPlan(const DomainSetup& setup, const Units& units, const Scene& fixed);

  /// Null unless the body moves in this box.
  const PlannedBody* find(int body) const;

  std::vector<PlannedBody> bodies;
  /// The solids that stay in place, if there are any and a free body may run into them.
  std::optional<DistanceField> fixed_solids;
};

}  // namespace millrace::detail
