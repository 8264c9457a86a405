// Runs a flow with a collision operator of the user's own.
#pragma once

#include <functional>
#include <millrace/lbm/population_step.hpp>
#include <millrace/lbm/setup.hpp>

namespace millrace::lbm {
namespace detail {

/// The lattice is part of the type, so that a flow on another one does not take it.
template <class Lattice, class Real>
struct CollisionLauncher {
  std::function<void(Device, const PopulationStep<Real>&)> launch;
};

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// For FlowSetup::custom_collision. `collide` is called like the operators in collision.hpp, with a
/// number on a GPU and a Pack on the CPU. `Lattice` and `Real` must be the flow's.
template <class Lattice, class Real, class Collision>
std::any make_collision(const Collision& collide) {
  return detail::CollisionLauncher<Lattice, Real>{
      [collide](Device device, const PopulationStep<Real>& step) {
        stream_and_collide<Lattice>(device, step, collide);
      }};
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::lbm
