#include <cmath>
#include <millrace/domain/disc.hpp>

namespace millrace {
namespace {

class Disc final : public Shape {
 public:
  Disc(const Vec3& center, const Vec3& normal, double radius)
      : center_(center), normal_(normal), radius_(radius) {}

  Bounds bounds() const override {
    Vec3 reach{};
    for (int axis = 0; axis < 3; ++axis)
      reach[axis] = radius_ * std::sqrt(larger(1 - normal_[axis] * normal_[axis], 0.0));
    return {center_ - reach, center_ + reach};
  }
  Vec3 center() const override { return center_; }
  double distance(const Vec3& point) const override {
    return std::hypot(height(point), larger(off_axis(point) - radius_, 0.0));
  }
  /// The wall model, which asks for this distance, must not take an opening for a wall.
  double smooth_distance(const Vec3& /*point*/) const override { return unbounded; }

  std::optional<double> crossing(const Vec3& from, const Vec3& to, bool) const override {
    const double fraction = height(from) / (height(from) - height(to));
    if (!(fraction >= 0 && fraction <= 1) || off_axis(from + fraction * (to - from)) > radius_)
      return std::nullopt;
    return fraction;
  }

 private:
  double height(const Vec3& point) const { return dot(point - center_, normal_); }
  double off_axis(const Vec3& point) const {
    return norm(point - center_ - height(point) * normal_);
  }

  Vec3 center_;
  Vec3 normal_;
  double radius_;
};

}  // namespace

Vec3 disc_center(const Opening& opening, const Grid& grid) {
  return opening.bounds.center() + 1e-3 * grid.spacing() * opening.inward();
}

ShapePtr make_disc(const Opening& opening, const Grid& grid) {
  return std::make_shared<Disc>(disc_center(opening, grid), opening.inward(), opening.radius());
}

}  // namespace millrace
