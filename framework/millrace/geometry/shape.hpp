// The interface of a solid's shape, and the built-in shapes.
#pragma once

#include <limits>
#include <memory>
#include <millrace/field/grid.hpp>
#include <millrace/formula/formula.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace millrace {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// An axis-aligned bounding box. It may be infinite along an axis.
struct Bounds {
  Vec3 lower{-unbounded, -unbounded, -unbounded};
  Vec3 upper{unbounded, unbounded, unbounded};

  /// Bounds that contain no point, for include() to grow.
  static Bounds empty() { return {Bounds{}.upper, Bounds{}.lower}; }
  void include(const Vec3& point) {
    for (int axis = 0; axis < 3; ++axis) {
      lower[axis] = smaller(lower[axis], point[axis]);
      upper[axis] = larger(upper[axis], point[axis]);
    }
  }
  Bounds grown(double margin) const {
    return {lower - Vec3{margin, margin, margin}, upper + Vec3{margin, margin, margin}};
  }

  Vec3 size() const { return upper - lower; }
  Vec3 center() const { return 0.5 * (lower + upper); }
  /// `number` has a bit for each axis, which is set at the upper end.
  Vec3 corner(int number) const {
    return {((number & 1) != 0 ? upper : lower)[0], ((number & 2) != 0 ? upper : lower)[1],
            ((number & 4) != 0 ? upper : lower)[2]};
  }
  bool meets(const Bounds& other) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (other.upper[axis] < lower[axis] || other.lower[axis] > upper[axis]) return false;
    }
    return true;
  }
  bool holds(const Vec3& point) const { return meets({point, point}); }
};

/// A shape's methods must be thread-safe, since several threads call them at once.
class Shape {
 public:
  virtual ~Shape() = default;

  /// A box that contains the whole shape.
  virtual Bounds bounds() const = 0;
  /// The box to use for the shape's periodic copies. A shape whose bounds() are infinite only
  /// because they are unknown returns an estimate here.
  virtual Bounds wrapping_bounds() const { return bounds(); }
  /// The centre of the shape's bounds, or a sensible point where they are infinite.
  virtual Vec3 center() const = 0;
  /// The signed distance, negative inside. It is accurate near the surface, and may be too small in
  /// magnitude elsewhere.
  virtual double distance(const Vec3& point) const = 0;
  /// Like distance(), but to the smooth surface that a stepped shape, such as an image, stands for.
  virtual double smooth_distance(const Vec3& point) const { return distance(point); }
  /// The fraction of the way from `from` to `to` at which a segment first enters the shape, or
  /// with `leaving`, first leaves it. A segment that only grazes the surface does neither.
  virtual std::optional<double> crossing(const Vec3& from, const Vec3& to, bool leaving) const = 0;

  /// The signed distances of a row of cells at `y` and `z`, whose `xs` increase by `spacing`. An
  /// override may approximate them, if it gets three things right: the sign, a 0 on the surface,
  /// and a magnitude below two cells wherever a link could hit the surface without ending on its
  /// other side.
  virtual void row_distances(std::span<const double> xs, double y, double z, double /*spacing*/,
                             std::span<double> distances) const {
    for (std::size_t i = 0; i < xs.size(); ++i) distances[i] = distance({xs[i], y, z});
  }
  /// Warnings for the user about how the shape was made, of a sentence or two each.
  virtual std::vector<std::string> warnings() const { return {}; }
};

using ShapePtr = std::shared_ptr<const Shape>;

/// In 2-D this is a disc, if `center` has a zero z.
ShapePtr make_sphere(const Vec3& center, double radius);
/// A cylinder along the x, y or z `axis` (0 to 2), with `center` halfway along it.
ShapePtr make_cylinder(const Vec3& center, double radius, int axis = 2, double length = unbounded);
/// If both z entries are zero, the box is 2-D: it is unbounded in z.
ShapePtr make_box(const Vec3& min, const Vec3& max);
/// The region where the formula is negative. It need not be a true distance. `grid` says where, and
/// how finely, to look for the shape's bounds. `levels` is how often refinement halves its cells.
ShapePtr make_formula_shape(const Formula& distance, const Grid& grid, int levels = 0);

/// The shape's projected area along `direction`; in 2-D, its projected width. Throws InputError for
/// an unbounded shape.
double frontal_area(const Shape& shape, const Vec3& direction, const Grid& grid);

}  // namespace millrace
