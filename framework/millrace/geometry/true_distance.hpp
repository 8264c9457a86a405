// A formula need not be a distance, and an image knows its distance only within two voxels. Moving
// bodies and their contacts need the true one.
#pragma once

#include <millrace/geometry/shape.hpp>

namespace millrace {

/// Returns the shape itself if its distance is true near its surface. Otherwise, the result
/// measures the distance from points on the surface, which lie `pitch` apart within `region`.
/// Distances beyond `reach` are cut off.
ShapePtr with_true_distance(const ShapePtr& shape, const Bounds& region, int dimensions,
                            double pitch, double reach);

}  // namespace millrace
