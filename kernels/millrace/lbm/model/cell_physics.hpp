// What a collision needs to know of its cell. Freestanding.
#pragma once

#include <millrace/math/vec.hpp>

namespace millrace::lbm {

/// All values are in lattice units. The built-in collisions apply the force as Guo, Zheng & Shi do
/// (Phys. Rev. E 65, 2002).
template <class T, int D>
struct CellPhysics {
  T omega;  ///< the relaxation rate that sets the viscosity, 1 / tau
  /// A collision must add exactly this to the momentum. The fluid's velocity is the mean of the
  /// momentum before and after the collision.
  Vec<T, D> force;

  /// The fluid's velocity, from the momentum after the collision.
  MILLRACE_FN Vec<T, D> velocity_after(const Vec<T, D>& momentum) const {
    return momentum - T(0.5) * force;
  }
};

}  // namespace millrace::lbm
