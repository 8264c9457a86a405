// When a task runs.
#pragma once

#include <millrace/core/portable.hpp>

namespace millrace {

/// Set any mix of these. A task runs once at a step, however many of them name that step.
struct Trigger {
  bool before = false;    ///< before the first step
  Index every_steps = 0;  ///< at each multiple of this many steps
  double every_time = 0;  ///< at the first step to reach `from_time` plus a multiple of this
  double every_wall_seconds = 0;  ///< when the clock on the wall has moved on by this much
  double from_time = 0;           ///< `every_steps` and `every_time` wait for this time
  bool after = false;             ///< after the last step

  /// The first step from `step` on that `every_steps` or `every_time` names; `never` if none.
  Index next_step(Index step, double time_step) const;

  static constexpr Index never = 1LL << 62;
};

/// The first step whose time is at least `time`, give or take round-off.
Index step_reaching(double time, double time_step);

}  // namespace millrace
