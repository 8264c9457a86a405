// Says at which steps a task of a Schedule runs.
#pragma once

#include <millrace/core/portable.hpp>

namespace millrace {

/// Set any mix of these. A task runs at most once at a step, even if several of them select that
/// step.
struct Trigger {
  bool before = false;    ///< before the first step
  Index every_steps = 0;  ///< at each multiple of this many steps
  double every_time = 0;  ///< at the first step to reach `from_time` plus a multiple of this
  double every_wall_seconds = 0;  ///< each time this much wall-clock time has passed
  double from_time = 0;           ///< `every_steps` and `every_time` start at this time
  bool after = false;             ///< after the last step

  /// The first step from `step` on that `every_steps` or `every_time` selects; `never` if none.
  Index next_step(Index step, double time_step) const;

  /// The same test for a time step that changes: whether they select `step`, which took the run
  /// from the time `earlier` to `now`.
  bool selects(Index step, double earlier, double now) const;

  static constexpr Index never = 1LL << 62;
};

/// The first step whose time is at least `time`, give or take round-off.
Index step_reaching(double time, double time_step);

}  // namespace millrace
