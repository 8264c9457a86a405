// The output quantities that a cell's own state gives.
#pragma once

#include <cmath>
#include <millrace/lbm/measure/quantity.hpp>

namespace millrace::lbm::detail {

/// The velocity has three components even in 2-D, because ParaView's stream tracer needs them.
struct Velocity : Quantity {
  static constexpr const char* name = "velocity";

  template <class Real, int D>
  static MILLRACE_FN Vec3 value(const QuantityCell<Real, D>& cell) {
    return cell.velocity();
  }
};

struct Pressure : Quantity {
  static constexpr const char* name = "pressure";

  /// On top of a high base pressure, such as one atmosphere, FP32 would round away the flow's
  /// pressure differences.
  static StoredAs stored_as(const FlowPlan& plan) {
    const bool has_high_level =
        std::abs(plan.units().pressure_level) > plan.units().pressure() / 10;
    return has_high_level ? StoredAs::float64 : Quantity::stored_as(plan);
  }

  template <class Real, int D>
  static MILLRACE_FN Vec<double, 1> value(const QuantityCell<Real, D>& cell) {
    return one_component(cell.units->pressure_of(cell.state().density));
  }
};

struct SolidMask : Quantity {
  static constexpr const char* name = "solid";
  static StoredAs stored_as(const FlowPlan& /*plan*/) { return StoredAs::uint8; }

  template <class Real, int D>
  static MILLRACE_FN Vec<double, 1> value(const QuantityCell<Real, D>& cell) {
    return one_component(cell.state().solid || cell.state().covered ? 1 : 0);
  }
};

}  // namespace millrace::lbm::detail
