#include <algorithm>
#include <millrace/geometry/mass_properties.hpp>
#include <numbers>

namespace millrace {
namespace {

/// The integrals of 1, of x and of x x^T over the shape, from the middle of its bounds.
struct VolumeMoments {
  double zeroth = 0;
  Vec3 first{};
  Vec<Vec3, 3> second{};
  double crossed_area = 0;

  void add_stretch(const Vec3& from, const Vec3& to, double area) {
    const double volume = area * norm(to - from);
    const Vec3 middle = 0.5 * (from + to);
    zeroth += volume;
    first += volume * middle;
    for (int a = 0; a < 3; ++a)
      second[a] += volume * (middle[a] * middle + (to - from)[a] / 12 * (to - from));
  }
};

VolumeMoments moments_along(int axis, const Shape& shape, const Bounds& bounds, const Grid& grid) {
  Box rays{{}, {1, 1, 1}};
  Vec3 pitch{};
  double area = 1;
  for (int a = 0; a < grid.dimensions(); ++a) {
    const double cells = std::ceil(bounds.size()[a] / grid.spacing());
    const double fewest = grid.dimensions() == 2 ? 512 : 32;
    if (a != axis) rays.upper[a] = static_cast<int>(std::clamp(2 * cells, fewest, 4 * fewest));
    pitch[a] = bounds.size()[a] / (a == axis ? cells : rays.upper[a]);
    area *= a == axis ? 1 : pitch[a];
  }
  Vec3 step{};
  step[axis] = pitch[axis];
  VolumeMoments sums;
  for (Index ray = 0; ray < rays.size(); ++ray) {
    Vec3 start = bounds.lower;
    for (int a = 0; a < 3; ++a) start[a] += a == axis ? 0 : (rays.cell_at(ray)[a] + 0.5) * pitch[a];
    // The stretches begin just past any surface that lies on the bounds.
    for (start += 1e-6 * step; start[axis] < bounds.upper[axis]; start += step) {
      bool is_inside = shape.distance(start) < 0;
      const Vec3 end = start + step;
      for (Vec3 from = start; from[axis] < end[axis]; is_inside = !is_inside) {
        const std::optional<double> fraction = shape.crossing(from, end, is_inside);
        const Vec3 to = from + fraction.value_or(1) * (end - from);
        if (is_inside) sums.add_stretch(from - bounds.center(), to - bounds.center(), area);
        sums.crossed_area += fraction && is_inside ? 2 * area : 0;
        from = to + 1e-5 * step;
      }
    }
  }
  return sums;
}

MassProperties of_ball(const Vec3& center, double radius, int dimensions) {
  const double section = dimensions == 2 ? 2 * radius : std::numbers::pi * radius * radius;
  const double volume = section * radius * (dimensions == 2 ? std::numbers::pi / 2 : 4.0 / 3);
  MassProperties ball{volume, center, {}, 2 * dimensions * section};
  for (int axis = 0; axis < 3; ++axis)
    ball.inertia[axis][axis] = 2 * volume * radius * radius / (dimensions + 2);
  return ball;
}

}  // namespace

bool is_ball_about(const Shape& shape, const Vec3& center, const Grid& grid) {
  const double radius = shape.bounds().size()[0] / 2;
  const auto fits = [&](Vec3 offset) {
    if (grid.dimensions() == 2) offset[2] = 0;
    const double distance = shape.distance(center + radius * offset);
    return std::abs(distance - radius * (norm(offset) - 1)) < 1e-9 * radius;
  };
  return std::isfinite(radius) && fits({}) && fits({0.3, 0.5, 0.7}) && fits({-0.9, 0.8, -0.6}) &&
         fits({0.2, -1.3, 0.4});
}

MassProperties mass_properties(const Shape& shape, const Bounds& bounds, const Grid& grid) {
  const int dimensions = grid.dimensions();
  if (is_ball_about(shape, shape.center(), grid))
    return of_ball(shape.center(), shape.bounds().size()[0] / 2, dimensions);
  std::vector<VolumeMoments> views(dimensions);
#pragma omp parallel for
  for (int axis = 0; axis < dimensions; ++axis)
    views[axis] = moments_along(axis, shape, bounds, grid);
  MassProperties result;
  for (const VolumeMoments& view : views) result.stepped_area += view.crossed_area;
  // Rays that run along a thin wall miss it or overrate it, so the middle result counts.
  std::ranges::sort(views, {}, &VolumeMoments::zeroth);
  const VolumeMoments& sums = views[1];
  if (sums.zeroth == 0) return result;
  result.volume = sums.zeroth;
  const Vec3 offset = 1 / sums.zeroth * sums.first;
  result.centroid = bounds.center() + offset;
  for (int a = 0; a < 3; ++a) {
    const Vec3 row = sums.second[a] - sums.first[a] * offset;
    result.inertia[a] -= row;
    for (int b = 0; b < 3; ++b) result.inertia[b][b] += row[a];
  }
  return result;
}

}  // namespace millrace
