#include <algorithm>
#include <millrace/domain/motion.hpp>
#include <millrace/geometry/mass_properties.hpp>
#include <numbers>
#include <span>

namespace millrace {

Vec3 PrescribedMotion::velocity_at(double time, double step) const {
  const double before = std::max(time - step / 2, 0.0);
  return 1 / step * (evaluate(translation, {}, before + step) - evaluate(translation, {}, before));
}

double PrescribedMotion::turning_rate_at(double time, double step) const {
  const double before = std::max(time - step / 2, 0.0);
  return std::numbers::pi / 180 / step *
         std::remainder(angle({}, before + step) - angle({}, before), 360);
}

Vec3 default_turning_center(const Shape& shape, int dimensions) {
  const double size = std::ranges::max(std::span(shape.bounds().size().entries, dimensions));
  if (!std::isfinite(size) || size <= 0) return shape.center();
  Bounds bounds = shape.bounds();
  if (dimensions == 2) bounds.lower[2] = bounds.upper[2] = 0;
  const MassProperties mass =
      mass_properties(shape, bounds, Grid(std::vector(dimensions, 1), Periodic::none, size / 64));
  // The centroid is sampled, so the exact centre is preferred where the two agree.
  const bool is_off_center = mass.volume > 0 && norm(mass.centroid - shape.center()) > 2e-3 * size;
  return is_off_center ? mass.centroid : shape.center();
}

}  // namespace millrace
