#include <algorithm>
#include <cmath>
#include <millrace/core/trigger.hpp>

namespace millrace {

Index step_reaching(double time, double time_step) {
  const double steps = time / time_step;
  if (steps >= static_cast<double>(Trigger::never)) return Trigger::never;
  return static_cast<Index>(std::ceil(steps - 1e-6 - steps * 1e-14));
}

bool Trigger::selects(Index step, double earlier, double now) const {
  const double slack = 1e-12 * std::abs(now);
  if (now + slack < from_time) return false;
  const auto periods = [&](double time) {
    return std::floor((time + slack - from_time) / every_time);
  };
  return (every_steps > 0 && step % every_steps == 0) ||
         (every_time > 0 && (step == 0 || periods(now) > periods(earlier)));
}

Index Trigger::next_step(Index step, double time_step) const {
  step = std::max(step, step_reaching(from_time, time_step));
  Index next = every_steps > 0 ? round_up(step, every_steps) : never;
  if (every_time > 0 && every_time <= time_step) next = step;
  if (every_time > time_step) {
    const double elapsed = static_cast<double>(step - 1) * time_step - from_time;
    auto periods = static_cast<Index>(std::max(0.0, elapsed / every_time));
    const auto step_after = [&](Index count) {
      return step_reaching(from_time + static_cast<double>(count) * every_time, time_step);
    };
    while (step_after(periods) < step) ++periods;
    next = std::min(next, step_after(periods));
  }
  return std::min(next, never);
}

}  // namespace millrace
