// The numbers that a text kernel gets at each launch. Freestanding.
#pragma once

#include <millrace/math/vec.hpp>

namespace millrace::formula {

/// A stage of a Runge-Kutta step sets a field to start + dt x (of_sum x sum + of_rate x rate), and
/// then adds into_sum x rate to the sum.
enum Parameter : int {
  time_step_parameter,
  is_first_stage,
  is_last_stage,
  of_sum,
  of_rate,
  into_sum,
  first_reduction
};

inline constexpr int most_reductions = 16;
using Parameters = Vec<double, first_reduction + most_reductions>;

}  // namespace millrace::formula
