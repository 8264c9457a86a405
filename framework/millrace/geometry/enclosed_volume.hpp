// The volume of a shape, for comparison with the volume of the cells that it covers.
#pragma once

#include <cmath>
#include <millrace/geometry/shape.hpp>

namespace millrace {

/// Estimates the volume (in 2-D, the area) to about 0.1%, from points spread through the shape's
/// bounds. Empty if the shape is unbounded, or if its bounds are only an estimate.
inline std::optional<double> enclosed_volume(const Shape& shape, int dimensions) {
  Bounds bounds = shape.bounds();
  if (bounds.lower != shape.wrapping_bounds().lower) return std::nullopt;
  if (dimensions == 2) bounds.lower[2] = bounds.upper[2] = 0;
  const Vec3 size = bounds.size();
  if (!std::isnormal(norm(size)) || size[0] == 0) return std::nullopt;
  // The rows lie on a Fibonacci lattice, and each is shifted along x by a different fraction of the
  // point spacing.
  constexpr int rows = 10946;
  constexpr Index stride = 6765;
  constexpr int points = 64;
  Index inside = 0;
#pragma omp parallel for schedule(dynamic, 64) reduction(+ : inside)
  for (int row = 0; row < rows; ++row) {
    std::vector<double> xs(points);
    std::vector<double> distances(points);
    const double shift = std::fmod((row + 0.5) * std::sqrt(2.0), 1);
    for (int i = 0; i < points; ++i) xs[i] = bounds.lower[0] + (i + shift) * size[0] / points;
    shape.row_distances(
        xs, bounds.lower[1] + (row + 0.5) / rows * size[1],
        bounds.lower[2] + (static_cast<double>(row * stride % rows) + 0.5) / rows * size[2],
        1e-6 * size[0], distances);
    for (const double distance : distances) inside += distance < 0 ? 1 : 0;
  }
  return size[0] * size[1] * (dimensions == 2 ? 1 : size[2]) * static_cast<double>(inside) /
         (rows * points);
}

}  // namespace millrace
