// How a sampler blends samples, and what it finds past the last one. Freestanding.
#pragma once

#include <millrace/field/box.hpp>

namespace millrace {

enum class Interpolation {
  nearest,
  linear,
  cubic,  ///< a B-spline, prefiltered so that it passes through the samples
};

enum class Address : int {
  clamp,   ///< the last sample
  wrap,    ///< the samples from the other end
  mirror,  ///< the samples in reverse, reflected about the face
  border,  ///< a fixed value
};

namespace detail {

/// The sample that stands for `index`, of `count`; for a border, the nearest one.
MILLRACE_FN int addressed(int index, int count, Address address) {
  if (index >= 0 && index < count) return index;
  if (address == Address::wrap) {
    // Division is slow, and rarely needed.
    if (index >= -count && index < 2 * count) return index < 0 ? index + count : index - count;
    return wrapped(index, count);
  }
  if (address != Address::mirror) return index < 0 ? 0 : count - 1;
  const int folded = wrapped(index, 2 * count);
  return folded < count ? folded : 2 * count - 1 - folded;
}

/// The pole of the cubic B-spline's prefilter, sqrt(3) - 2 (Unser, Aldroubi & Eden, IEEE Trans.
/// Signal Process. 41, 1993). A sample's effect on the coefficients falls by this factor a cell.
inline constexpr double spline_pole = -0.26794919243112270647;

/// The cells after which that effect is below round-off.
template <class T>
inline constexpr int spline_reach = sizeof(T) == 4 ? 14 : 29;

}  // namespace detail
}  // namespace millrace
