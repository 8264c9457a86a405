// The value at a point, as a weighted sum over fluid cells.
#pragma once

#include <millrace/geometry/scene.hpp>
#include <vector>

namespace millrace {

struct WeightedCell {
  Cell cell;
  double weight;
};

/// Among fluid cells the weights interpolate linearly along each axis. Beside a wall or a face they
/// come from a least-squares fit to the fluid cells that the point can see, which extrapolates to
/// the wall: a quadratic where those cells determine one, else a linear or a constant fit.
/// Empty for a point more than half a cell inside a solid, or with no fluid cell near it.
std::vector<WeightedCell> point_stencil(const Scene& scene, const Vec3& point);

}  // namespace millrace
