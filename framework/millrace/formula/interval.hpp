// Interval arithmetic: the range that a formula's values must lie in, over a box of positions.
#pragma once

#include <array>
#include <millrace/formula/tree.hpp>

namespace millrace::formula {

/// Both ends are NaN if nothing is known, or if the value may be NaN.
struct Interval {
  double low;
  double high;
};

/// The result holds all values that the formula takes in the box, give or take round-off. It may be
/// wider than their range, and narrows as the box shrinks.
Interval range_over(const Node& node, const std::array<Interval, 3>& box);

}  // namespace millrace::formula
