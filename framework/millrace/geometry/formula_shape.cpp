// A solid given by the sign of a formula.
#include <algorithm>
#include <cmath>
#include <millrace/formula/interval.hpp>
#include <millrace/geometry/formula_bounds.hpp>

namespace millrace {
namespace {

class FormulaShape final : public Shape {
 public:
  FormulaShape(Formula level, const Grid& grid, int levels)
      : level_(std::move(level)),
        dimensions_(grid.dimensions()),
        spacing_(grid.spacing()),
        bounds_(detail::proven_bounds(level_, grid, std::ldexp(spacing_, -levels))) {
    estimate_bounds(grid);
    // The samples are too far apart for finer cells, unless the proven bounds are looser still.
    for (int axis = 0; axis < dimensions_ && levels > 0; ++axis) {
      if (bounds_.size()[axis] < unbounded &&
          bounds_.size()[axis] <= estimated_bounds_.size()[axis])
        center_[axis] = bounds_.center()[axis];
    }
  }

  Bounds bounds() const override { return bounds_; }
  Bounds wrapping_bounds() const override { return estimated_bounds_; }
  Vec3 center() const override { return center_; }

  /// The formula divided by its gradient's length, which estimates the distance at any scale.
  double distance(const Vec3& point) const override {
    const double level = level_(point);
    if (level == 0 || std::isnan(level)) return level;
    // At a kink of max(), the gradient may be zero on one side, so try both sides.
    for (const double step : {1e-4 * spacing_, -1e-4 * spacing_}) {
      Vec3 slope{};
      for (int axis = 0; axis < dimensions_; ++axis) {
        Vec3 beside = point;
        beside[axis] += step;
        slope[axis] = (level_(beside) - level) / step;
      }
      if (norm(slope) * spacing_ > 1e-3 * std::abs(level)) return level / norm(slope);
    }
    return std::copysign(unbounded, level);
  }

  std::optional<double> crossing(const Vec3& from, const Vec3& to, bool leaving) const override {
    if (stays_on_its_side(from, to, leaving)) return std::nullopt;
    const auto clearance = [&](double s) {
      return (leaving ? -1 : 1) * level_(from + s * (to - from));
    };
    std::optional<double> beyond = point_beyond_surface(clearance);
    if (!beyond) return std::nullopt;
    double before = 0;
    for (int i = 0; i < 50; ++i) {
      const double middle = (before + *beyond) / 2;
      (clearance(middle) > 0 ? before : *beyond) = middle;
    }
    return beyond;
  }

 private:
  /// Whether a segment lies certainly inside the shape, or certainly outside. Most segments miss
  /// the surface, and a search along each would take dozens of evaluations.
  bool stays_on_its_side(const Vec3& from, const Vec3& to, bool is_inside) const {
    Bounds segment{from, from};
    segment.include(to);
    if (!is_inside && !bounds_.meets(segment)) return true;
    std::array<formula::Interval, 3> region{};
    for (int axis = 0; axis < 3; ++axis)
      region.at(axis) = {segment.lower[axis], segment.upper[axis]};
    const formula::Interval range = formula::range_over(level_.tree(), region);
    return is_inside ? range.high < 0 : range.low > 0;
  }

  /// Returns the first of a few samples that is past the surface. Failing that, it searches for the
  /// minimum around the lowest sample, which finds walls much thinner than the samples' spacing.
  template <class Function>
  static std::optional<double> point_beyond_surface(const Function& clearance) {
    constexpr double samples = 8;
    const double grazing = -1e-9 * std::max(std::abs(clearance(0)), std::abs(clearance(1)));
    double lowest = unbounded;
    double lowest_at = 0;
    for (int i = 0; i <= samples; ++i) {
      const double value = clearance(i / samples);
      if (value < grazing) return i / samples;
      if (value < lowest) lowest_at = i / samples;
      lowest = std::min(lowest, value);
    }
    double low = std::max(lowest_at - 1 / samples, 0.0);
    double high = std::min(lowest_at + 1 / samples, 1.0);
    for (int i = 0; i < 14; ++i) {
      const double middle = (low + high) / 2;
      if (clearance(middle) < grazing) return middle;
      (clearance(middle + 1e-7) < clearance(middle) ? low : high) = middle;
    }
    return std::nullopt;
  }

  /// Samples the domain, plus one period on each side of a periodic axis. The shape gets periodic
  /// copies only along an axis where it ends within the samples, since copies of a half space would
  /// fill the domain.
  void estimate_bounds(const Grid& grid) {
    Cell periods{};
    for (int axis = 0; axis < 3; ++axis)
      periods[axis] = grid.is_periodic(axis) ? grid.cells()[axis] : 0;
    Box samples;
    Vec3 step{};
    const double most_per_axis = dimensions_ == 3 ? 128 : 1024;
    for (int axis = 0; axis < 3; ++axis) {
      const double cells = grid.cells()[axis] + 2.0 * periods[axis];
      samples.upper[axis] = static_cast<int>(std::min(cells, most_per_axis));
      step[axis] = axis < dimensions_ ? cells * spacing_ / samples.upper[axis] : 0;
    }
    const Vec3 corner = grid.origin() - spacing_ * convert<double, 3>(periods);
    const auto position = [&](int axis, double index) { return corner[axis] + index * step[axis]; };

    Box found{samples.upper, samples.lower};
    Box searched = samples;
    for (int axis = 0; axis < dimensions_; ++axis) {
      const auto index = [&](double coordinate) {
        return static_cast<int>(
            std::clamp<double>((coordinate - corner[axis]) / step[axis], 0, samples.upper[axis]));
      };
      searched.lower[axis] = index(bounds_.lower[axis]);
      searched.upper[axis] = index(bounds_.upper[axis] + step[axis]);
    }
    for (Index i = 0; i < searched.size(); ++i) {
      const Cell sample = searched.cell_at(i);
      const Vec3 point{position(0, sample[0] + 0.5), position(1, sample[1] + 0.5),
                       position(2, sample[2] + 0.5)};
      if (!(level_(point) < 0)) continue;
      for (int axis = 0; axis < 3; ++axis) {
        found.lower[axis] = std::min(found.lower[axis], sample[axis]);
        found.upper[axis] = std::max(found.upper[axis], sample[axis] + 1);
      }
    }
    for (int axis = 0; axis < dimensions_; ++axis) {
      center_[axis] = position(axis, (found.lower[axis] + found.upper[axis]) / 2.0);
      const bool ends =
          found.size() > 0 && found.lower[axis] > 0 && found.upper[axis] < samples.upper[axis];
      if (!ends) continue;
      estimated_bounds_.lower[axis] = position(axis, found.lower[axis] - 1);
      estimated_bounds_.upper[axis] = position(axis, found.upper[axis] + 1);
    }
  }

  Formula level_;
  int dimensions_;
  double spacing_;
  Bounds bounds_;
  Bounds estimated_bounds_;
  Vec3 center_{};
};

}  // namespace

ShapePtr make_formula_shape(const Formula& distance, const Grid& grid, int levels) {
  return std::make_shared<FormulaShape>(distance, grid, levels);
}

}  // namespace millrace
