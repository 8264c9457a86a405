// What lies beyond a face of the domain that is not periodic. Freestanding.
#pragma once

#include <millrace/field/box.hpp>

namespace millrace {

/// Gives a ghost cell its value from its mirror image inside the domain. The default is zero
/// gradient.
class HaloRule {
 public:
  constexpr HaloRule() = default;
  /// The field takes this value on the face itself, halfway between a ghost and its image.
  static constexpr HaloRule value(double on_face) { return {-1, 2 * on_face, 0}; }
  /// The field has this derivative along the outward normal.
  static constexpr HaloRule gradient(double outward) { return {1, 0, outward}; }

  /// `distance` is from the image to the ghost, in the grid's units.
  template <class T>
  MILLRACE_FN T ghost(T image, double distance) const {
    return static_cast<T>(sign_) * image + static_cast<T>(offset_ + slope_ * distance);
  }

 private:
  constexpr HaloRule(double sign, double offset, double slope)
      : sign_(sign), offset_(offset), slope_(slope) {}

  double sign_ = 1;
  double offset_ = 0;
  double slope_ = 0;
};

/// A rule for each Face.
using HaloRules = Vec<HaloRule, face_count>;

}  // namespace millrace
