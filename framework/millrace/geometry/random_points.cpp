#include <cmath>
#include <millrace/geometry/random_points.hpp>
#include <millrace/math/distributions.hpp>

namespace millrace {

std::vector<Vec3> random_points_in(const Bounds& bounds, int dimensions, int count) {
  std::vector<Vec3> points(count);
  for (int i = 0; i < count; ++i) {
    RandomSequence random({.id = i});
    for (int axis = 0; axis < dimensions; ++axis)
      points[i][axis] = std::lerp(bounds.lower[axis], bounds.upper[axis], random.uniform());
  }
  return points;
}

std::vector<Vec3> crossings_between(const Shape& shape, const std::vector<Vec3>& points) {
  std::vector<Vec3> crossings;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const Vec3& from = points[i - 1];
    if (const auto fraction = shape.crossing(from, points[i], shape.distance(from) < 0))
      crossings.push_back(from + *fraction * (points[i] - from));
  }
  return crossings;
}

}  // namespace millrace
