// The value at a point, as a weighted sum over fluid cells.
#pragma once

#include <millrace/geometry/scene.hpp>
#include <vector>

namespace millrace {

struct WeightedCell {
  Cell cell;
  double weight;
};

/// In open fluid, the weights interpolate linearly along each axis. Beside a wall or a domain face,
/// they come from a least-squares fit to the fluid cells in line of sight, which extrapolates to
/// the wall. The fit is quadratic if those cells determine one, and otherwise linear or constant.
/// Empty for a point more than half a cell inside a solid, or with no fluid cell near it.
std::vector<WeightedCell> point_stencil(const Scene& scene, const Vec3& point);

/// The cells of one solid, and their weights, that interpolate to a point inside it.
std::vector<WeightedCell> solid_stencil(const Scene& scene, const Vec3& point, int solid);

}  // namespace millrace
