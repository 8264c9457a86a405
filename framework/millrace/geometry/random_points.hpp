// Points for rough estimates about a shape. They are the same in every run.
#pragma once

#include <millrace/geometry/shape.hpp>
#include <vector>

namespace millrace {

std::vector<Vec3> random_points_in(const Bounds& bounds, int dimensions, int count);
/// Where the chords from each point to the next meet the shape's surface.
std::vector<Vec3> crossings_between(const Shape& shape, const std::vector<Vec3>& points);

}  // namespace millrace
