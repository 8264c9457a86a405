// Estimates the error of a figure from its values on several grids.
#pragma once

#include <optional>
#include <vector>

namespace millrace {

struct GridValue {
  double spacing;
  double value;
};

struct GridConvergence {
  /// Empty with two grids, and if the values do not approach a limit from one side.
  std::optional<double> order;
  double limit;
  double error;  ///< a bound on how far the finest grid's value is from the true one
};

/// Richardson's extrapolation from the three finest grids, with Roache's grid convergence index as
/// the error (Celik et al., J. Fluids Eng. 130, 2008). It needs two or more different spacings.
GridConvergence grid_convergence(std::vector<GridValue> values);

}  // namespace millrace
