// The part of a modelled boundary layer that lies below the wall model's sample. The cells there
// hold the law's tangent, so a probe takes the true profile from the law itself.
#pragma once

#include <millrace/geometry/point_stencil.hpp>
#include <millrace/lbm/setup/plan.hpp>

namespace millrace::lbm {

/// A point that is nearer to a modelled wall than the sample is. Lengths are in the user's units.
struct SublayerPoint {
  int boundary_id;
  Vec3 on_wall;
  Vec3 normal;
  double distance;
  double sample_distance;
  std::vector<WeightedCell> sample;
};

std::optional<SublayerPoint> sublayer_point(const FlowPlan& plan, const Vec3& point);

/// The turbulent layer at such a point, at one instant.
struct Sublayer {
  const SublayerPoint* place;
  double friction_velocity;
  double viscosity;
  Vec3 velocity;  ///< at the point

  /// The difference of a scalar between the wall and `distance`, for each unit of the wall's flux.
  double resistance(double distance, double diffusivity) const;
};

/// Empty if the layer is laminar, since the cells then hold its true profile.
std::optional<Sublayer> sublayer(const FlowSetup& setup, const SublayerPoint& place,
                                 const Vec3& sampled_velocity, double time);

}  // namespace millrace::lbm
