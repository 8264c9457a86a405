// Defines make_moment_storage, for the files that compile it for each lattice.
#pragma once

#include <millrace/lbm/storage/collision_kernels.hpp>

#if defined(__CUDACC__)
#include <millrace/lbm/fused/fused_storage.cuh>
#endif

namespace millrace::lbm::detail {

// Fused steps equal single ones only where the compiler contracts no multiply-adds by itself. That
// holds for these files, but not for a user's file with a custom collision. FP16 is limited by
// arithmetic, and gains nothing from fusing.
#if defined(__CUDACC__)
template <class Lattice, class Stored, class Collision>
using BuiltInMomentStorage =
    std::conditional_t<sizeof(Stored) == 2, MomentStorage<Lattice, Stored, Collision>,
                       FusedStorage<Lattice, Stored, Collision>>;
#else
template <class Lattice, class Stored, class Collision>
using BuiltInMomentStorage = MomentStorage<Lattice, Stored, Collision>;
#endif

template <class Lattice, class Stored>
StoragePtr<Stored> make_moment_storage(const FlowPlan& plan, Device device) {
  if (const auto* const custom = custom_kernels<Lattice, Stored>(plan.setup()))
    return custom->make_moment_storage(plan, device);
  StoragePtr<Stored> storage;
  with_collision(plan.setup().collision, [&](const auto& collide) {
    using Collision = std::decay_t<decltype(collide)>;
    if constexpr (MomentCollision<Collision> && RunsOn<Collision, Lattice>)
      storage =
          std::make_unique<BuiltInMomentStorage<Lattice, Stored, Collision>>(plan, device, collide);
  });
  return storage;
}

}  // namespace millrace::lbm::detail
