// Runs a flow with a collision operator of the user's own.
#pragma once

#include <functional>
#include <millrace/lbm/population_step.hpp>
#include <millrace/lbm/setup.hpp>

namespace millrace::lbm {
namespace detail {

/// The lattice is part of the type, so that a flow on another one does not take it.
template <class Lattice, class Stored>
struct CollisionLauncher {
  std::function<void(Device, const PopulationStep<Stored>&)> launch;
};

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// For FlowSetup::custom_collision. `collide` is called like the operators in collision.hpp, with a
/// number on a GPU and a Pack on the CPU. `Lattice` must be the flow's, and `Stored` its
/// precision: Half, float or double.
template <class Lattice, class Stored, class Collision>
std::any make_collision(const Collision& collide) {
  return detail::CollisionLauncher<Lattice, Stored>{
      [collide](Device device, const PopulationStep<Stored>& step) {
        stream_and_collide<Lattice>(device, step, collide);
      }};
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::lbm
