// The shape of an opening that lies anywhere in the domain.
#pragma once

#include <millrace/domain/boundary.hpp>

namespace millrace {

/// The middle of the disc's shape. It lies a thousandth of a cell in front of the opening, so that
/// it comes before a vessel's cap or a face of the domain in the same plane.
Vec3 disc_center(const Opening& opening, const Grid& grid);

/// A disc with no thickness, which covers no cell and cuts links from both sides.
ShapePtr make_disc(const Opening& opening, const Grid& grid);

}  // namespace millrace
