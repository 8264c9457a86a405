// The part of an inlet opening that the fluid wets, with the direction and the profile in which a
// flow rate enters through it.
#pragma once

#include <functional>
#include <millrace/domain/domain_setup.hpp>
#include <millrace/geometry/scene.hpp>

namespace millrace {

/// It is worked out on a grid that is finer than the cells, and is the same on every rank.
class InletSection {
 public:
  InletSection(const DomainSetup& setup, const Scene& scene, int opening);

  /// The direction of the vessel, scaled so that its component along the opening's normal is 1. It
  /// is the normal itself unless bodies form most of the section's rim.
  const Vec3& heading() const { return heading_; }
  /// The speed along heading() at a point near the opening, up to a constant factor.
  double profile(const Vec3& point) const;
  /// The integral of a function over the wetted area.
  double integral(const std::function<double(const Vec3&)>& function) const;

 private:
  /// What lies at a point of the opening's plane. Fluid slips along an `open_edge`.
  enum class Cover : unsigned char { fluid, body, wall, beyond_outline, open_edge };
  using Place = Vec<double, 2>;

  /// Lays nodes over the plane that is normal to heading(), to cover these points.
  void lay_nodes(const std::vector<Vec3>& points, double spacing);
  Place place_of(const Vec3& point) const;
  Vec3 point_at(const Place& place) const;
  Vec3 point_at(Index node) const;
  /// Calls visit(node, cover beyond, fraction of the way, point) wherever the rim passes between a
  /// wetted node and the next.
  template <class CoverAt, class Visitor>
  void trace_rim(const CoverAt& cover_at, const Visitor& visit) const;
  template <class CoverAt>
  Vec3 vessel_heading(const Scene& scene, const CoverAt& cover_at) const;
  template <class CoverAt>
  void solve_developed_flow(const CoverAt& cover_at);

  Opening opening_;
  int dimensions_;
  Vec3 middle_;
  Vec3 heading_;
  std::array<Vec3, 2> axes_{};  ///< from one node to the next
  Vec3 first_node_{};
  Box nodes_;
  std::vector<Cover> covers_;
  std::vector<double> developed_;  ///< at each node; empty unless that is the profile
};

}  // namespace millrace
