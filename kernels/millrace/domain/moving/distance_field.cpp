#include <algorithm>
#include <millrace/domain/moving/distance_field.hpp>

namespace millrace::detail {
namespace {

constexpr double farthest_distance = 8;
/// A distance that is too large hides a link, so the field must be accurate up to here.
constexpr double longest_link = 1.75;

Box nodes_of(const Cell& counts) { return {{}, counts + Cell{1, 1, 1}}; }

Box bricks_of(const DistanceFieldRef& layout) {
  return {{}, {layout.bricks[0], layout.bricks[1], std::max(layout.bricks[2], 1)}};
}

/// The lowest of measure(value) over a brick's corners.
double least_at_corners(const DistanceField& field, const Cell& brick, const auto& measure) {
  const Box all = nodes_of(field.layout.bricks);
  const Box own = intersection({brick, brick + Cell{2, 2, 2}}, all);
  double least = unbounded;
  for (Index i = 0; i < own.size(); ++i)
    least = std::min<double>(least, measure(field.corner_values[all.number_of(own.cell_at(i))]));
  return least;
}

class ThickenedDistance {
 public:
  ThickenedDistance(const std::function<double(const Vec3&)>& distance, int dimensions,
                    double thinnest)
      : distance_(distance), dimensions_(dimensions), thinnest_(thinnest) {}

  double plain(const Vec3& point) const {
    const double distance = distance_(point);
    return std::isnan(distance) ? farthest_distance
                                : std::clamp(distance, -farthest_distance, farthest_distance);
  }

  /// A point half the least thickness below the surface is not that deep if the wall is thinner.
  double operator()(const Vec3& point) const {
    const double own = plain(point);
    if (own < -thinnest_ / 2 || own > longest_link + 1) return own;
    constexpr double nudge = 1e-3;
    Vec3 slope{};
    for (int axis = 0; axis < dimensions_; ++axis) {
      Vec3 beside = point;
      beside[axis] += nudge;
      slope[axis] = plain(beside) - own;
    }
    if (norm(slope) < 0.1 * nudge) return std::min(own, own > 0 ? own : -thinnest_ / 2);
    const double depth = -plain(point - (own + thinnest_ / 2) / norm(slope) * slope);
    return own - std::clamp((thinnest_ / 2 - depth) / 2, 0.0, thinnest_ / 2);
  }

 private:
  const std::function<double(const Vec3&)>& distance_;
  int dimensions_;
  double thinnest_;
};

}  // namespace

DistanceField::DistanceField(const std::function<double(const Vec3&)>& distance,
                             const Bounds& bounds, int dimensions, int per_brick) {
  constexpr double width = DistanceFieldRef::brick_width;
  layout.per_brick = per_brick;
  for (int axis = 0; axis < dimensions; ++axis) {
    // The bricks lie symmetrically, so a symmetric body stays so.
    layout.bricks[axis] = static_cast<int>(std::ceil(bounds.size()[axis] / width)) + 6;
    layout.corner[axis] =
        static_cast<float>(bounds.center()[axis] - layout.bricks[axis] * width / 2);
  }
  const ThickenedDistance sample(distance, dimensions, 1.3 * width / per_brick);
  const auto position = [&](const Vec3& place) {
    return convert<double, 3>(layout.corner) + width * place;
  };
  const Box corners = nodes_of(layout.bricks);
  corner_values.resize(corners.size());
#pragma omp parallel for schedule(dynamic, 1024)
  for (Index i = 0; i < corners.size(); ++i)
    corner_values[i] =
        static_cast<float>(sample.plain(position(convert<double, 3>(corners.cell_at(i)))));

  const Box bricks = bricks_of(layout);
  const double near = longest_link + std::sqrt(dimensions);
  fine_numbers.resize(bricks.size());
#pragma omp parallel for schedule(dynamic, 1024)
  for (Index i = 0; i < bricks.size(); ++i) {
    const Cell brick = bricks.cell_at(i);
    const Vec3 middle = convert<double, 3>(brick) + Vec3{0.5, 0.5, dimensions == 3 ? 0.5 : 0};
    const bool is_near =
        least_at_corners(*this, brick, [](float value) { return std::abs(value); }) < near &&
        std::abs(sample.plain(position(middle))) < near;
    fine_numbers[i] = is_near ? 0 : -1;
  }
  int count = 0;
  for (int& number : fine_numbers) number = number < 0 ? -1 : count++;

  const Box nodes = nodes_of({per_brick, per_brick, dimensions == 3 ? per_brick : 0});
  fine_values.resize(count * nodes.size());
#pragma omp parallel for schedule(dynamic, 64)
  for (Index i = 0; i < bricks.size(); ++i) {
    for (Index node = 0; node < nodes.size() && fine_numbers[i] >= 0; ++node) {
      const Vec3 place = convert<double, 3>(bricks.cell_at(i)) +
                         1.0 / per_brick * convert<double, 3>(nodes.cell_at(node));
      fine_values[fine_numbers[i] * nodes.size() + node] =
          static_cast<float>(sample(position(place)));
    }
  }
}

Index DistanceField::cells_within(double reach) const {
  const Box bricks = bricks_of(layout);
  Index count = 0;
  for (Index i = 0; i < bricks.size(); ++i)
    count += least_at_corners(*this, bricks.cell_at(i), std::identity{}) < reach + 2 ? 1 : 0;
  return count * (layout.bricks[2] > 0 ? 8 : 4);
}

}  // namespace millrace::detail
