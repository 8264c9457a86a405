// The brief motion of the bodies' surfaces that breaks a flow's symmetry; see Disturbance.
#pragma once

#include <map>
#include <millrace/lbm/setup/setup.hpp>

namespace millrace::lbm {

/// Each disturbed body's surface turns about an axis through its centre, which the seed chooses.
class DisturbingMotion {
 public:
  explicit DisturbingMotion(const FlowSetup& setup);

  bool moves(int body) const { return spins_.contains(body); }
  /// The axis of a body's turn, with the speed as its length; zero if it is not disturbed.
  Vec3 spin_of(int body) const { return moves(body) ? spins_.at(body).axis : Vec3{}; }
  /// The peak velocity at a point on a body that moves.
  Vec3 operator()(int body, const Vec3& point) const;

 private:
  struct Spin {
    Vec3 center;
    Vec3 axis;  ///< its length is the speed
  };
  std::map<int, Spin> spins_;
};

}  // namespace millrace::lbm
