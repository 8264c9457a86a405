#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/geometry/pose.hpp>
#include <millrace/math/matrix.hpp>
#include <numbers>

namespace millrace {
namespace {

class PlacedShape final : public Shape {
 public:
  PlacedShape(ShapePtr shape, const Pose& pose) : shape_(std::move(shape)), pose_(pose) {}

  Bounds bounds() const override { return to_world(shape_->bounds()); }
  Bounds wrapping_bounds() const override { return to_world(shape_->wrapping_bounds()); }
  Vec3 center() const override { return pose_.to_world(shape_->center()); }
  double distance(const Vec3& point) const override {
    return shape_->distance(pose_.to_shape(point));
  }
  double smooth_distance(const Vec3& point) const override {
    return shape_->smooth_distance(pose_.to_shape(point));
  }
  std::optional<double> crossing(const Vec3& from, const Vec3& to, bool leaving) const override {
    return shape_->crossing(pose_.to_shape(from), pose_.to_shape(to), leaving);
  }
  std::vector<std::string> warnings() const override { return shape_->warnings(); }

 private:
  Bounds to_world(const Bounds& own) const {
    Bounds world{pose_.translation, pose_.translation};
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 3; ++column) {
        const double factor = pose_.rotation[row][column];
        // Bounds may be infinite, and zero times infinity is NaN.
        if (std::abs(factor) < 1e-14) continue;
        world.lower[row] += factor * (factor > 0 ? own.lower : own.upper)[column];
        world.upper[row] += factor * (factor > 0 ? own.upper : own.lower)[column];
      }
    }
    return world;
  }

  ShapePtr shape_;
  Pose pose_;
};

}  // namespace

Pose Pose::turned(double degrees, const Vec3& axis, const Vec3& center) {
  if (!std::isnormal(norm(axis)) || !std::isfinite(degrees))
    throw InputError("a turn needs a finite angle, and an axis that is not zero.");
  const Vec3 unit = 1 / norm(axis) * axis;
  const double angle = degrees * std::numbers::pi / 180;
  Pose pose;
  for (int row = 0; row < 3; ++row) {
    // Rodrigues' formula. A row of the matrix is a unit vector turned backwards.
    const Vec3 basis = pose.rotation[row];
    pose.rotation[row] = std::cos(angle) * basis - std::sin(angle) * cross(unit, basis) +
                         (1 - std::cos(angle)) * unit[row] * unit;
  }
  pose.translation = center - pose.to_world(center);
  return pose;
}

Vec3 Pose::to_world(const Vec3& point) const {
  return detail::times(rotation, point) + translation;
}

Vec3 Pose::to_shape(const Vec3& point) const {
  return detail::transposed_times(rotation, point - translation);
}

ShapePtr place_shape(ShapePtr shape, const Pose& pose) {
  if (!shape || pose == Pose{}) return shape;
  return std::make_shared<PlacedShape>(std::move(shape), pose);
}

}  // namespace millrace
