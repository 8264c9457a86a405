// Chooses the storage for StorageKind::automatic.
#include <algorithm>
#include <millrace/lbm/setup/setup.hpp>
#include <millrace/math/distributions.hpp>

namespace millrace::lbm {
namespace {

/// The share of fluid below which sparse storage is faster than a dense one. docs/performance.md
/// has the measurements.
double break_even(Device device, StorageKind dense, LatticeKind lattice) {
  // D3Q27 has more populations than D3Q19, but no more moments.
  const double per_population = lattice == LatticeKind::d3q27 ? 19.0 / 27 : 1;
  if (dense == StorageKind::moments) return per_population * (device.is_cuda() ? 0.65 : 0.15);
  return device.is_cuda() ? 0.85 : 0.45;
}

}  // namespace

double estimate_fluid_share(const FlowSetup& setup) {
  constexpr int samples = 4096;
  const Grid& grid = setup.grid;
  if (setup.bodies.empty()) return 1;
  // The points are random, because a regular pattern could alias with that of the solids.
  std::vector<Vec3> fluid(samples);
  for (int i = 0; i < samples; ++i) {
    RandomSequence random({.id = i});
    for (int axis = 0; axis < grid.dimensions(); ++axis)
      fluid[i][axis] = grid.origin()[axis] + random.uniform() * grid.length(axis);
  }
  for (const Body& body : setup.bodies) {
    if (!body.shape) continue;  // Scene reports it
    const ShapePtr shape = body.placed_shape();
    const Bounds bounds = shape->bounds();
    std::erase_if(fluid, [&](const Vec3& point) {
      return (bounds.holds(point) && shape->distance(point) < 0) != body.invert;
    });
  }
  return static_cast<double>(fluid.size()) / samples;
}

StorageKind storage_of(const FlowSetup& setup, Device device) {
  if (setup.storage != StorageKind::automatic) return setup.storage;
  const StorageKind dense = fits_moments(setup) ? StorageKind::moments : StorageKind::populations;
  if (finest_level(setup) > 0 || has_moving_bodies(setup)) return dense;
  return estimate_fluid_share(setup) < break_even(device, dense, setup.lattice)
             ? StorageKind::sparse
             : dense;
}

}  // namespace millrace::lbm
