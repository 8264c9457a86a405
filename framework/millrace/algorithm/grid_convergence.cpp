#include <algorithm>
#include <cmath>
#include <millrace/algorithm/grid_convergence.hpp>

namespace millrace {

GridConvergence grid_convergence(std::vector<GridValue> values) {
  constexpr double formal_order = 2;
  constexpr double lowest_order = 0.25;
  constexpr double highest_order = 8;
  std::ranges::sort(values, {}, &GridValue::spacing);
  const GridValue fine = values.at(0);
  const GridValue middle = values.at(1);
  const auto still_to_come = [&](double order) {
    return (fine.value - middle.value) / (std::pow(middle.spacing / fine.spacing, order) - 1);
  };
  // Roache's factor of safety is 3 where no order has been observed, and otherwise 1.25.
  if (values.size() == 2)
    return {std::nullopt, fine.value + still_to_come(formal_order),
            3 * std::abs(still_to_come(formal_order))};

  const GridValue coarse = values[2];
  const auto ratio_at = [&](double order) {
    return (std::pow(coarse.spacing / middle.spacing, order) - 1) /
           (1 - std::pow(fine.spacing / middle.spacing, order));
  };
  const double ratio = (coarse.value - middle.value) / (middle.value - fine.value);
  if (!(ratio > ratio_at(lowest_order) && ratio < ratio_at(highest_order))) {
    const auto [least, most] = std::minmax({fine.value, middle.value, coarse.value});
    return {std::nullopt, fine.value, 3 * (most - least)};
  }
  double order = lowest_order;
  for (double width = (highest_order - lowest_order) / 2; width > 1e-9; width /= 2)
    order += ratio_at(order + width) < ratio ? width : 0;
  const double limit = fine.value + still_to_come(order);
  // Further from the method's own order, the grids are too coarse to trust it (Oberkampf & Roy,
  // Verification and Validation in Scientific Computing, 2010).
  if (std::abs(order / formal_order - 1) < 0.1)
    return {order, limit, 1.25 * std::abs(still_to_come(order))};
  const double from_coarse =
      (fine.value - coarse.value) / (std::pow(coarse.spacing / fine.spacing, formal_order) - 1);
  return {
      order, limit,
      3 * std::max(std::abs(still_to_come(std::min(order, formal_order))), std::abs(from_coarse))};
}

}  // namespace millrace
