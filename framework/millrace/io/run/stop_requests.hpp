// Signals and the limit on wall time, which end a run early but cleanly.
#pragma once

#include <millrace/core/schedule.hpp>
#include <optional>

namespace millrace::detail {

class StopRequests {
 public:
  /// Stops the schedule on all ranks at `deadline`, which is a wall_time(). With `catch_signals` it
  /// also stops it when any rank gets SIGINT, SIGTERM, SIGHUP, SIGXCPU or SIGUSR1.
  StopRequests(Schedule& schedule, bool catch_signals, std::optional<double> deadline);
  StopRequests(const StopRequests&) = delete;
  StopRequests& operator=(const StopRequests&) = delete;

  /// The signal that stopped the schedule, or 0 if none did.
  int signal() const { return signal_; }

 private:
  int signal_ = 0;
};

}  // namespace millrace::detail
