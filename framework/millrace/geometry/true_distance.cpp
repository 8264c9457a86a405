#include <algorithm>
#include <array>
#include <cmath>
#include <millrace/geometry/random_points.hpp>
#include <millrace/geometry/true_distance.hpp>

namespace millrace {
namespace {

/// A true distance is never more than that to a point on the surface, and its slope is 1 except at
/// its kinks.
bool has_true_distance(const Shape& shape, const Bounds& region, int dimensions, double reach) {
  const double length = std::ranges::max(region.size().entries);
  const auto chords = static_cast<int>(std::clamp(256 * length / reach, 256.0, 4096.0));
  const std::vector<Vec3> surface =
      crossings_between(shape, random_points_in(region, dimensions, chords));
  const std::vector<Vec3> offsets = random_points_in(Bounds{{}, {}}.grown(reach / 2), dimensions,
                                                     static_cast<int>(surface.size()));
  const double step = 1e-3 * reach;
  std::size_t kinks = 0;
  for (std::size_t i = 0; i < surface.size(); ++i) {
    const Vec3 point = surface[i] + offsets[surface.size() - 1 - i];
    const double own = shape.distance(point);
    if (!(std::abs(own) < norm(point - surface[i]) + 10 * step)) return false;
    Vec3 slope{};
    for (int axis = 0; axis < dimensions; ++axis) {
      Vec3 beside = point;
      beside[axis] += step;
      slope[axis] = (shape.distance(beside) - own) / step;
    }
    kinks += std::abs(norm(slope) - 1) < 0.1 ? 0 : 1;
  }
  return 10 * kinks < surface.size();
}

/// Adds the points at which a ray along an axis enters and leaves the shape.
void add_crossings(const Shape& shape, Vec3 start, int axis, double end, double stride,
                   std::vector<Vec3>& points) {
  Vec3 step{};
  step[axis] = stride;
  for (; start[axis] < end; start += step) {
    bool is_inside = shape.distance(start) < 0;
    const Vec3 to = start + step;
    for (Vec3 from = start; from[axis] < to[axis]; is_inside = !is_inside) {
      const std::optional<double> fraction = shape.crossing(from, to, is_inside);
      if (!fraction) break;
      from = points.emplace_back(from + *fraction * (to - from)) + 1e-5 * step;
    }
  }
}

std::vector<Vec3> points_on_surface(const Shape& shape, const Bounds& region, int dimensions,
                                    double pitch) {
  std::vector<Vec3> points;
  for (int axis = 0; axis < dimensions; ++axis) {
    Box rays{{}, {1, 1, 1}};
    Vec3 first{};
    for (int a = 0; a < dimensions; ++a) {
      // The rays lie symmetrically, so a symmetric body stays so.
      if (a != axis) rays.upper[a] = 2 * static_cast<int>(region.size()[a] / pitch / 2 + 1);
      first[a] = a == axis ? region.lower[a] - 0.37 * pitch
                           : region.center()[a] - (rays.upper[a] - 1) * pitch / 2;
    }
#pragma omp parallel for schedule(dynamic, 16)
    for (Index ray = 0; ray < rays.size(); ++ray) {
      std::vector<Vec3> own;
      add_crossings(shape, first + pitch * convert<double, 3>(rays.cell_at(ray)), axis,
                    region.upper[axis], 2 * pitch, own);
#pragma omp critical
      points.insert(points.end(), own.begin(), own.end());
    }
  }
  return points;
}

class SampledShape final : public Shape {
 public:
  SampledShape(ShapePtr shape, const Bounds& region, int dimensions, double pitch, double reach)
      : shape_(std::move(shape)),
        points_(points_on_surface(*shape_, region, dimensions, pitch)),
        dimensions_(dimensions),
        pitch_(pitch),
        reach_(reach) {
    sort_into_tree(points_, 0);
  }

  Bounds bounds() const override { return shape_->bounds(); }
  Bounds wrapping_bounds() const override { return shape_->wrapping_bounds(); }
  Vec3 center() const override { return shape_->center(); }
  std::optional<double> crossing(const Vec3& from, const Vec3& to, bool leaving) const override {
    return shape_->crossing(from, to, leaving);
  }

  double distance(const Vec3& point) const override {
    const double estimate = shape_->distance(point);
    if (estimate == 0) return 0;
    double least = reach_;
    find_nearest(points_, 0, point, least);
    if (least < 2 * pitch_) least = std::min(least, distance_from_plane(point, estimate < 0));
    return estimate < 0 ? -least : least;
  }

 private:
  /// Makes a k-d tree, in which the middle point of each range divides it.
  void sort_into_tree(std::span<Vec3> points, int axis) const {
    if (points.size() < 2) return;
    const std::size_t middle = points.size() / 2;
    std::ranges::nth_element(points, points.begin() + static_cast<Index>(middle), {},
                             [&](const Vec3& point) { return point[axis]; });
    sort_into_tree(points.first(middle), (axis + 1) % dimensions_);
    sort_into_tree(points.subspan(middle + 1), (axis + 1) % dimensions_);
  }

  void find_nearest(std::span<const Vec3> points, int axis, const Vec3& point,
                    double& least) const {
    if (points.empty()) return;
    const std::size_t middle = points.size() / 2;
    least = std::min(least, norm(point - points[middle]));
    const double beyond = point[axis] - points[middle][axis];
    const std::array halves{points.first(middle), points.subspan(middle + 1)};
    find_nearest(halves.at(beyond < 0 ? 0 : 1), (axis + 1) % dimensions_, point, least);
    if (std::abs(beyond) < least)
      find_nearest(halves.at(beyond < 0 ? 1 : 0), (axis + 1) % dimensions_, point, least);
  }

  /// Close to the surface, the points are too sparse. There the distance is that from the plane
  /// through the nearest crossing along each axis.
  double distance_from_plane(const Vec3& point, bool is_inside) const {
    double sum = 0;
    for (int axis = 0; axis < dimensions_; ++axis) {
      double nearest = unbounded;
      for (const double length : {-4 * pitch_, 4 * pitch_}) {
        Vec3 to = point;
        to[axis] += length;
        nearest = std::min(nearest, shape_->crossing(point, to, is_inside).value_or(unbounded));
      }
      sum += 1 / (nearest * nearest);
    }
    return 4 * pitch_ / std::sqrt(sum);
  }

  ShapePtr shape_;
  std::vector<Vec3> points_;
  int dimensions_;
  double pitch_;
  double reach_;
};

}  // namespace

ShapePtr with_true_distance(const ShapePtr& shape, const Bounds& region, int dimensions,
                            double pitch, double reach) {
  if (has_true_distance(*shape, region, dimensions, reach)) return shape;
  return std::make_shared<SampledShape>(shape, region, dimensions, pitch, reach);
}

}  // namespace millrace
