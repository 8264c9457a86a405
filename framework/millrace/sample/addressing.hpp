// How a sampler interpolates, and what it reads outside the field. Freestanding.
#pragma once

#include <millrace/field/box.hpp>

namespace millrace {

enum class Interpolation {
  nearest,
  linear,
  cubic,  ///< a B-spline, prefiltered so that it passes through the samples
};

enum class Address : int {
  clamp,   ///< repeats the sample at the edge
  wrap,    ///< periodic: continues from the other end
  mirror,  ///< reflects the samples about the face
  border,  ///< gives a fixed value
};

namespace detail {

/// Maps any `index` to one of `count` samples by the address mode. A border gives the nearest
/// sample.
MILLRACE_FN int addressed(int index, int count, Address address) {
  if (index >= 0 && index < count) return index;
  if (address == Address::wrap) {
    // Integer division is slow, and is needed only beyond one period.
    if (index >= -count && index < 2 * count) return index < 0 ? index + count : index - count;
    return wrapped(index, count);
  }
  if (address != Address::mirror) return index < 0 ? 0 : count - 1;
  const int folded = wrapped(index, 2 * count);
  return folded < count ? folded : 2 * count - 1 - folded;
}

/// The part of a distributed field that a rank's sampler holds.
struct SampleWindow {
  Cell first;     ///< the cell of the window's sample 0
  Box reachable;  ///< the cells at or just above which a kernel may sample
  Cell periods;   ///< the number of cells along each periodic axis that is cut, and otherwise 0

  /// Turns a cell into its index in the window. Returns false if it is out of reach.
  MILLRACE_FN bool find(Cell& cell) const {
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (cell[axis] < reachable.lower[axis]) {
        cell[axis] += periods[axis];
      } else if (cell[axis] >= reachable.upper[axis]) {
        cell[axis] -= periods[axis];
      }
    }
    const bool is_reachable = reachable.contains(cell);
    cell -= first;
    return is_reachable;
  }
};

/// The pole of the cubic B-spline's prefilter, sqrt(3) - 2 (Unser, Aldroubi & Eden, IEEE Trans.
/// Signal Process. 41, 1993). A sample's effect on the coefficients falls by this factor per cell.
inline constexpr double spline_pole = -0.26794919243112270647;

/// The distance in cells at which a sample's effect on the coefficients is below round-off.
template <class T>
inline constexpr int spline_reach = sizeof(T) == 4 ? 14 : 29;

}  // namespace detail
}  // namespace millrace
