// The volume, the centroid and the inertia of a shape of unit density.
#pragma once

#include <millrace/geometry/shape.hpp>

namespace millrace {

/// In 2-D all are per unit depth.
struct MassProperties {
  double volume = 0;
  Vec3 centroid{};
  Vec<Vec3, 3> inertia{};   ///< about the centroid
  double stepped_area = 0;  ///< the sum of the surface's areas as seen along each axis
};

/// For the part of the shape within `bounds`, which must be finite. It follows rays through the
/// shape, so walls that are far thinner than the grid's cells count too.
MassProperties mass_properties(const Shape& shape, const Bounds& bounds, const Grid& grid);

/// Whether the shape is a sphere, or in 2-D a disc, with this centre.
bool is_ball_about(const Shape& shape, const Vec3& center, const Grid& grid);

}  // namespace millrace
