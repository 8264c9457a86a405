// Wing sections, and straight wings made from them.
#pragma once

#include <filesystem>
#include <millrace/geometry/shape.hpp>
#include <string>
#include <vector>

namespace millrace {

/// The outline of a section of chord 1 with its nose at the origin: from the trailing edge over one
/// surface to the nose, and back along the other.
using Airfoil = std::vector<Vec<double, 2>>;

/// A NACA section of four digits, or of five with no reflex. Throws InputError.
Airfoil naca_airfoil(const std::string& digits);
/// Reads a table of coordinates in the order of Selig or of Lednicer. Throws InputError.
Airfoil read_airfoil(const std::filesystem::path& file);

struct WingPlacement {
  double chord = 1;
  Vec3 position{};          ///< the leading edge, before rotation by `angle`
  double angle = 0;         ///< in degrees, nose up, about the quarter chord
  double span = unbounded;  ///< in 3-D, centred on `position`
};

/// The chord lies along x. Up is y in 2-D and z in 3-D, where the span lies along y. The shape's
/// centre is the quarter chord. For `levels`, see make_formula_shape.
ShapePtr make_wing(const Airfoil& airfoil, const WingPlacement& placement, const Grid& grid,
                   int levels = 0);

}  // namespace millrace
