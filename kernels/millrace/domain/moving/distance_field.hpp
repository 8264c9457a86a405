// A shape's signed distance in a form that a kernel can read. All lengths are in cells.
//
// The field is a grid of bricks that are two cells wide. Far from the surface it has values at the
// bricks' corners only, and the bricks near the surface have finer nodes of their own.
#pragma once

#include <functional>
#include <millrace/core/memory.hpp>
#include <millrace/geometry/shape.hpp>

namespace millrace::detail {

using Vec3f = Vec<float, 3>;

MILLRACE_FN float length_of(const Vec3f& vector) { return sqrtf(dot(vector, vector)); }

struct DistanceFieldRef {
  static constexpr float brick_width = 2;

  /// A ball about the origin needs no nodes. Its radius is negative if the fluid is inside.
  float radius = 0;
  Vec3f corner{};
  Cell bricks{};  ///< 0 along z in 2-D
  int per_brick = 0;
  const int* fine_numbers = nullptr;  ///< for each brick; -1 if it has no finer nodes
  const float* corner_values = nullptr;
  const float* fine_values = nullptr;

  /// Beyond the bricks, the field goes on unchanged.
  MILLRACE_FN float operator()(const Vec3f& point) const {
    if (radius != 0) return radius > 0 ? length_of(point) - radius : -radius - length_of(point);
    Cell brick{};
    Vec3f within{};
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const float place = smaller(larger((point[axis] - corner[axis]) / brick_width, 0.0F),
                                  static_cast<float>(bricks[axis]));
      brick[axis] = larger(smaller(static_cast<int>(place), bricks[axis] - 1), 0);
      within[axis] = place - static_cast<float>(brick[axis]);
    }
    const Index fine =
        fine_numbers[(Index{brick[2]} * bricks[1] + brick[1]) * bricks[0] + brick[0]];
    if (fine < 0) return interpolate(corner_values, bricks[0] + 1, bricks[1] + 1, brick, within);
    Cell node{};
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      within[axis] *= static_cast<float>(per_brick);
      node[axis] = smaller(static_cast<int>(within[axis]), per_brick - 1);
      within[axis] -= static_cast<float>(node[axis]);
    }
    const int side = per_brick + 1;
    return interpolate(fine_values + fine * side * side * (bricks[2] > 0 ? side : 1), side, side,
                       node, within);
  }

  /// The unit vector out of the shape; zero where there is none.
  MILLRACE_FN Vec3f normal(const Vec3f& point) const {
    Vec3f slope = radius * point;
    for (int axis = 0; axis < 3 && radius == 0; ++axis) {
      const Vec3f step{axis == 0 ? 0.2F : 0, axis == 1 ? 0.2F : 0, axis == 2 ? 0.2F : 0};
      const float change = (*this)(point + step) - (*this)(point - step);
      slope += change * step;
    }
    return length_of(slope) > 1e-6F ? slope / length_of(slope) : Vec3f{};
  }

 private:
  MILLRACE_FN float interpolate(const float* values, Index row, Index rows, const Cell& node,
                                const Vec3f& within) const {
    const auto in_plane = [&](const float* first) {
      const float low = first[0] + within[0] * (first[1] - first[0]);
      const float high = first[row] + within[0] * (first[row + 1] - first[row]);
      return low + within[1] * (high - low);
    };
    const float* const first = values + (node[2] * rows + node[1]) * row + node[0];
    const float low = in_plane(first);
    return bricks[2] > 0 ? low + within[2] * (in_plane(first + row * rows) - low) : low;
  }
};

/// The field in host memory.
struct DistanceField {
  DistanceField() = default;
  /// Samples `distance` within the bounds, and a few cells around them. A wall that is too thin for
  /// the nodes is thickened to 1.3 times their spacing.
  DistanceField(const std::function<double(const Vec3&)>& distance, const Bounds& bounds,
                int dimensions, int per_brick);

  /// At least as many as the cells that have a distance below `reach`, in any position.
  Index cells_within(double reach) const;

  DistanceFieldRef layout;  ///< without its pointers
  std::vector<int> fine_numbers;
  std::vector<float> corner_values;
  std::vector<float> fine_values;
};

class DeviceDistanceField {
 public:
  DeviceDistanceField(const DistanceField& field, Device device)
      : fine_numbers_(device, field.fine_numbers),
        corner_values_(device, field.corner_values),
        fine_values_(device, field.fine_values),
        ref_(field.layout) {
    ref_.fine_numbers = fine_numbers_.data();
    ref_.corner_values = corner_values_.data();
    ref_.fine_values = fine_values_.data();
  }
  const DistanceFieldRef& ref() const { return ref_; }

 private:
  Array<int> fine_numbers_;
  Array<float> corner_values_;
  Array<float> fine_values_;
  DistanceFieldRef ref_;
};

}  // namespace millrace::detail
